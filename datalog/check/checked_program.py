"""Runs every check, and holds the result that the engines and tools work from."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from .. import core
from ..library_cache import Shelf
from ..rule_errors import Findings, RuleError, did_you_mean, noting
from ..rule_schema import KnownValues, Relation
from ..syntax import tree
from .flatten_rules import Flattener, alternatives
from .io_directives import FileFormat, choice_domains, file_format, size_limit
from .name_resolution import Declared, Names, Scope
from .record_equations import with_equations
from .regex_warnings import pattern_warnings
from .single_uses import single_uses, written_atoms
from .step_order import order_steps
from .strata import dependencies_of, stratify
from .type_inference import Inference
from .type_system import TypeSystem

_Value = TypeVar("_Value")
_Declarations = Mapping[str, Declared[tree.RelationDeclaration]]


class _OnDemand(dict[str, _Value]):
    def __init__(self, compute: Callable[[str], _Value]) -> None:
        self._compute = compute

    def __missing__(self, key: str) -> _Value:
        return self.setdefault(key, self._compute(key))


class CheckedProgram:
    def __init__(
        self,
        items: Sequence[tree.Item],
        shelf: Shelf | None = None,
        known_values: KnownValues | None = None,
        findings: Findings | None = None,
    ) -> None:
        """With `findings`, it notes errors and goes on, and the result can't be evaluated."""
        self.names, self.known_values = Names(items, findings), known_values
        self.shelf = None if self.names.hides_any() else shelf
        self.compiled: dict[object, Any] = {}
        """An engine keeps its compiled strata here. Copies with fewer clauses share them."""
        self.warnings = list(self.names.warnings)
        self.unportable: list[str] = []
        self.types = TypeSystem(self.names)
        declared = self.names.relations.by_key()
        self.directives: list[tuple[str, tree.Directive, FileFormat]] = []
        self.written: set[object] = set()
        """Holds the constants in the heads of the user's rules."""
        self.size_limits: dict[str, int] = {}
        self.choices: dict[str, Sequence[tuple[int, ...]]] = {}
        """Holds, for each relation with a choice, the columns that determine the others."""
        for key in (key for key, entry in declared.items() if entry.item.choices):
            with noting(findings):
                self.choices[key] = choice_domains(declared[key].item)
        self.shapes, self.functors = self.types.shapes, self.types.functors
        self.functor_names = {key: self.names.files.written(key) for key in self.functors}
        for directive, scope in self.names.directives:
            with noting(findings):
                self._add_directive(directive, scope, declared)
        inputs = {key for key, directive, _ in self.directives if directive.kind == "input"}
        self.relations: dict[str, Relation] = {}
        for key, entry in declared.items():
            with noting(findings):
                self.relations[key] = self._relation(key, entry, key in inputs)
        self.helpers: set[str] = set()  # relations that the author did not declare
        # For each relation that starts from facts, the key under which the caller gives them.
        self.inputs = {key: key for key in declared if key in inputs}
        self._unchecked: dict[str, list[tuple[tree.UnparsedRule, Scope]]] = {}
        self.clauses: dict[str, list[core.Clause]] = _OnDemand(self._check_now)
        for rule, scope in self.names.rules:
            if isinstance(rule, tree.UnparsedRule):
                self._add_unparsed(rule, scope, declared)
                continue
            self._add_rule(rule, scope, declared)
        for key, entry in declared.items():
            if "eqrel" in entry.item.qualifiers and key in self.relations:
                with noting(findings):
                    self._close_equivalence(self.relations[key])
        with noting(findings):
            self._stratify(key for key in self.relations if key in self.clauses)

    def _add_directive(
        self, directive: tree.Directive, scope: Scope, declared: _Declarations
    ) -> None:
        key = self.names.relations.resolve(directive.relation, scope)
        if directive.kind in ("input", "limitsize"):
            _check_ownership(declared[key], scope, directive.relation)
        if directive.kind == "limitsize":
            self.size_limits[key] = size_limit(directive)
        else:
            self.directives.append((key, directive, file_format(directive, declared[key].item)))

    def _add_rule(self, rule: tree.Rule, scope: Scope, declared: _Declarations) -> None:
        findings = self.names.findings
        read = list(written_atoms(rule.body)) if findings else []
        for atom in read:  # Each may have its own error.
            with noting(findings):
                Flattener(self.names, self.relations, scope).resolve(atom)
        for head in rule.heads:
            with noting(findings):
                key = self._owned_key(tree.Name(head.name, head.at), scope, declared)
                self.clauses[key] += list(self._clauses(rule, head, scope))
                continue
            if findings:
                findings.mentioned.update(atom.name for atom in read)
        if rule.heads and not rule.at.source.in_library:
            atoms = (*rule.heads, *([rule.better] if rule.better else []))
            self.warnings += single_uses((x for a in atoms for x in a.arguments), rule.body, rule)

    def extended(
        self, relations: Iterable[Relation], clauses: Iterable[core.Clause]
    ) -> CheckedProgram:
        program = copy(self)
        added = {relation.key: relation for relation in relations}
        program.relations, program.compiled = self.relations | added, {}
        program.clauses = _OnDemand(self.clauses.__getitem__)
        program.clauses.update({key: [] for key in added})
        for clause in clauses:
            program.clauses[clause.head.relation].append(clause)
        program._stratify(added)
        return program

    def restricted(self, is_kept: Callable[[core.Clause], bool]) -> CheckedProgram:
        program = copy(self)
        program.clauses = _OnDemand(lambda key: list(filter(is_kept, self.clauses[key])))
        program._stratify(())
        return program

    def resumed(self, known: Iterable[str]) -> CheckedProgram:
        """Gives a copy that takes the `known` relations as facts, each under its own key."""
        done = set(known)
        program = self.restricted(lambda clause: clause.head.relation not in done)
        program.inputs = self.inputs | {key: key for key in done}
        return program

    def detached(self, outputs: Iterable[str]) -> CheckedProgram:
        """Gives a copy with only what the outputs need, which another process can be sent."""
        program, needed = object.__new__(CheckedProgram), self.needed_by(outputs)
        program.inputs = {key: self.inputs[key] for key in needed if key in self.inputs}
        program.relations = {k: self.relations[k] for k in (*needed, *program.inputs.values())}
        program.clauses = {key: self.clauses[key] for key in needed}
        program.dependencies = {key: self.dependencies[key] for key in needed}
        program._positions, program.shelf, program.compiled = self._positions, None, {}
        program.choices, program.size_limits = self.choices, self.size_limits
        program.shapes, program.functors, program.written = self.shapes, self.functors, self.written
        program.functor_names = self.functor_names
        return program

    def _stratify(self, new: Iterable[str]) -> None:
        """Checks the strata of the `new` relations. Those of others are found when needed."""
        self.dependencies: dict[str, list[str]] = _OnDemand(
            lambda key: dependencies_of(self.clauses[key])
        )
        self._positions = {key: position for position, key in enumerate(self.relations)}
        self.strata_for(list(new))

    def _owned_key(self, name: tree.Name, scope: Scope, declared: _Declarations) -> str:
        key = self.names.relations.resolve(name, scope)
        if "extensible" not in declared[key].item.annotations:
            _check_ownership(declared[key], scope, name)
        return key

    def _add_unparsed(self, rule: tree.UnparsedRule, scope: Scope, declared: _Declarations) -> None:
        """A library's component can be wrong in a user's instance, so that is checked at once."""
        key = self._owned_key(tree.Name(rule.head, rule.at), scope, declared)
        if scope.in_library and key not in self.clauses:
            self._unchecked.setdefault(key, []).append((rule, scope))
        else:
            self.clauses[key] += self._parsed_clauses(rule, scope)

    def _check_now(self, key: str) -> list[core.Clause]:
        clauses = []
        for rule, scope in self._unchecked.get(key, ()):
            check = partial(self._parsed_clauses, rule, scope)
            name = f"{rule.at.offset} {key} {scope.prefixes[:1]}"
            clauses += self.shelf.recall(rule.at.source, name, check) if self.shelf else check()
        return clauses

    def _parsed_clauses(self, unparsed: tree.UnparsedRule, scope: Scope) -> list[core.Clause]:
        from ..syntax.rule_parser import parse_rule

        rule = parse_rule(unparsed)
        heads = (head for head in rule.heads if head.name == unparsed.head)
        return [clause for head in heads for clause in self._clauses(rule, head, scope)]

    def check_known(self, keys: Iterable[str]) -> None:
        for key in keys:
            if key not in self.relations:
                hint = did_you_mean(key, self.relations)
                raise RuleError(f"unknown relation `{key}`" + (f"; {hint}" if hint else ""))

    def needed_by(self, outputs: Iterable[str], known: Container[str] = ()) -> list[str]:
        """Gives the outputs and all that they depend on, nearest first. It stops at the `known`."""
        needed = list(dict.fromkeys(outputs))
        self.check_known(needed)
        seen = set(needed)
        for key in needed:
            needed += [x for x in self.dependencies[key] if x not in seen and x not in known]
            seen.update(self.dependencies[key])
        return needed

    def strata_for(self, outputs: Iterable[str], known: Container[str] = ()) -> list[core.Stratum]:
        """Gives the strata that the outputs need, without the whole strata that are `known`."""
        needed = sorted(self.needed_by(outputs, known), key=self._positions.__getitem__)
        graph = {key: [x for x in self.dependencies[key] if x not in known] for key in needed}
        return stratify(self.relations, self.clauses, graph)

    def _relation(
        self, key: str, entry: Declared[tree.RelationDeclaration], is_input: bool
    ) -> Relation:
        name, item, scope = entry
        columns = {}
        for attribute, type_name in item.attributes:
            if attribute.text in columns:
                raise attribute.at.error(f"`{name}` has two columns named `{attribute.text}`")
            type_key = self.names.resolve_type(type_name, scope)
            columns[attribute.text] = self.types.column(attribute.text, type_key)
        return Relation(
            key=key,
            name=name,
            columns=tuple(columns.values()),
            doc=item.doc,
            annotations=item.annotations,
            location=item.name.at,
            is_input=is_input,
            in_library=scope.in_library,
            home=scope.home or item.name.at.source,
        )

    def _clauses(self, rule: tree.Rule, head: tree.Atom, scope: Scope) -> Iterator[core.Clause]:
        try:
            for literals in alternatives(rule.body, rule.at):
                flattener = Flattener(self.names, self.relations, scope)
                if rule.better:
                    atom, better, steps = flattener.subsumption(head, rule.better, literals)
                else:
                    atom, steps = flattener.clause(head, literals)
                self.warnings += flattener.warnings
                self.unportable += flattener.unportable
                inference = Inference(self.types, self.relations)
                inference.check(atom, steps)
                clause = finish_clause(atom, steps, inference, rule)
                self.warnings += pattern_warnings(clause.body)
                if not scope.in_library:
                    self.written.update(x.value for x in atom.arguments if type(x) is core.Constant)
                yield _subsuming(clause, inference.typed_atom(better)) if rule.better else clause
        except RecursionError:
            raise rule.at.error("this rule is nested too deeply") from None

    def _close_equivalence(self, relation: Relation) -> None:
        """Moves the stated pairs to a helper, and lets the relation grow by one of them a round.

        Joining the relation with itself would take cubic time in the size of a class.
        """
        at, key, stated = relation.location, relation.key, f"{relation.key}#stated"
        if len(relation.columns) != 2 or relation.columns[0].extent != relation.columns[1].extent:
            raise at.error("an `eqrel` relation needs exactly two columns, of the same type")
        if key in self.choices or any(clause.subsumes for clause in self.clauses[key]):
            raise at.error("an `eqrel` relation can have neither a choice nor a subsumptive rule")
        self.relations[stated] = replace(relation, key=stated)
        self.helpers.add(stated)
        if key in self.inputs:
            self.inputs[stated] = self.inputs.pop(key)
        self.clauses[stated] = [
            clause._replace(head=clause.head._replace(relation=stated))
            for clause in self.clauses[key]
        ]
        primitives = dict.fromkeys("xyz", relation.columns[0].primitive)
        line = at.source.text[at.offset :].partition("\n")[0]
        rule = tree.Rule((), tree.And(()), at, at.offset + len(line))

        def atom(key: str, variables: str) -> core.Atom:
            return core.Atom(key, tuple(core.Variable(name, at) for name in variables), at)

        self.clauses[key] = [
            core.Clause(atom(key, head), body, primitives, rule)
            for head, body in (
                ("xx", (atom(stated, "xy"),)),
                ("yy", (atom(stated, "xy"),)),
                ("xz", (atom(key, "xy"), atom(stated, "yz"))),
                ("xz", (atom(key, "xy"), atom(stated, "zy"))),
            )
        ]


def finish_clause(
    head: core.Atom, steps: Sequence[core.Step], inference: Inference, rule: tree.Rule
) -> core.Clause:
    primitives, typed = inference.variable_primitives(), [*map(inference.typed_step, steps)]
    body = order_steps([*with_equations(typed, primitives)], (), head.arguments)
    place = tree.Rule((), tree.And(()), rule.at, rule.end)
    return core.Clause(inference.typed_atom(head), body, primitives, place)


def _subsuming(clause: core.Clause, better: core.Atom) -> core.Clause:
    at, both = better.at, (*clause.head.arguments, *better.arguments)
    differ = core.Call("differ", tuple(term for term in both if term), "number", at)
    test = core.Test("=", differ, core.Constant(1, "number", at), at)
    if not both:
        raise at.error("a relation without columns has nothing to subsume")
    return clause._replace(body=(*clause.body, test), subsumes=True)


def _check_ownership(
    entry: Declared[tree.RelationDeclaration], scope: Scope, name: tree.Name
) -> None:
    if entry.scope.in_library and not scope.in_library:
        raise name.at.error(
            f"`{name.text}` belongs to the library: adding to it would change the shipped features",
            "declare a relation of your own with `.decl`",
        )
