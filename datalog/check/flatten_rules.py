"""Reduces a rule to clauses: no disjunction, plain atoms, and aggregates with explicit scopes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count, product
from math import prod

from .. import core
from ..rule_errors import FollowingError, Location, plural
from ..rule_schema import Relation
from ..syntax import tree
from .name_resolution import Names, Scope

MOST_ALTERNATIVES = 1024
_OPPOSITES = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}

Literal = tuple[bool, tree.Atom | tree.Comparison]  # False when negated
_Renaming = Mapping[str, str]


def alternatives(formula: tree.Formula, at: Location, positive: bool = True) -> list[list[Literal]]:
    """Gives the disjunctive normal form."""
    if isinstance(formula, tree.Atom | tree.Comparison):
        return [[(positive, formula)]]
    if isinstance(formula, tree.Not):
        return alternatives(formula.operand, at, not positive)
    parts = [alternatives(operand, at, positive) for operand in formula.operands]
    if isinstance(formula, tree.Or) == positive:
        return list(chain.from_iterable(parts))
    if prod(map(len, parts)) > MOST_ALTERNATIVES:
        raise at.error(
            f"this rule's disjunctions multiply to over {MOST_ALTERNATIVES} alternatives",
            "give some of them a relation of their own",
        )
    return [list(chain.from_iterable(choice)) for choice in product(*parts)]


def leaves(
    expressions: Iterable[tree.Expression],
) -> Iterator[tree.Variable | tree.Wildcard | tree.Aggregate]:
    for expression in expressions:
        if isinstance(expression, tree.Call):
            yield from leaves(expression.arguments)
        elif isinstance(expression, tree.Cast):
            yield from leaves([expression.value])
        elif not isinstance(expression, tree.Constant):
            yield expression


def expressions_of(literals: Iterable[Literal]) -> Iterator[tree.Expression]:
    for _, literal in literals:
        if isinstance(literal, tree.Atom):
            yield from literal.arguments
        else:
            yield from (literal.left, literal.right)


def _names(expressions: Iterable[tree.Expression]) -> list[str]:
    return [leaf.name for leaf in leaves(expressions) if isinstance(leaf, tree.Variable)]


def _uncast(expression: tree.Expression) -> tree.Expression:
    return _uncast(expression.value) if isinstance(expression, tree.Cast) else expression


def is_construct(functor: str) -> bool:
    return functor == "[]" or functor[0] == "$"


def _parts(expression: tree.Expression) -> Iterator[tree.Expression]:
    """Gives the parts that get a value when the expression does, such as a record's fields."""
    expression = _uncast(expression)
    if isinstance(expression, tree.Call) and is_construct(expression.functor):
        yield from chain.from_iterable(map(_parts, expression.arguments))
    else:
        yield expression


def _grounded(literals: Sequence[Literal], given: Iterable[str]) -> set[str]:
    """Gives the variables that literals bind, taking every aggregate's value as known."""
    grounded = set(given)
    equations: list[tuple[tree.Expression, set[str]]] = []
    for positive, literal in literals:
        if isinstance(literal, tree.Atom):
            equations += [(argument, set()) for argument in literal.arguments if positive]
        elif literal.operator == ("=" if positive else "!="):
            equations.append((literal.left, set(_names([literal.right]))))
            equations.append((literal.right, set(_names([literal.left]))))
    while found := {
        variable.name
        for side, needed in equations
        for variable in _parts(side)
        if isinstance(variable, tree.Variable)
        and variable.name not in grounded
        and needed <= grounded
    }:
        grounded |= found
    return grounded


class _Block:
    def __init__(
        self, literals: Sequence[Literal], renaming: _Renaming, inherited: Iterable[str]
    ) -> None:
        self.literals = literals
        self.renaming = renaming  # from written names, for every variable in sight
        self.inherited = inherited
        self.steps: list[core.Step] = []


class Flattener:
    """Flattens one alternative of one rule. Its steps come out unordered and untyped."""

    def __init__(self, names: Names, relations: Mapping[str, Relation], scope: Scope) -> None:
        self._names = names
        self._relations = relations
        self._scope = scope
        self._serial = count(1)
        self.warnings: list[str] = []
        self.unportable: list[str] = []

    def clause(
        self, head: tree.Atom, literals: Sequence[Literal], head_key: str | None = None
    ) -> tuple[core.Atom, list[core.Step]]:
        for leaf in leaves(head.arguments):
            if isinstance(leaf, tree.Wildcard):
                raise leaf.at.error("`_` cannot stand in a rule's head", "give the column a value")
        written = _names(chain(head.arguments, expressions_of(literals)))
        block = _Block(literals, {name: name for name in written}, ())
        key = head_key or self.resolve(head)
        self._fill(block, name_wildcards=False)
        arguments = tuple(self._argument(argument, block) for argument in head.arguments)
        return core.Atom(key, arguments, head.at), block.steps

    def subsumption(
        self, worse: tree.Atom, better: tree.Atom, literals: Sequence[Literal]
    ) -> tuple[core.Atom, core.Atom, list[core.Step]]:
        """Flattens a subsumptive rule. Both atoms join the body, with a name for each `_`."""
        if self.resolve(worse) != self.resolve(better):
            raise better.at.error("both sides of `<=` must be of one relation")
        both: list[Literal] = [(True, worse), (True, better)]
        written = {name: name for name in _names(expressions_of([*both, *literals]))}
        start, rest = _Block(both, written, ()), _Block(literals, written, _grounded(both, ()))
        self._fill(start, name_wildcards=True)
        self._fill(rest, name_wildcards=False)
        first, second = (step for step in start.steps if isinstance(step, core.Atom))
        return first, second, start.steps + rest.steps

    def resolve(self, atom: tree.Atom) -> str:
        key = self._names.relations.resolve(tree.Name(atom.name, atom.at), self._scope)
        if key not in self._relations:
            raise FollowingError(key)
        relation = self._relations[key]
        if len(atom.arguments) != len(relation.columns):
            raise atom.at.error(
                f"`{atom.name}` takes {plural(len(relation.columns), 'argument')}, "
                f"not {len(atom.arguments)}",
                f"it is declared as {relation}",
            )
        return key

    def _fresh(self, at: Location) -> core.Variable:
        return core.Variable(f"#{next(self._serial)}", at)

    def _fill(self, block: _Block, name_wildcards: bool) -> None:
        for positive, literal in block.literals:
            if isinstance(literal, tree.Atom):
                key = self.resolve(literal)
                arguments = [self._argument(argument, block) for argument in literal.arguments]
                if name_wildcards and positive:
                    arguments = [argument or self._fresh(literal.at) for argument in arguments]
                atom = core.Atom(key, tuple(arguments), literal.at)
                block.steps.append(atom if positive else core.Negation(atom))
            else:
                operator = literal.operator
                if not positive:
                    operator = _OPPOSITES.get(operator, f"!{operator}")
                sides = (literal.left, literal.right)
                left, right = (
                    self._fresh(x.at)
                    if operator == "=" and type(x) is tree.Wildcard
                    else self._term(x, block)
                    for x in sides
                )
                block.steps.append(core.Test(operator, left, right, literal.at))

    def _argument(
        self, expression: tree.Expression, block: _Block
    ) -> core.Variable | core.Constant | None:
        if isinstance(expression, tree.Wildcard):
            return None
        term = self._term(expression, block)
        return term if isinstance(term, core.Constant) else self._variable(term, block)

    def _variable(self, term: core.Term, block: _Block) -> core.Variable:
        """Only its own step may bind the result of an aggregate or a range, so that gets a copy."""
        if isinstance(term, core.Variable) and core.written_name(term.name):
            return term
        variable = self._fresh(term.at)
        block.steps.append(core.Test("=", variable, term, term.at))
        return variable

    def _term(self, expression: tree.Expression, block: _Block) -> core.Term:
        at = expression.at
        if isinstance(expression, tree.Variable):
            return core.Variable(block.renaming[expression.name], at)
        if isinstance(expression, tree.Constant):
            return core.Constant(expression.value, expression.primitive or "", at)
        if isinstance(expression, tree.Wildcard):
            raise at.error("`_` has no value to compute with or compare", "use a named variable")
        if isinstance(expression, tree.Aggregate):
            return self._aggregate(expression, block)
        if isinstance(expression, tree.Cast):
            type_key = self._names.resolve_type(expression.type, self._scope)
            return core.Call("as", (self._term(expression.value, block),), "", at, type_key)
        functor, name = expression.functor, tree.Name(expression.functor[1:], at)
        if functor[0] in "$@":
            known = self._names.branches if functor[0] == "$" else self._names.functors
            functor = functor[0] + known.resolve(name, self._scope)
        if is_construct(functor):  # It is an equation of its own, which may be solved either way.
            fields = (self._argument(x, block) or self._fresh(x.at) for x in expression.arguments)
            return self._variable(core.Call(functor, tuple(fields), "", at), block)
        arguments = tuple(self._term(argument, block) for argument in expression.arguments)
        if functor != "range":
            return core.Call(functor, arguments, "", at)
        result = self._fresh(at)
        block.steps.append(core.Range(result, arguments, at))
        return result

    def _aggregate(self, aggregate: tree.Aggregate, outer: _Block) -> core.Variable:
        literals, *others = alternatives(aggregate.body, aggregate.at)
        if others:
            raise aggregate.at.error(
                "an aggregate cannot hold a disjunction", "give it a relation of its own"
            )
        targets = [aggregate.target] if aggregate.target else []
        inside = _names(chain(targets, expressions_of(literals)))
        known_outside = _grounded(outer.literals, outer.inherited)
        for nested in _reaching(aggregate, literals, outer, known_outside):
            self._aggregate(nested, outer)
        witnesses = (_grounded(literals, known_outside) - known_outside) & outer.renaming.keys()
        if isinstance(aggregate.target, tree.Variable):
            witnesses.discard(aggregate.target.name)
        if witnesses and aggregate.function not in ("min", "max"):
            name = min(witnesses)
            raise aggregate.at.error(
                f"`{name}` is used outside this `{aggregate.function}`, but only bound inside it",
                f"to group by `{name}`, bind it with an atom outside the braces too",
            )
        # As in Soufflé, a variable of the target that the body binds hides the one outside.
        in_target = set(_names(targets))
        hidden = witnesses | (in_target & _grounded(literals, known_outside - in_target))
        shared = {name: new for name, new in outer.renaming.items() if name not in hidden}
        inner = self._inner_block(literals, inside, shared, shared)
        counts_wildcards = _counts_wildcards(aggregate, literals)
        if not counts_wildcards and aggregate.function not in ("min", "max"):
            self._warn_of_wildcards(aggregate.function, literals)
        self._fill(inner, name_wildcards=counts_wildcards)
        target = self._variable(self._term(targets[0], inner), inner) if targets else None
        used = core.variables_in(chain([target], *map(core.operands, inner.steps)))
        outside = set(shared.values())
        group = {variable.name: variable for variable in used if variable.name in outside}
        result = self._fresh(aggregate.at)
        outer.steps.append(
            core.Aggregate(
                result,
                aggregate.function,
                target,
                tuple(inner.steps),
                tuple(group.values()),
                aggregate.at,
            )
        )
        if witnesses:  # They take their values from every binding that attains the extreme.
            exported = {name: outer.renaming[name] for name in witnesses}
            copy = self._inner_block(literals, inside, shared | exported, shared)
            self._fill(copy, name_wildcards=False)
            attained = core.Test("=", self._term(targets[0], copy), result, aggregate.at)
            outer.steps += [*copy.steps, attained]
        return result

    def _warn_of_wildcards(self, function: str, literals: Sequence[Literal]) -> None:
        if places := _wildcards(literals, positive=True):
            message = f"in this `{function}`, tuples that differ only under `_` count once"
            hint = (
                "name the variable, as in `_x`, to count each tuple; "
                "to count once, move the atom to a relation without that column"
            )
            self.warnings.append(places[0].describe("warning", message, hint))
        if function == "count" and (places := _wildcards(literals, positive=False)):
            message = "Soufflé rejects a `_` under `!` in a `count` of several atoms"
            hint = "negate a relation that lacks this column"
            self.unportable.append(places[0].describe("warning", message, hint))

    def _inner_block(
        self, literals: Sequence[Literal], written: list[str], kept: _Renaming, bound: _Renaming
    ) -> _Block:
        serial = next(self._serial)
        return _Block(literals, {**{name: f"{name}#{serial}" for name in written}, **kept}, bound)


def _aggregates_in(literals: Sequence[Literal]) -> list[tree.Aggregate]:
    return [x for x in leaves(expressions_of(literals)) if isinstance(x, tree.Aggregate)]


def _written_in(aggregate: tree.Aggregate) -> set[str]:
    bodies = alternatives(aggregate.body, aggregate.at)
    return {name for literals in bodies for name in _names(expressions_of(literals))}


def _reaching(
    aggregate: tree.Aggregate, literals: Sequence[Literal], outer: _Block, known: set[str]
) -> Iterator[tree.Aggregate]:
    """Gives each inner `min` and `max` with a witness that only the rule around them uses."""
    local = _grounded(literals, known) - known
    siblings = (each for each in _aggregates_in(outer.literals) if each is not aggregate)
    unbound = outer.renaming.keys() - known.union(*map(_written_in, siblings))
    for nested in _aggregates_in(literals):
        names = _written_in(nested) - set(_names([nested.target] if nested.target else []))
        if nested.function in ("min", "max") and names & unbound and not names & local:
            yield nested


def _counts_wildcards(aggregate: tree.Aggregate, literals: Sequence[Literal]) -> bool:
    """Tells whether tuples that differ only under a `_` count separately.

    Soufflé scans a lone atom tuple by tuple. Any other body it first stores as a relation over
    the named variables, which merges such tuples.
    """
    atoms = [literal for positive, literal in literals if positive and type(literal) is tree.Atom]
    if len(atoms) != 1 or aggregate.function in ("min", "max"):
        return False
    expressions = [*expressions_of(literals), *([aggregate.target] if aggregate.target else [])]
    names = _names(atoms[0].arguments)
    nested = any(isinstance(leaf, tree.Aggregate) for leaf in leaves(expressions))
    return not nested and len(names) == len(set(names))


def _wildcards(literals: Sequence[Literal], positive: bool) -> list[Location]:
    atoms = (x for sign, x in literals if sign == positive and isinstance(x, tree.Atom))
    return [x.at for atom in atoms for x in atom.arguments if isinstance(x, tree.Wildcard)]
