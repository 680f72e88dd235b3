"""Warns of a constant that a column of the library can never hold, such as a misspelt opcode.

`@[values(column = [...])]` lists what an input's column holds, or names a relation that does.
What a derived column holds follows from its rules.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from .. import core
from ..rule_errors import did_you_mean
from ..rule_schema import Relation, Value
from .checked_program import CheckedProgram
from .name_resolution import SHADOWED

_Held = frozenset[Value] | None  # None if it is not known
_Column = tuple[str, int]
_Relations = Mapping[str, Relation]
_Rules = Mapping[str, Sequence[core.Clause]]
_VALUES_SHOWN = 12


def impossible_constants(program: CheckedProgram, clauses: Iterable[core.Clause]) -> list[str]:
    relations, rules = program.relations, program.clauses
    inference = _Inference(program)
    uses: dict[tuple[Path, int], list[tuple[core.Constant, _Column]]] = defaultdict(list)
    for clause in clauses:
        for constant, column in _comparisons(relations, rules, clause):
            uses[constant.at.path, constant.at.offset].append((constant, column))
    warnings: list[str] = []
    for (constant, (key, position)), *others in uses.values():
        # One list of facts may serve several columns.
        held = [inference.held(column) for column in [(key, position), *(c for _, c in others)]]
        if held[0] is not None and all(x is not None and constant.value not in x for x in held):
            relation = relations[key]
            where = f"`{relation.columns[position].name}` of `{relation.name}`"
            message = f"the {where} is never {_spelled(constant.value)}"
            warnings.append(constant.at.describe("warning", message, _hint(constant, held[0])))
    return warnings


def _comparisons(
    relations: _Relations, rules: _Rules, clause: core.Clause
) -> Iterator[tuple[core.Constant, _Column]]:
    steps = list(core.all_steps(clause.body))
    columns: dict[str, list[_Column]] = {}
    head = relations[clause.head.relation]
    listed = head.annotations.get("values", {}) if head.in_library else {}
    for position, term in enumerate(clause.head.arguments):
        if isinstance(term, core.Constant) and head.columns[position].name in listed:
            yield term, (head.key, position)
    for atom in core.atoms_in(clause.body):
        for position, term in enumerate(atom.arguments):
            if isinstance(term, core.Variable):
                columns.setdefault(term.name, []).append((atom.relation, position))
            elif term and relations[atom.relation].in_library:
                yield term, (atom.relation, position)
    for name, places in columns.items():
        shipped = [place for place in places if relations[place[0]].in_library]
        constants = list(_compared_with(name, steps))
        for key, position in places if shipped else ():
            facts = [] if (key, position) in shipped else rules[key]
            terms = (fact.head.arguments[position] for fact in facts if not fact.body)
            constants += [term for term in terms if isinstance(term, core.Constant)]
        yield from ((constant, place) for constant in constants for place in shipped[:1])


def _compared_with(
    name: str, steps: Iterable[core.Step], operators: Sequence[str] = ("=", "!=")
) -> Iterator[core.Constant]:
    for step in steps:
        if isinstance(step, core.Assignment):
            sides: tuple[core.Term, ...] = step
        elif isinstance(step, core.Test) and step.operator in operators:
            sides = step.left, step.right
        else:
            continue
        if any(isinstance(side, core.Variable) and side.name == name for side in sides):
            yield from (side for side in sides if isinstance(side, core.Constant))


class _Inference:
    def __init__(self, program: CheckedProgram) -> None:
        self._relations, self._rules = program.relations, program.clauses
        self._known = program.known_values
        self._held: dict[_Column, _Held] = {}

    def held(self, column: _Column) -> _Held:
        if column not in self._held:
            self._held[column] = None  # Recursion meets this.
            self._held[column] = self._infer(*column)
        return self._held[column]

    def _infer(self, key: str, position: int) -> _Held:
        relation = self._relations[key]
        listed = relation.annotations.get("values", {}).get(relation.columns[position].name)
        if isinstance(listed, list):
            return frozenset(listed)
        if isinstance(listed, str):
            keys = (key for key in (SHADOWED + listed, listed) if key in self._relations)
            return next((self.held((key, 0)) for key in keys), None)
        if relation.is_input and relation.in_library and self._known:
            return self._known(relation.name, relation.columns[position].name)
        # A subtype of number is an entity, whose many rules would be read for nothing.
        if relation.is_input or relation.columns[position].type not in ("symbol", "number"):
            return None
        found: set[Value] = set()
        for clause in self._rules[key]:
            if (values := self._of_term(clause.head.arguments[position], clause.body)) is None:
                return None
            found |= values
        return frozenset(found)

    def _of_term(self, term: core.Term | None, body: Sequence[core.Step]) -> _Held:
        if not isinstance(term, core.Variable):
            return frozenset([term.value]) if isinstance(term, core.Constant) else None
        for constant in _compared_with(term.name, body, ["="]):
            return frozenset([constant.value])
        known = [
            held
            for step in body
            if isinstance(step, core.Atom)
            for position, argument in enumerate(step.arguments)
            if isinstance(argument, core.Variable) and argument.name == term.name
            if (held := self.held((step.relation, position))) is not None
        ]
        return frozenset.intersection(*known) if known else None


def values_of(program: CheckedProgram, key: str, position: int) -> _Held:
    """Gives all that a column can hold, or None if that is not known."""
    return _Inference(program).held((key, position))


def _hint(constant: core.Constant, held: frozenset[Value]) -> str:
    if isinstance(text := constant.value, str):
        names = sorted(map(str, held))
        if close := did_you_mean(text, names):
            return close
        if longer := [name for name in names if text and name.startswith(text.lower())]:
            return f"did you mean `{min(longer, key=len)}`?"
    shown = sorted(map(_spelled, held))
    more = f" and {len(shown) - _VALUES_SHOWN} more" if len(shown) > _VALUES_SHOWN else ""
    return f"it can be {', '.join(shown[:_VALUES_SHOWN])}{more}"


def _spelled(value: Value) -> str:
    return json.dumps(value, ensure_ascii=False)
