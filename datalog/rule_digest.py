"""Hashes the rules behind some relations, whatever their layout."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from . import core
from .check.checked_program import CheckedProgram
from .check.name_resolution import SHADOWED
from .rule_errors import Location

_USES = "#uses"


class _Reference(NamedTuple):
    """A library's relation goes by name, since its key changes when a user's shadows it."""

    in_library: bool
    name: str


def _plain(program: CheckedProgram, node: object) -> object:
    if isinstance(node, core.Atom):
        return [{_USES: _reference(program, node.relation)}, _plain(program, node.arguments)]
    if isinstance(node, tuple):
        return [type(node).__name__, *(_plain(program, part) for part in node)]
    return None if isinstance(node, Location) else node


def definition_of(program: CheckedProgram, key: str) -> str:
    relation = program.relations[key]
    columns = [(column.name, column.type, column.primitive) for column in relation.columns]
    clauses = [_plain(program, (clause.head, clause.body)) for clause in program.clauses[key]]
    parts = [relation.name, relation.is_input, columns, relation.annotations, clauses]
    subsuming = [k for k, clause in enumerate(program.clauses[key]) if clause.subsumes]
    more = [program.choices.get(key), program.size_limits.get(key), subsuming]
    return json.dumps([*parts, more] if any(more) else parts)


def digest_of(
    program: CheckedProgram, outputs: Iterable[str], pinned: Mapping[str, str] | None = None
) -> str:
    """Gives a digest of the rules behind the outputs.

    With `pinned`, a relation of the library stands for the definition that is pinned to its
    name, or else for that name alone.
    """
    # A name counts as it is written, whichever other files declare it too.
    written = program.names.files.written
    keys = sorted(outputs, key=lambda key: written(key.removeprefix(SHADOWED)))
    added = [
        _plain(program, (clause.head, clause.body))
        for key in program.needed_by(keys)
        if "extensible" in program.relations[key].annotations
        for clause in program.clauses[key]
        if not clause.head.at.source.in_library
    ]
    needed = list(dict.fromkeys(_reference(program, key) for key in keys))
    numbers = {reference: number for number, reference in enumerate(needed)}

    def numbered(found: dict[str, Any]) -> object:
        if _USES not in found:
            return found
        if (reference := _Reference(*found[_USES])) not in numbers:
            numbers[reference] = len(needed)
            needed.append(reference)
        return numbers[reference]

    # What the user adds to a table of the library changes the values, so no pin hides it.
    description = json.loads(json.dumps(added), object_hook=numbered)
    for in_library, name in needed:  # It grows, nearest first.
        if in_library and pinned is not None:
            text = pinned.get(name) or json.dumps(name)
        else:
            is_hidden = in_library and SHADOWED + name in program.relations
            text = definition_of(program, SHADOWED + name if is_hidden else name)
        description.append(json.loads(text, object_hook=numbered))
    return hashlib.sha256(written(json.dumps(description, sort_keys=True)).encode()).hexdigest()


def library_uses(definition: str) -> set[str]:
    found: list[Any] = []
    json.loads(definition, object_hook=lambda each: found.append(each.get(_USES)))
    return {name for in_library, name in filter(None, found) if in_library}


def _reference(program: CheckedProgram, key: str) -> _Reference:
    in_library = program.relations[key].in_library
    return _Reference(in_library, key.removeprefix(SHADOWED) if in_library else key)
