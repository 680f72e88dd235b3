"""Warns of rules that are valid, but seldom what their author meant."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache

from .. import core
from ..rule_errors import Source
from ..syntax import tree
from .checked_program import CheckedProgram
from .impossible_constants import impossible_constants
from .single_uses import allows, written_atoms


def mistakes_in_clauses(program: CheckedProgram) -> list[str]:
    own = [key for key, relation in program.relations.items() if not relation.in_library]
    clauses = [clause for key in own for clause in program.clauses[key]]
    clauses += _added_to_library(program)
    written = (clause for clause in clauses if not clause.head.at.source.in_library)
    has_library = len(own) < len(program.relations)
    constants = impossible_constants(program, clauses) if has_library else []
    return [*constants, *_cross_products(program, written)]


def empty_features(program: CheckedProgram, files: Collection[Source]) -> Iterator[str]:
    """Finds the features of some files that have neither rules nor facts."""
    findings, broken = program.names.findings, set[str]()
    if findings and findings.errors:  # A rule with an error gives no clause.
        rules = (rule for rule, _ in program.names.rules if isinstance(rule, tree.Rule))
        broken = findings.mentioned | {head.name for rule in rules for head in rule.heads}
    for key, relation in program.relations.items():
        if relation.home not in files or "feature" not in relation.annotations:
            continue
        name = program.names.files.written(relation.name)
        if not (relation.is_input or program.clauses[key] or broken & {name, name.split(".")[-1]}):
            yield relation.location.describe(
                "warning",
                f"the feature `{name}` has no rules",
                "write a rule for it, or give its values as facts with `.input`",
            )


def _added_to_library(program: CheckedProgram) -> list[core.Clause]:
    """Gives the user's rules for extensible relations, without reading one that has none."""
    heads = {
        head.name
        for rule, _ in program.names.rules
        if isinstance(rule, tree.Rule) and not rule.at.source.in_library
        for head in rule.heads
    }
    return [
        clause
        for key, relation in program.relations.items()
        if relation.in_library and "extensible" in relation.annotations and key in heads
        for clause in program.clauses[key]
        if not clause.head.at.source.in_library
    ]


def _cross_products(program: CheckedProgram, clauses: Iterable[core.Clause]) -> list[str]:
    """Finds the bodies whose atoms fall into groups that nothing ties together."""
    is_small = _smallness(program)
    warnings = {}
    for clause in clauses:
        for first, second in _unrelated(clause.body, (), is_small):
            if not allows("cross-product", clause.rule):
                one, other = (program.relations[atom.relation].name for atom in (first, second))
                warnings[second.at] = second.at.describe(
                    "warning",
                    f"`{other}` shares no variable with `{one}`, so each tuple of one is paired "
                    "with every tuple of the other",
                    "join them, or put `// allow: cross-product` above the rule",
                )
    return list(warnings.values())


def _unrelated(
    body: Sequence[core.Step], outside: Collection[str], is_small: Callable[[str], bool]
) -> Iterator[tuple[core.Atom, core.Atom]]:
    # A computed value ties nothing by itself. Where it is used, it stands for its sources.
    sources: dict[str, set[str]] = {}
    groups: list[set[str]] = [set(outside)]
    atoms: list[tuple[core.Atom, set[str]]] = []
    for step in body:
        used = core.names_in(core.operands(step))
        names = used.union(*(sources.get(name, ()) for name in used))
        if isinstance(step, core.Assignment | core.Range | core.Aggregate):
            sources[step.result.name] = names
        if isinstance(step, core.Aggregate):
            yield from _unrelated(step.body, used, is_small)
        if not isinstance(step, core.Assignment | core.Range):
            joined = names.union(*(group for group in groups if group & names))
            groups = [*(group for group in groups if not group & names), joined]
        if isinstance(step, core.Atom) and any(map(core.written_name, names)):
            atoms.append((step, names))
    atoms.sort(key=lambda pair: pair[0].at.offset)
    members = [own for group in groups if (own := [x for x, names in atoms if names & group])]
    if len(members) > 1:
        large = (next((x for x in own if not is_small(x.relation)), None) for own in members)
        firsts = sorted(filter(None, large), key=lambda atom: atom.at.offset)
        yield from ((firsts[0], other) for other in firsts[1:])


def _smallness(program: CheckedProgram) -> Callable[[str], bool]:
    """Gives a test for the relations that do not grow with the facts: tables and totals."""
    opened: set[str] = set()

    @cache
    def is_small(key: str) -> bool:
        if key in opened or "single" in program.relations[key].annotations:
            return True
        opened.add(key)
        return key not in program.inputs and all(
            is_small(step.relation)
            for clause in program.clauses[key]
            for step in clause.body
            if isinstance(step, core.Atom)
        )

    return is_small


def unused_helpers(
    program: CheckedProgram, used: Iterable[str] = (), whole: Collection[Source] = ()
) -> list[str]:
    """Finds the user's relations that no feature, output or documented relation depends on.

    A file without a feature or an output is there to be included or queried, so it is passed over
    unless it is among `whole`. `used` has the relations that a command asks for.
    """
    own = {key: each for key, each in program.relations.items() if not each.in_library}
    if not own:
        return []
    results = {key for key, directive, _ in program.directives if directive.kind != "input"}
    results |= {key for key, each in own.items() if "feature" in each.annotations}
    examined = {*whole, *(own[key].location.source for key in results & own.keys())}
    options = (x for each in own.values() for x in each.annotations.values())
    named = {value for each in options for value in each.values() if isinstance(value, str)}
    named |= program.names.findings.mentioned if program.names.findings else set()
    components = program.names.components.values()
    named |= set(_read_in(x for x in components if x.name not in program.names.instantiated))
    written = program.names.files.written
    reached = {*used, *results}
    reached |= {key for key, each in program.relations.items() if "extensible" in each.annotations}
    reached |= {
        key
        for key, each in own.items()
        if each.doc
        or each.annotations
        or not named.isdisjoint([name := written(each.name), name.rpartition(".")[2]])
        or each.location.source not in examined
    }
    pending = [key for key in reached if key in own or key in program.clauses]
    for key in pending:  # It grows.
        pending += [x for x in program.dependencies[key] if x in own and x not in reached]
        reached.update(program.dependencies[key])
    instances = defaultdict(list)
    for key, each in own.items():
        instances[each.location].append(key)
    return [
        at.describe(
            "warning",
            f"nothing uses `{written(own[keys[0]].name)}`",
            "remove it, mark it `@[feature]`, or offer it to others with a `///` comment",
        )
        for at, keys in instances.items()
        if reached.isdisjoint(keys)
    ]


def _read_in(items: Iterable[tree.Item]) -> Iterator[str]:
    for item in items:
        if isinstance(item, tree.Rule):
            yield from (atom.name for atom in written_atoms(item.body))
        elif isinstance(item, tree.Component):
            yield from _read_in(item.items)
