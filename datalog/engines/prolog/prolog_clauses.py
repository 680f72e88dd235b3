"""Compiles the strata that some outputs need to Prolog clauses.

The tabled predicate `tN` derives relation N. Once its stratum is complete, the answers move to the
dynamic predicate `rN`, which Prolog indexes on any argument. Predicates and variables are
numbered, and constants are quoted: no text of a rule becomes code.
"""

from collections.abc import Iterable, Iterator, Sequence

from ... import core
from ...check.checked_program import CheckedProgram
from ...check.step_order import starting_with
from ...rule_errors import Location
from ..faults import Faults
from .prolog_terms import compound, constant, engine_constant


class Translation:
    def __init__(self, program: CheckedProgram, outputs: Sequence[str]) -> None:
        self.program = program
        self.faults = Faults()
        self.strata = program.strata_for(outputs)
        keys = (key for stratum in self.strata for key in stratum.relations)
        self.numbers = {key: number for number, key in enumerate(keys)}
        lines = [line for index, s in enumerate(self.strata) for line in self._stratum(index, s)]
        lines.append(f"outputs([{', '.join(self._goal('r', key) for key in outputs)}]).")
        self.text = "\n".join(
            [":- style_check(-singleton), style_check(-discontiguous).", *lines, ""]
        )

    def _goal(self, prefix: str, key: str, unit: str = "_") -> str:
        number, arity = self.numbers[key], len(self.program.relations[key].columns)
        return _call(prefix, number, [f"A{number}_{i}" for i in range(arity)], unit)

    def _stratum(self, index: int, stratum: core.Stratum) -> Iterator[str]:
        def recursive_atoms(clause: core.Clause) -> list[core.Atom]:
            return [a for a in core.atoms_in(clause.body) if a.relation in stratum.relations]

        is_linear = all(len(recursive_atoms(clause)) <= 1 for clause in stratum.clauses)
        moves = []
        for key in stratum.relations:
            number, arity = self.numbers[key], len(self.program.relations[key].columns)
            yield f":- dynamic r{number}/{arity}."
            if not self.program.clauses[key]:
                continue
            yield f":- table t{number}/{arity or 1}."
            derived, stored = self._goal("t", key), self._goal("r", key)
            moves.append(f"{derived}-{stored}")
            if key in self.program.inputs:
                yield f"{self._goal('t', key, unit='true')} :- {stored}."
            for clause in self.program.clauses[key]:
                triggers: Sequence[core.Atom | None] = recursive_atoms(clause)
                for trigger in triggers or [None]:
                    yield _ClauseWriter(self, clause).write(trigger, publishes=not is_linear)
        yield f"stratum({index}, [{', '.join(moves)}])."


def _call(prefix: str, number: int, arguments: Sequence[str], unit: str) -> str:
    """A nullary table gets an argument. Without one, Prolog stops at the first answer and would
    miss a failed computation that the other engine reports.
    """
    return compound(f"{prefix}{number}", [unit] if prefix == "t" and not arguments else arguments)


class _ClauseWriter:
    def __init__(self, translation: Translation, clause: core.Clause) -> None:
        self.translation = translation
        self.clause = clause
        self.variables: dict[object, str] = {}

    def write(self, trigger: core.Atom | None, publishes: bool) -> str:
        """A recursive clause starts from each answer of one atom, called with no argument bound.

        So a relation has one table, not one for each call. In a non-linear stratum, the other
        atoms look among the tuples published so far.
        """
        steps = self.clause.body
        goals = []
        if trigger:
            steps = starting_with(trigger, (step for step in steps if step is not trigger))[1:]
            free = [self.fresh() for _ in trigger.arguments]
            goals.append(_call("t", self.translation.numbers[trigger.relation], free, unit="_"))
            goals += map("{} = {}".format, free, map(self.simple, trigger.arguments))
        fallible: list[str] = []
        goals += self.body(steps, fallible)
        if fallible:
            goals.append(f"all_defined([{', '.join(fallible)}])")
        if publishes:
            goals.append(f"publish({self.atom('r', self.clause.head)})")
        head = self.atom("t", self.clause.head)
        return f"{head} :- {', '.join(goals)}." if goals else f"{head}."

    def fresh(self, key: object = None) -> str:
        return self.variables.setdefault(key or object(), f"V{len(self.variables)}")

    def simple(self, term: core.Variable | core.Constant | None) -> str:
        if isinstance(term, core.Constant):
            return f"({engine_constant(term.value, term.primitive)})"
        return self.fresh(term.name) if term else "_"

    def atom(self, prefix: str, atom: core.Atom) -> str:
        arguments = [self.simple(argument) for argument in atom.arguments]
        return _call(prefix, self.translation.numbers[atom.relation], arguments, unit="true")

    def site(self, at: Location) -> int:
        relation = self.translation.program.relations[self.clause.head.relation]
        return self.translation.faults.add("a failed computation", relation.name, at)

    def body(self, steps: Iterable[core.Step], fallible: list[str]) -> list[str]:
        goals: list[str] = []

        def apply(functor: str, primitive: str, terms: Iterable[core.Term], at: Location) -> str:
            arguments, result = ", ".join(map(value, terms)), self.fresh()
            call = f"{constant(functor)}, {primitive}, [{arguments}], {self.site(at)}, {result}"
            goals.append(f"functor_value({call})")
            fallible.append(result)
            return result

        def value(term: core.Term) -> str:
            if isinstance(term, core.Call):
                return apply(term.functor, term.primitive, term.arguments, term.at)
            return self.simple(term)

        for step in steps:
            if isinstance(step, core.Atom):
                goals.append(self.atom("r", step))
            elif isinstance(step, core.Negation):
                goals.append(f"\\+ {self.atom('r', step.atom)}")
            elif isinstance(step, core.Assignment):
                goals.append(f"{self.simple(step.result)} = {value(step.value)}")
            elif isinstance(step, core.Range):
                arguments = ", ".join(map(value, step.arguments))
                goals.append(f"range_value([{arguments}], {self.simple(step.result)})")
            elif isinstance(step, core.Aggregate):
                goals.append(self.aggregate(step))
                fallible.append(self.simple(step.result))
            else:
                operator = constant("joins" if step.is_join else step.operator)
                goals.append(f"passes({operator}, {value(step.left)}, {value(step.right)})")
        return goals

    def aggregate(self, step: core.Aggregate) -> str:
        fallible: list[str] = []
        goals = self.body(step.body, fallible)
        target = self.simple(step.target) if step.target else "1"
        if fallible:
            value, target = target, self.fresh()
            goals.append(f"first_fault([{', '.join(fallible)}], {value}, {target})")
        goal = f"({', '.join(goals)})"
        bound = sorted(set().union(*map(core.bound_by, step.body)))
        if any(isinstance(inner, core.Atom) and None in inner.arguments for inner in step.body):
            goal = f"distinct([{', '.join(map(self.fresh, bound))}], {goal})"
        values = self.fresh()
        result, primitive = self.simple(step.result), self.clause.primitives[step.result.name]
        reduction = f"{step.function}, {primitive}, {values}, {self.site(step.at)}"
        return f"findall({target}, {goal}, {values}), reduce({reduction}, {result})"
