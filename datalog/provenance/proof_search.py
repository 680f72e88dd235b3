"""Builds a derivation tree from traced bindings."""

from collections import defaultdict, deque
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from .. import core
from ..arrow_tables import Row, rows_of
from ..check.checked_program import CheckedProgram
from ..engines.limits import Limits
from ..rule_errors import EvaluationError
from ..rule_evaluation import DEFAULT_LIMITS, Database, evaluate_program
from ..rule_schema import INTEGER_RANGES, RECORD, Functors, Relation, Value
from ..ruleset import RuleSet, program_of
from .derivation_nodes import Absence, Aggregation, Derivation, Support
from .misses import MissFinder
from .tracing import Trace, Tracer

DEEPEST = 100
_Binding = Mapping[str, Value]
_Tuple = tuple[str, Row]


class _Proof(NamedTuple):
    clause: core.Clause
    trace: Trace
    binding: _Binding


def explain(
    rules: RuleSet,
    facts: Database,
    relation: str,
    values: Sequence[Value],
    *,
    depth: int = 3,
    width: int = 10,
    engine: str = "auto",
    limits: Limits = DEFAULT_LIMITS,
    functors: Functors | None = None,
) -> Derivation | None:
    """Gives how a tuple is derived, or None if it does not hold.

    The tree expands `depth` levels of rules, and lists at most `width` members of an aggregate.
    No tuple is ever explained by itself: under recursion the shortest derivation is chosen.
    """
    program = program_of(rules)
    program.needed_by([relation])
    if not (1 <= depth <= DEEPEST and width >= 0):
        raise EvaluationError(f"the depth must be from 1 to {DEEPEST}, and the width at least 0")
    goal = (relation, _checked_row(program.relations[relation], values))
    builder = _TreeBuilder(program, facts, width, (engine, limits, functors))
    return builder.derivation(goal, depth) if builder.proves(goal, depth) else None


def path_to(
    rules: RuleSet,
    facts: Database,
    relation: str,
    values: Sequence[Value],
    *,
    engine: str = "auto",
    limits: Limits = DEFAULT_LIMITS,
    functors: Functors | None = None,
) -> list[Derivation]:
    """Gives the tuples that a shortest proof uses, from its start to its end.

    The recursion that the relation reads is followed to any length, and nothing else is expanded.
    """
    program = program_of(rules)
    goal = (relation, _checked_row(program.relations[relation], values))
    builder = _TreeBuilder(program, facts, 0, (engine, limits, functors))
    return builder.path(goal) if builder.proves(goal, 2) else []


def _checked_row(relation: Relation, values: Sequence[Value]) -> Row:
    def fits(value: Value, primitive: str) -> bool:
        if primitive in INTEGER_RANGES:
            return isinstance(value, int) and value in INTEGER_RANGES[primitive]
        return isinstance(value, str if primitive in ("symbol", RECORD) else int | float)

    primitives = [column.primitive for column in relation.columns]
    if len(values) != len(primitives) or not all(map(fits, values, primitives)):
        raise EvaluationError(f"{tuple(values)!r} does not fit {relation}")
    return tuple(float(v) if p == "float" else v for v, p in zip(values, primitives, strict=True))


def _value(term: core.Variable | core.Constant, binding: _Binding) -> Value:
    return binding[term.name] if isinstance(term, core.Variable) else term.value


def _ground(atom: core.Atom, binding: _Binding) -> _Tuple:
    return atom.relation, tuple(_value(term, binding) for term in atom.arguments if term)


def _in_written_order(steps: Iterable[core.Atom]) -> list[core.Atom]:
    return sorted(steps, key=lambda atom: atom.at.offset)


def _premises(proof: _Proof) -> list[_Tuple]:
    atoms = _in_written_order(step for step in proof.trace.steps if isinstance(step, core.Atom))
    return [_ground(atom, proof.binding) for atom in atoms]


class _TreeBuilder:
    def __init__(
        self,
        program: CheckedProgram,
        facts: Database,
        width: int,
        running: tuple[str, Limits, Functors | None],
    ) -> None:
        self._running = running
        self._misses = MissFinder(program, facts, *running)
        self.program = program
        self.facts = facts
        self.width = width
        self.proofs: dict[_Tuple, _Proof] = {}
        self._all_proofs: dict[_Tuple, list[_Proof]] = defaultdict(list)
        self._stratum_of: Mapping[str, Container[str]] = {}
        self._rows: Mapping[str, list[Row]] = {}
        self._given: dict[str, set[Row]] = {}
        self._members: dict[str, dict[Row, list[_Binding]]] = {}
        self._nodes: dict[tuple[_Tuple, int], Derivation] = {}

    def is_given(self, goal: _Tuple) -> bool:
        key, row = goal
        if key not in self.program.inputs or self.program.inputs[key] not in self.facts:
            return False
        if key not in self._given:
            self._given[key] = set(rows_of(self.facts[self.program.inputs[key]]))
        return row in self._given[key]

    def proves(self, goal: _Tuple, depth: int) -> bool:
        """Finds the proofs within `depth` rules of a tuple, and tells whether it holds."""
        key, row = goal
        if self.is_given(goal):
            return True
        if not self.program.clauses[key]:
            return False
        tracer = Tracer(self.program, key, row, depth)
        tables = evaluate_program(tracer.program, self.facts, [*tracer.keys, key], *self._running)
        if row not in set(rows_of(tables.pop(key))):
            return False
        self.find_proofs(tracer, {name: sorted(rows_of(table)) for name, table in tables.items()})
        return True

    def path(self, goal: _Tuple) -> list[Derivation]:
        """Lists each tuple after its premises, which come in the order of their rule."""
        strata = self.program.strata_for([goal[0]])
        recursive = {key for each in strata if each.is_recursive for key in each.relations}
        listed: dict[_Tuple, None] = {}
        opened, pending = set[_Tuple](), [goal]
        while pending:
            step = pending[-1]
            if step in opened or step not in self.proofs:
                listed.setdefault(pending.pop())
                continue
            opened.add(step)
            # A proof that goes on from the path so far beats a shorter one that starts anew.
            ways = [_premises(proof) for proof in self._all_proofs[step]]
            going_on = (way for way in ways if self._goes_on(step, way, listed))
            premises = next(going_on, _premises(self.proofs[step]))
            if step == goal or step[0] in recursive:
                pending += reversed(premises)
        return [self.derivation(step, 0) for step in listed]

    def _goes_on(self, step: _Tuple, premises: list[_Tuple], listed: Container[_Tuple]) -> bool:
        recursive = [each for each in premises if each[0] in self._stratum_of[step[0]]]
        return bool(recursive) and all(each in listed for each in recursive)

    def find_proofs(self, tracer: Tracer, rows: Mapping[str, list[Row]]) -> None:
        """Chains forward, breadth first: a proof only uses tuples that were proved before it."""
        self._rows = rows
        strata = self.program.strata_for(tracer.traces)
        stratum_of = self._stratum_of = {key: s.relations for s in strata for key in s.relations}
        ready: deque[_Proof] = deque()
        blocked: defaultdict[_Tuple, list[tuple[_Proof, set[_Tuple]]]] = defaultdict(list)
        for key, traces in tracer.traces.items():
            for clause, trace in traces:
                atoms = [step for step in trace.steps if isinstance(step, core.Atom)]
                recursive = [atom for atom in atoms if atom.relation in stratum_of[key]]
                for binding in self._bindings(trace):
                    proof = _Proof(clause, trace, binding)
                    premises = (_ground(atom, binding) for atom in recursive)
                    missing = {premise for premise in premises if not self.is_given(premise)}
                    for premise in missing:
                        blocked[premise].append((proof, missing))
                    if not missing:
                        ready.append(proof)

        def release(premise: _Tuple) -> None:
            for waiting, missing in blocked.pop(premise, ()):
                missing.remove(premise)
                if not missing:
                    ready.append(waiting)

        # A premise that has no proof at all is taken as it is.
        provable = {_ground(x.clause.head, x.binding) for x in ready}
        provable |= {_ground(x.clause.head, x.binding) for own in blocked.values() for x, _ in own}
        for premise in blocked.keys() - provable:
            release(premise)
        while ready:
            proof = ready.popleft()
            proved = _ground(proof.clause.head, proof.binding)
            self.proofs.setdefault(proved, proof)
            self._all_proofs[proved].append(proof)
            release(proved)

    def derivation(self, goal: _Tuple, depth: int) -> Derivation:
        key, row = goal
        relation = self.program.relations[key]
        is_input = not self.program.clauses[key] or self.is_given(goal)
        # Nothing proves a counter's value again, nor a tuple whose premises were subsumed.
        if is_input or depth == 0 or goal not in self.proofs:
            return Derivation(relation, row, is_input)
        if (goal, depth) not in self._nodes:  # Sharing subtrees keeps deep trees small.
            clause, trace, binding = self.proofs[goal]
            support = self._support(trace, binding, depth - 1)
            node = Derivation(relation, row, False, clause.rule.text, clause.rule.at, support)
            self._nodes[goal, depth] = node
        return self._nodes[goal, depth]

    def _bindings(self, trace: Trace) -> Iterable[_Binding]:
        return (dict(zip(trace.variables, row, strict=True)) for row in self._rows[trace.key])

    def _support(self, trace: Trace, binding: _Binding, depth: int) -> Support:
        atoms = _in_written_order(s for s in trace.steps if isinstance(s, core.Atom))
        negated = _in_written_order(s.atom for s in trace.steps if isinstance(s, core.Negation))
        # An outer variable sorts before a local one of the same name, and keeps the name.
        named: dict[str, Value] = {}
        for name in filter(core.written_name, trace.variables):
            named.setdefault(core.written_name(name), binding[name])
        return Support(
            bindings=named,
            tuples=tuple(self.derivation(_ground(atom, binding), depth) for atom in atoms),
            absences=tuple(
                Absence(
                    self.program.relations[atom.relation],
                    tuple(_value(term, binding) if term else None for term in atom.arguments),
                )
                for atom in negated
            ),
            aggregations=tuple(
                self._aggregation(step, inner, binding, depth) for step, inner in trace.aggregates
            ),
        )

    def _aggregation(
        self, step: core.Aggregate, trace: Trace, outer: _Binding, depth: int
    ) -> Aggregation:
        if trace.key not in self._members:
            groups: defaultdict[Row, dict[Row, _Binding]] = defaultdict(dict)
            for binding in self._bindings(trace):
                group = groups[tuple(binding[variable.name] for variable in step.group)]
                group.setdefault(tuple(binding[name] for name in trace.counted), binding)
            self._members[trace.key] = {key: list(group.values()) for key, group in groups.items()}
        members = self._members[trace.key].get(tuple(outer[v.name] for v in step.group), [])
        if step.function in ("min", "max") and (target := step.target):
            members = sorted(members, key=lambda m: m[target.name], reverse=step.function == "max")
        shown = tuple(self._support(trace, member, depth) for member in members[: self.width])
        miss = None
        if not members:
            given = {variable.name: outer[variable.name] for variable in step.group}
            miss = self._misses.find(trace.clause, step.body, given)
        value = outer[step.result.name]
        return Aggregation(step.function, step.at, value, len(members), shown, miss)
