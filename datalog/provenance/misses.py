"""Finds the first step of a body that matches nothing."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence

from .. import core
from ..arrow_tables import Row, rows_of
from ..check.checked_program import CheckedProgram
from ..engines.limits import Limits
from ..rule_evaluation import DEFAULT_LIMITS, Database, evaluate_program
from ..rule_schema import Column, Functors, Relation, Value
from ..ruleset import RuleSet, program_of
from ..syntax import tree
from .derivation_nodes import Miss

_Given = Mapping[str, Value]


def why_not(
    rules: RuleSet,
    facts: Database,
    relation: str,
    start: Sequence[Value | None],
    *,
    engine: str = "auto",
    limits: Limits = DEFAULT_LIMITS,
    functors: Functors | None = None,
) -> Iterator[tuple[tree.Rule, Miss]]:
    """Tells where each of a relation's rules fails to give a tuple that starts with `start`.

    None in `start` stands for any value.
    """
    program, how = program_of(rules), (engine, limits, functors)
    # What the rules read is computed once, and not again for each of them.
    read = [key for key in program.dependencies[relation] if program.clauses[key]]
    known = evaluate_program(program, facts, read, *how) if read else {}
    finder = MissFinder(program.resumed(known), {**facts, **known}, *how)
    for clause in (each for each in program.clauses[relation] if not each.subsumes):
        pairs = [
            (t, x) for t, x in zip(clause.head.arguments, start, strict=False) if x is not None
        ]
        given = {term.name: x for term, x in pairs if isinstance(term, core.Variable)}
        fits = all(term.value == x for term, x in pairs if isinstance(term, core.Constant))
        miss = finder.find(clause, clause.body, given) if fits else None
        yield clause.rule, miss or Miss(finder.spelled(clause.head), "", 0)


class MissFinder:
    def __init__(
        self,
        program: CheckedProgram,
        facts: Database,
        engine: str,
        limits: Limits,
        functors: Functors | None,
    ) -> None:
        self._program, self._facts, self._how = program, facts, (engine, limits, functors)

    def find(self, clause: core.Clause, body: Sequence[core.Step], given: _Given) -> Miss | None:
        """Takes the steps as they are written, but each only once it ties in with those before."""
        at, primitives = clause.head.at, clause.primitives
        relations, clauses, bound = [], [], set(given)

        def atom(number: int, term: Callable[[str], core.Variable | core.Constant]) -> core.Atom:
            return core.Atom(f"<step {number}>", tuple(map(term, sorted(bound))), at)

        def variable(name: str) -> core.Variable:
            return core.Variable(name, at)

        steps = list(_in_reading_order(body, set(given)))
        seed = atom(0, lambda name: core.Constant(given[name], primitives[name], at))
        clauses.append(clause._replace(head=seed, body=()))
        for number, step in enumerate([*steps, None]):
            before = atom(number, variable)
            columns = tuple(Column(x, primitives[x], primitives[x]) for x in sorted(bound))
            relations.append(Relation(before.relation, "", columns, "", {}, at, False, False))
            if step is not None:
                # A step that computes a value which is given must compare with it instead.
                rest = _compared(step, clause) if core.bound_by(step) & set(given) else (step,)
                bound |= core.bound_by(step)
                clauses.append(
                    clause._replace(head=atom(number + 1, variable), body=(before, *rest))
                )
        keys = [relation.key for relation in relations]
        program = self._program.extended(relations, clauses)
        tables = evaluate_program(program, self._facts, keys, *self._how)
        sizes = [len(tables[key]) for key in keys]
        if 0 not in sizes:
            return None
        step = steps[(failed := sizes.index(0) - 1)]
        names = [column.name for column in relations[failed].columns]
        first = dict(zip(names, min(rows_of(tables[keys[failed]])), strict=True))
        if isinstance(step, core.Aggregate):  # It has no least, greatest or mean value.
            group = {name: first[name] for name in core.names_in(step.group)}
            if inner := self.find(clause, step.body, group):
                return inner
        previous = self.spelled(steps[failed - 1]) if failed else ""
        blocker = self._blocker(step.atom, first) if isinstance(step, core.Negation) else None
        return Miss(self.spelled(step), previous, sizes[failed], blocker)

    def _blocker(self, atom: core.Atom, binding: _Given) -> tuple[Relation, Row]:
        sought = {
            position: binding[term.name] if isinstance(term, core.Variable) else term.value
            for position, term in enumerate(atom.arguments)
            if term
        }
        key = atom.relation
        rows = rows_of(evaluate_program(self._program, self._facts, [key], *self._how)[key])
        matches = (row for row in rows if all(row[k] == value for k, value in sought.items()))
        return self._program.relations[key], min(matches)

    def spelled(self, part: core.Step | core.Term | None) -> str:
        match part:
            case core.Atom():
                name = self._program.relations[part.relation].name
                return f"{name}({', '.join(map(self.spelled, part.arguments))})"
            case core.Negation():
                return f"!{self.spelled(part.atom)}"
            case core.Test():
                return self._applied(part.operator, (part.left, part.right))
            case core.Assignment():
                return self._applied("=", part)
            case core.Call():
                return self._applied(part.functor, part.arguments)
            case core.Range():
                return f"{self.spelled(part.result)} = {self._applied('range', part.arguments)}"
            case core.Aggregate():
                return f"{self.spelled(part.result)} = {part.function} : {{ ... }}"
            case core.Constant():
                return json.dumps(part.value, ensure_ascii=False)
            case _:
                return (part and core.written_name(part.name)) or "_"

    def _applied(self, name: str, terms: Sequence[core.Term]) -> str:
        arguments = list(map(self.spelled, terms))
        if name == "[]":
            return f"[{', '.join(arguments)}]"
        if len(terms) == 2 and not name[-1].isalnum():
            return f" {name} ".join(arguments)
        return f"{name}({', '.join(arguments)})"


def _compared(step: core.Step, clause: core.Clause) -> tuple[core.Step, ...]:
    if isinstance(step, core.Atom | core.Negation | core.Test):
        return (step,)
    fresh = step.result._replace(name=f"#given {step.result.name}")
    clause.primitives.setdefault(fresh.name, clause.primitives[step.result.name])
    return step._replace(result=fresh), core.Test("=", fresh, step.result, fresh.at)


def _in_reading_order(steps: Sequence[core.Step], bound: set[str]) -> Iterator[core.Step]:
    def rank(step: core.Step) -> tuple[int, int]:
        names = core.names_in(core.operands(step))
        if isinstance(step, core.Atom):
            return (0 if names & bound or not names else 1), step.at.offset
        part = step[0] if isinstance(step, core.Negation | core.Assignment) else step
        return (0 if names <= bound else 2), part.at.offset

    waiting = list(steps)
    while waiting:
        waiting.remove(step := min(waiting, key=rank))
        bound |= core.bound_by(step)
        yield step
