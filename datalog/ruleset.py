"""Loads checked rules, and answers what can be asked of them without evaluating them."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from .check.checked_program import CheckedProgram
from .check.likely_mistakes import empty_features, mistakes_in_clauses, unused_helpers
from .check.name_resolution import SHADOWED
from .library_cache import Shelf
from .locality import Locality
from .rule_digest import digest_of
from .rule_errors import Findings, Source
from .rule_schema import KnownValues, Relation, TypeInfo
from .syntax import tree
from .syntax.rule_files import Packages, Reading, RuleFile, read_files

_Migration = Callable[[Sequence[tree.Item]], Sequence[tree.Item]]


class RuleSet:
    """Holds rule files that have passed every check. `load_rules` makes one."""

    def __init__(
        self, program: CheckedProgram, reading: Reading | None = None, used: Iterable[str] = ()
    ) -> None:
        self.relations: Mapping[str, Relation] = {
            key: relation
            for key, relation in program.relations.items()
            if key not in program.helpers
        }
        self.types: Mapping[str, TypeInfo] = program.types.info
        self._program = program
        self._files = reading.files if reading else []
        self._sources = reading.sources if reading else {}
        self._mistakes = [*program.warnings, *mistakes_in_clauses(program)]
        self.warnings = self.warnings_for(used)
        self._local: dict[frozenset[str], Locality] = {}

    def warnings_for(self, used: Iterable[str], whole: Collection[Source] = ()) -> Sequence[str]:
        """Gives the warnings where the relations `used` are asked for, and so are not needless."""
        unused = unused_helpers(self._program, used, whole)
        return tuple(
            dict.fromkeys([*self._mistakes, *unused, *empty_features(self._program, whole)])
        )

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
    paths: Sequence[Path | RuleFile],
    *,
    library: Path | None = None,
    lazily: bool = False,
    shelf: Shelf | None = None,
    migrate: _Migration = list,
    packages: Packages | None = None,
    known_values: KnownValues | None = None,
    findings: Findings | None = None,
) -> RuleSet:
    """Reads and checks rule files, or raises `RuleError`.

    `.include` looks beside the including file, in a `RuleFile`'s folders, in the folder `library`,
    and last among the `packages`. A user's declaration shadows the library's of the same name, for
    the user's files only.

    `lazily` is for a library that is known to be sound: its rules are read only if they are needed.
    `migrate` may change the parsed items before they are checked. With `findings`, most errors are
    noted there and not raised, and the rules can then only be inspected.
    """
    reading = read_files(paths, library, lazily, shelf, packages, findings)
    check = _checked.__wrapped__ if findings else _checked
    return check(_Loading(reading.key, shelf, migrate, known_values, findings, reading))


@dataclass(frozen=True)
class _Loading:
    contents: Hashable
    shelf: Shelf | None
    migrate: _Migration
    known_values: KnownValues | None
    findings: Findings | None
    reading: Reading = field(compare=False)


@lru_cache(maxsize=8)
def _checked(asked: _Loading) -> RuleSet:
    items = asked.migrate(asked.reading.items)
    program = CheckedProgram(items, asked.shelf, asked.known_values, asked.findings)
    return RuleSet(program, asked.reading)


def program_of(rules: RuleSet) -> CheckedProgram:
    return rules._program


def files_behind(rules: RuleSet) -> Sequence[Path]:
    return rules._files


def sources_of(rules: RuleSet) -> Mapping[Path, Source]:
    """Gives the user's files, by their real paths."""
    return rules._sources
