"""Infers the type of every variable and expression of a clause, and reports clashes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from .. import core
from ..rule_errors import Location, plural
from ..rule_schema import INTEGER_RANGES, PRIMITIVES, RECORD, Column, Relation
from .flatten_rules import is_construct
from .type_system import TypeSystem

_ANY = frozenset(PRIMITIVES)
_INTEGER = frozenset(INTEGER_RANGES)
_NUMERIC = _INTEGER | {"float"}
_ONLY = {primitive: frozenset([primitive]) for primitive in PRIMITIVES}
_BIT_FUNCTORS = "% band bor bxor bshl bshr bshru bnot land lor lxor lnot"

# Functors whose arguments and result all have one type, and the types that they take.
_UNIFORM = {
    "+": _ANY,
    **dict.fromkeys("-*/^", _NUMERIC),
    **dict.fromkeys(_BIT_FUNCTORS.split(), _INTEGER),
    "negate": frozenset(["number", "float"]),
    "min": _ANY,
    "max": _ANY,
    "cat": _ONLY["symbol"],
}
_SIGNATURES = {
    "autoinc": ([], "number"),
    "strlen": ([_ONLY["symbol"]], "number"),
    "substr": ([_ONLY["symbol"], _ONLY["number"], _ONLY["number"]], "symbol"),
    "to_float": ([_ANY], "float"),
    "to_number": ([_ANY], "number"),
    "to_string": ([_ANY], "symbol"),
    "to_unsigned": ([_ANY], "unsigned"),
}
_UNNAMED = "(a record)"
_CONVERT = "convert with to_float, to_number, to_unsigned or to_string"


class _Unknown:
    """Terms that must share a primitive type, or an extent, share this node of a union-find."""

    __slots__ = ("choices", "parent")

    def __init__(self, choices: frozenset[str]) -> None:
        self.choices = choices
        self.parent: _Unknown | None = None

    def root(self) -> _Unknown:
        node = self
        while node.parent:
            node = node.parent
        return node


def _first(choices: frozenset[str]) -> str:
    """Picks a primitive if there is one, and otherwise the key of a record's type or `_UNNAMED`."""
    return next((each for each in PRIMITIVES if each in choices), None) or max(choices)


def _is_settled(choices: frozenset[str]) -> bool:
    return len(choices) == 1 and _UNNAMED not in choices


def _primitive(choices: frozenset[str]) -> str:
    return first if (first := _first(choices)) in PRIMITIVES else RECORD


def _kind(column: Column) -> frozenset[str]:
    return column.extent if column.primitive == RECORD else _ONLY[column.primitive]


def _subject(term: core.Term) -> str:
    name = core.written_name(term.name) if isinstance(term, core.Variable) else ""
    return f"`{name}`" if name else "this value"


class Inference:
    """Infers a clause's types. Primitives are unified, and declared types are intersected."""

    def __init__(self, types: TypeSystem, relations: Mapping[str, Relation]) -> None:
        self._types = types
        self._relations = relations
        self._primitives: dict[str | int, _Unknown] = {}  # by a variable's name or a term's id
        plain = (key for key, shapes in types.shapes.items() if not shapes[0].name)
        self._records = frozenset([*plain, _UNNAMED])
        self._all = _ANY.union(types.shapes, self._records)
        self._open: list[core.Call] = []  # the records whose fields have not been checked
        self._extents: dict[str, _Unknown] = {}  # no choices: fits any subtype, like a constant

    def check(self, head: core.Atom | None, body: Sequence[core.Step]) -> None:
        steps = list(core.all_steps(body))
        # Declared types go first, so that a clash is blamed on the expression, not the atom.
        for step in steps:
            if isinstance(step, core.Atom):
                self._check_atom(step, narrows=True)
        for step in steps:
            self._check_step(step)
        if head:
            self._check_atom(head, narrows=False)
            self._check_head(head)
        self._check_records()
        for step in steps:
            if isinstance(step, core.Test) and step.operator[0] in "<>":
                self._require(step.left, _ANY, f"`{step.operator}`", "records have no order")

    def _check_records(self) -> None:
        """A record has its type from where it stands, and hands types on to its fields."""
        while self._open:
            known = [x for x in self._open if _is_settled(self._unknown(x).choices)]
            record = (known or self._open)[0]
            self._open = [each for each in self._open if each is not record]
            if known:
                self._check_fields(
                    record, self._types.shapes[_first(self._unknown(record).choices)][0].fields
                )
                continue
            for other in (x for x in self._open if self._unknown(x) is self._unknown(record)):
                if len(other.arguments) != len(record.arguments):
                    raise other.at.error(
                        "type clash: these records differ in their number of fields"
                    )
                for pair in zip(record.arguments, other.arguments, strict=True):
                    self._unify(pair, "=", other.at)

    def _check_fields(self, call: core.Call, fields: Sequence[Column]) -> None:
        name = "this record" if call.functor == "[]" else f"`{call.functor}`"
        if len(fields) != len(call.arguments):
            noun = "argument" if call.functor[0] == "@" else "field"
            raise call.at.error(
                f"{name} takes {plural(len(fields), noun)}, not {len(call.arguments)}"
            )
        for argument, field in zip(call.arguments, fields, strict=True):
            user = f"`{field.name}` of {name}" if field.name else name
            self._require(argument, _kind(field), user)
            known = self._extent(argument)
            if known.choices and not known.choices & field.extent:
                raise argument.at.error(
                    f"type clash: {_subject(argument)} has type {self._name(known)}, "
                    f"but {user} takes {field.type}"
                )

    def variable_primitives(self) -> dict[str, str]:
        return {
            name: _primitive(unknown.root().choices)
            for name, unknown in self._primitives.items()
            if isinstance(name, str)
        }

    def extent_of(self, variable: core.Variable) -> frozenset[str]:
        primitive = _first(self._unknown(variable).choices)
        if primitive == _UNNAMED:
            raise variable.at.error(f"nothing tells the type of the record {_subject(variable)}")
        return self._extent(variable).choices or self._types.extents[primitive]

    def _unknown(self, term: core.Term) -> _Unknown:
        key = term.name if isinstance(term, core.Variable) else id(term)
        if key not in self._primitives:
            if isinstance(term, core.Variable):
                self._primitives[key] = _Unknown(self._all)
            elif isinstance(term, core.Constant):
                self._primitives[key] = _Unknown(_ONLY.get(term.primitive, _NUMERIC))
            else:
                self._primitives[key] = self._check_call(term)
        return self._primitives[key].root()

    def _require(
        self, term: core.Term, choices: frozenset[str], user: str, hint: str = _CONVERT
    ) -> _Unknown:
        unknown = self._unknown(term)
        if not unknown.choices & choices:
            wanted = " or ".join(x for x in PRIMITIVES if x in choices) or _first(choices)
            is_plain = (unknown.choices | choices) <= _ANY or hint != _CONVERT
            raise term.at.error(
                f"type clash: {_subject(term)} has type {_first(unknown.choices)}, "
                f"but {user} takes {wanted}",
                hint if is_plain else None,
            )
        unknown.choices &= choices
        return unknown

    def _unify(self, terms: Sequence[core.Term], operator: str, at: Location) -> _Unknown:
        first = self._unknown(terms[0])
        for term in terms[1:]:
            other = self._unknown(term)
            first = first.root()
            if not first.choices & other.choices:
                raise at.error(
                    f"type clash: `{operator}` mixes {_first(first.choices)} "
                    f"and {_first(other.choices)}",
                    _CONVERT,
                )
            if other is not first:
                first.choices &= other.choices
                other.parent = first
        return first

    def _check_call(self, call: core.Call) -> _Unknown:
        name = "-" if call.functor == "negate" else call.functor
        if call.functor in _UNIFORM:
            for argument in call.arguments:
                self._require(argument, _UNIFORM[call.functor], f"`{name}`")
            return self._unify(call.arguments, name, call.at)
        if call.functor in ("[]", "nil"):
            if call.functor == "[]":
                self._open.append(call)
            return _Unknown(self._records)
        if is_construct(call.functor):
            key, shape = self._types.branches[call.functor[1:]]
            self._check_fields(call, shape.fields)
            return _Unknown(frozenset([key]))
        if call.functor[0] == "@":
            *columns, given = self._types.functors[call.functor[1:]]
            self._check_fields(call, columns)
            return _Unknown(_kind(given))
        if call.functor == "as":
            primitive = _kind(self._types.column("", call.cast_to))
            hint = f"`as` only changes the declared type; {_CONVERT}"
            return self._require(call.arguments[0], primitive, "this cast", hint)
        parameters, result = _SIGNATURES.get(call.functor) or ([self._all], "number")  # or `ord`
        if len(parameters) != len(call.arguments):
            raise call.at.error(
                f"`{name}` takes {plural(len(parameters), 'argument')}, not {len(call.arguments)}"
            )
        for argument, choices in zip(call.arguments, parameters, strict=True):
            self._require(argument, choices, f"`{name}`")
        return _Unknown(_ONLY[result])

    def _columns(self, atom: core.Atom) -> Iterable[tuple[core.Term, Column, str]]:
        relation = self._relations[atom.relation]
        for argument, column in zip(atom.arguments, relation.columns, strict=True):
            if argument:
                yield argument, column, f"column `{column.name}` of `{relation.name}`"

    def _check_atom(self, atom: core.Atom, narrows: bool) -> None:
        for argument, column, user in self._columns(atom):
            self._require(argument, _kind(column), user, self._advice(argument, column))
            if narrows and isinstance(argument, core.Variable):
                known = self._extent(argument)
                if known.choices and not known.choices & column.extent:
                    raise argument.at.error(
                        f"type clash: {_subject(argument)} has type {self._name(known)}, "
                        f"but {user} takes {column.type}",
                        f"check the order of the arguments: {self._relations[atom.relation]}",
                    )
                known.choices = (known.choices or column.extent) & column.extent

    def _advice(self, argument: core.Term, column: Column) -> str:
        """Points from `function("main")` to `function_name`, since no conversion helps there."""
        names = self._relations.get(f"{column.type.lower()}_name")
        if names and isinstance(argument, core.Constant) and argument.primitive == "symbol":
            return f"write a variable here, and give its name in `{names}`"
        return _CONVERT

    def _check_head(self, head: core.Atom) -> None:
        for argument, column, user in self._columns(head):
            known = self._extent(argument)
            if not known.choices <= column.extent:
                raise argument.at.error(
                    f"type clash: {_subject(argument)} has type {self._name(known)}, "
                    f"but {user} takes {column.type}",
                    f"if that is meant, cast it with `as(..., {column.type})`",
                )

    def _check_step(self, step: core.Step) -> None:
        if isinstance(step, core.Negation):
            self._check_atom(step.atom, narrows=False)
        elif isinstance(step, core.Test):
            sides = (step.left, step.right)
            self._unify(sides, step.operator, step.at)
            if step.operator == "=":
                self._equate(*sides, step.at)
            elif step.operator.endswith(("match", "contains")):
                self._require(step.left, _ONLY["symbol"], f"`{step.operator.lstrip('!')}`")
            else:
                self._common_extent(self._extent(step.left), self._extent(step.right), step.at)
        elif isinstance(step, core.Range):
            if len(step.arguments) not in (2, 3):
                raise step.at.error(f"`range` takes 2 or 3 arguments, not {len(step.arguments)}")
            self._unify([*step.arguments, step.result], "range", step.at)
            self._require(step.result, _NUMERIC, "`range`")
        elif isinstance(step, core.Aggregate):
            for inner in step.body:
                self._check_step(inner)
            if step.target is None:
                self._require(step.result, _ONLY["number"], "`count`")
                return
            choices = _ONLY["float"] if step.function == "mean" else _NUMERIC
            self._require(step.target, choices, f"`{step.function}`")
            self._unify([step.target, step.result], step.function, step.at)
            self._equate(step.target, step.result, step.at)

    def _extent(self, term: core.Term) -> _Unknown:
        if isinstance(term, core.Variable):
            if term.name not in self._extents:
                self._extents[term.name] = _Unknown(frozenset())
            return self._extents[term.name].root()
        if isinstance(term, core.Call) and term.functor == "as":
            return _Unknown(self._types.extents[term.cast_to])
        return _Unknown(frozenset())

    def _equate(self, left: core.Term, right: core.Term, at: Location) -> None:
        first, second = self._extent(left), self._extent(right)
        if first is not second:
            first.choices, second.parent = self._common_extent(first, second, at), first

    def _common_extent(self, first: _Unknown, second: _Unknown, at: Location) -> frozenset[str]:
        common = (first.choices or second.choices) & (second.choices or first.choices)
        if first.choices and second.choices and not common:
            raise at.error(
                f"type clash: no value is both {self._name(first)} and {self._name(second)}",
                "if that is meant, cast one side with `as`",
            )
        return common

    def _name(self, extent: _Unknown) -> str:
        return self._types.column("", self._types.narrowest(extent.choices)).type

    def typed_atom(self, atom: core.Atom) -> core.Atom:
        if not any(isinstance(argument, core.Constant) for argument in atom.arguments):
            return atom
        arguments = tuple(
            self._typed_constant(argument) if isinstance(argument, core.Constant) else argument
            for argument in atom.arguments
        )
        return atom._replace(arguments=arguments)

    def typed_step(self, step: core.Step) -> core.Step:
        if isinstance(step, core.Atom):
            return self.typed_atom(step)
        if isinstance(step, core.Negation):
            return core.Negation(self.typed_atom(step.atom))
        if isinstance(step, core.Test):
            return step._replace(left=self._typed(step.left), right=self._typed(step.right))
        if isinstance(step, core.Aggregate):
            return step._replace(body=tuple(map(self.typed_step, step.body)))
        assert isinstance(step, core.Range), "assignments appear only once steps are ordered"
        return step._replace(arguments=tuple(map(self._typed, step.arguments)))

    def _typed(self, term: core.Term) -> core.Term:
        if isinstance(term, core.Variable):
            return term
        if isinstance(term, core.Constant):
            return self._typed_constant(term)
        arguments = tuple(map(self._typed, term.arguments))
        if term.functor == "as":
            return arguments[0]
        primitive = _primitive(self._unknown(term).choices)
        functor = "cat" if (term.functor, primitive) == ("+", "symbol") else term.functor
        return core.Call(functor, arguments, primitive, term.at)

    def _typed_constant(self, constant: core.Constant) -> core.Constant:
        primitive = _first(self._unknown(constant).choices)
        if primitive in INTEGER_RANGES and constant.value not in INTEGER_RANGES[primitive]:
            raise constant.at.error(f"{constant.value} does not fit the type {primitive}")
        value = float(constant.value) if primitive == "float" else constant.value
        return core.Constant(value, primitive, constant.at)
