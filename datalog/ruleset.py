"""Loads checked rules, and answers what can be asked of them without evaluating them."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from .check.checked_program import CheckedProgram
from .check.name_resolution import SHADOWED
from .library_cache import Shelf
from .locality import Locality
from .rule_digest import digest_of
from .rule_schema import Relation, TypeInfo
from .syntax import tree
from .syntax.rule_files import read_files

_Migration = Callable[[Sequence[tree.Item]], Sequence[tree.Item]]


class RuleSet:
    """Holds rule files that have passed every check. `load_rules` makes one."""

    def __init__(self, program: CheckedProgram, files: Sequence[Path] = ()) -> None:
        self.relations: Mapping[str, Relation] = {
            key: relation
            for key, relation in program.relations.items()
            if key not in program.helpers
        }
        self.types: Mapping[str, TypeInfo] = program.types.info
        self.warnings: Sequence[str] = tuple(dict.fromkeys(program.warnings))
        self._program = program
        self._files = files
        self._local: dict[frozenset[str], Locality] = {}

    def inputs_for(self, outputs: Iterable[str]) -> set[str]:
        inputs = self._program.inputs
        return {inputs[key] for key in self._program.needed_by(outputs) if key in inputs}

    def digest(self, outputs: Iterable[str]) -> str:
        """Hashes the declarations and rules behind the outputs, whatever their layout."""
        return digest_of(self._program, outputs)

    def is_local(self, output: str, key_types: Collection[str]) -> bool:
        """Tells whether evaluating each partition of the facts alone surely gives the same tuples.

        Each value of a key type belongs to one partition, and so does each fact that holds one.
        """
        self._program.check_known([output])
        extents = self._program.types.extents
        key_extent = frozenset(
            node
            for name in key_types
            for node in extents.get(SHADOWED + name, extents.get(name, ()))
        )
        if key_extent not in self._local:
            self._local[key_extent] = Locality(self._program, key_extent)
        return self._local[key_extent].is_local(output)


def load_rules(
    paths: Sequence[Path],
    *,
    library: Path | None = None,
    lazily: bool = False,
    shelf: Shelf | None = None,
    migrate: _Migration = list,
) -> RuleSet:
    """Reads and checks rule files, or raises `RuleError`.

    `.include` looks beside the including file, then in the folder `library`. A user's declaration
    shadows the library's of the same name, for the user's files only.

    `lazily` is for a library that is known to be sound: its rules are read only if they are needed.
    `migrate` may change the parsed items before they are checked.
    """
    items, contents, files = read_files(paths, library, (), lazily, shelf)
    return _checked(_Reading(contents, shelf, migrate, items, files))


@dataclass(frozen=True)
class _Reading:
    contents: Hashable
    shelf: Shelf | None
    migrate: _Migration
    items: Sequence[tree.Item] = field(compare=False)
    files: Sequence[Path] = field(compare=False)


@lru_cache(maxsize=8)
def _checked(reading: _Reading) -> RuleSet:
    items = reading.migrate(reading.items)
    return RuleSet(CheckedProgram(items, reading.shelf), reading.files)


def program_of(rules: RuleSet) -> CheckedProgram:
    return rules._program


def files_behind(rules: RuleSet) -> Sequence[Path]:
    return rules._files
