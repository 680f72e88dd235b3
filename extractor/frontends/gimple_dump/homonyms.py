"""Assigns SSA names to variables where several variables of a function share a name.

A dump prints version 5 of any `i` as `i_5`, and inlining makes such homonyms common. The typing
rules tell apart those of different types. Among those of one type, SSA names are shared out in
order, so that each variable gets at least one: GCC lists only the variables that are in use.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from .dump_syntax import Declaration, Operand, Place, Statement
from .dump_types import Type, Types
from .typing_rules import alike_operands, possible_kinds, signature

Candidates = Sequence[tuple[Declaration, Type | None]]
Test = Callable[[Type], bool]


@dataclass(frozen=True)
class Evidence:
    """Holds what is known without the SSA names that are still open."""

    types: Types
    type_of: Callable[[Operand, Place | None], Type | None]
    expected_types: Callable[[Statement], Iterable[tuple[Operand, Type]]]


def assign_homonyms(
    open_names: Mapping[Operand, Candidates], statements: Sequence[Statement], evidence: Evidence
) -> dict[Operand, Declaration]:
    related = [s for s in statements if any(o in open_names for o in _all_operands(s))]
    allowed = {name: {of for _, of in found if of} for name, found in open_names.items()}
    if any(len(types) > 1 for types in allowed.values()):
        _narrow(allowed, related, evidence)

    assigned: dict[Operand, Declaration] = {}
    for names, webs in _webs_by_name(open_names, related):
        candidates = open_names[names[0]]
        shares = _share_out(webs, candidates, allowed)
        in_use = set(shares.values())
        if any(found.storage == "local" and found not in in_use for found, _ in candidates):
            shares = _share_out([[name] for name in names], candidates, allowed)
        assigned |= shares
    return assigned


def _all_operands(statement: Statement) -> Iterator[Operand]:
    pending = statement.results + statement.inputs
    if statement.callee:
        pending.append(statement.callee)
    while pending:
        operand = pending.pop()
        pending += operand.parts
        yield operand


def _narrow(
    allowed: dict[Operand, set[Type]], statements: Sequence[Statement], evidence: Evidence
) -> None:
    def keep(name: Operand, test: Test) -> bool:
        types = allowed.get(name, ())
        if len(types) < 2:
            return False
        kept = set(filter(test, types))
        # Evidence that rules out every candidate is wrong, as after a cast of a function pointer.
        if not kept or len(kept) == len(types):
            return False
        allowed[name] = kept
        return True

    def known_types(operand: Operand, place: Place | None) -> set[Type]:
        if operand in allowed:
            return allowed[operand]
        found = _reference_type(operand, place, allowed, evidence)
        return {found} if found else set()

    for statement in statements:
        for name, test in _direct_tests(statement, evidence):
            keep(name, test)
    changed = True
    while changed:
        changed = False
        for statement in statements:
            for name, test in _relative_tests(statement, known_types):
                changed |= keep(name, test)


def _reference_type(
    operand: Operand, place: Place | None, allowed: Mapping[Operand, set[Type]], evidence: Evidence
) -> Type | None:
    """Gives an operand's type, following `p->x` through an open `p` once its type is settled."""
    if operand in allowed:
        return next(iter(allowed[operand])) if len(allowed[operand]) == 1 else None
    if operand.type_text or not operand.parts:
        return evidence.type_of(operand, place)
    whole = _reference_type(operand.parts[0], place, allowed, evidence)
    return evidence.types.of_reference(operand, whole)


def _direct_tests(statement: Statement, evidence: Evidence) -> Iterator[tuple[Operand, Test]]:
    for operand, kinds in possible_kinds(statement):
        yield operand, _of_kind(kinds)
    for operand, expected in evidence.expected_types(statement):
        yield operand, _compatible({expected})
    if statement.callee:
        yield statement.callee, lambda of: of.element is not None and of.element.kind == "function"
    for operand in _all_operands(statement):
        if operand.kind in ("mem_ref", "target_mem_ref"):
            yield operand.parts[0], _of_kind(("pointer",))
        elif operand.kind == "array_ref":
            yield operand.parts[1], _of_kind(("integer", "enum", "boolean"))
        elif operand.kind == "component_ref" and operand.parts[0].text.startswith("*"):
            yield operand.parts[0].parts[0], _points_to_member(operand.name, evidence.types)


def _relative_tests(
    statement: Statement, known_types: Callable[[Operand, Place | None], set[Type]]
) -> Iterator[tuple[Operand, Test]]:
    alike = alike_operands(statement)
    for operand in alike:
        if types := known_types(operand, statement.place):
            test = _compatible(types)
            yield from ((other, test) for other in alike if other is not operand)
    if statement.code in ("nop_expr", "convert_expr"):
        ends = (statement.results[0], statement.inputs[0])
        for one, other in (ends, ends[::-1]):
            if len(types := known_types(one, statement.place)) == 1:
                yield other, _convertible(next(iter(types)))


def _of_kind(kinds: Sequence[str]) -> Test:
    return lambda of: of.kind in kinds


def _compatible(types: set[Type]) -> Test:
    signatures = set(map(signature, types))
    return lambda of: signature(of) in signatures


def _convertible(other: Type) -> Test:
    """Tests a conversion: GCC removes one that does nothing, and has other codes for floats."""
    return lambda of: (
        signature(of) != signature(other) and (of.kind == "float") == (other.kind == "float")
    )


def _points_to_member(name: str, types: Types) -> Test:
    return lambda of: bool(of.element and name in dict(types.members(of.element)))


def _webs_by_name(
    open_names: Iterable[Operand], statements: Sequence[Statement]
) -> Iterator[tuple[list[Operand], list[list[Operand]]]]:
    """Groups the versions of a name that are computed from each other, in order of version."""
    web_of = {name: [name] for name in open_names}
    for statement in statements:
        alike = [operand for operand in alike_operands(statement) if operand in web_of]
        for operand in alike[1:]:
            first, second = web_of[alike[0]], web_of[operand]
            if alike[0] in statement.results and operand.name == alike[0].name:
                small, large = sorted((first, second), key=len)
                if first is not second:
                    large += small
                    web_of.update(dict.fromkeys(small, large))
    by_name = defaultdict(list)
    for name in sorted(web_of, key=lambda name: name.number):
        by_name[name.name].append(name)
    for names in by_name.values():
        yield names, list({id(web_of[name]): web_of[name] for name in names}.values())


def _share_out(
    webs: list[list[Operand]], candidates: Candidates, allowed: Mapping[Operand, set[Type]]
) -> dict[Operand, Declaration]:
    by_type: dict[Type | None, list[Declaration]] = defaultdict(list)
    for declaration, of in sorted(candidates, key=lambda candidate: candidate[0].uid):
        by_type[of].append(declaration)
    # A parameter is listed whether or not it is in use, so only locals need a share.
    unserved = {of: sum(d.storage == "local" for d in found) for of, found in by_type.items()}

    def options(web: list[Operand]) -> list[Type | None]:
        shared = set.intersection(*(allowed[name] for name in web))
        return [of for of in by_type if of in shared] or list(by_type)

    type_of_web = {}
    for index in sorted(range(len(webs)), key=lambda index: len(options(webs[index]))):
        chosen = type_of_web[index] = max(options(webs[index]), key=unserved.__getitem__)
        unserved[chosen] -= 1

    shares: dict[Operand, Declaration] = {}
    for of, declarations in by_type.items():
        own = [web for index, web in enumerate(webs) if type_of_web[index] is of]
        if unserved[of] >= 0:
            declarations = [d for d in declarations if d.storage == "local"]
        for index, web in enumerate(own):
            shares |= dict.fromkeys(web, declarations[index * len(declarations) // len(own)])
    return shares
