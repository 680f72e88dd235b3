"""Groups relations into strata, and rejects negation and aggregation in a cycle."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence

from .. import core
from ..rule_schema import Relation

Dependencies = Mapping[str, Sequence[str]]


def dependencies_of(clauses: Sequence[core.Clause]) -> list[str]:
    return list(dict.fromkeys(a.relation for clause in clauses for a in core.atoms_in(clause.body)))


def stratify(
    relations: Mapping[str, Relation],
    clauses: Mapping[str, Sequence[core.Clause]],
    dependencies: Dependencies,
) -> list[core.Stratum]:
    """Groups relations into strata, each after those that it reads."""
    strata = []
    for members in _strong_components(dependencies):
        own = tuple(clause for key in members for clause in clauses[key])
        is_recursive = len(members) > 1 or members[0] in dependencies[members[0]]
        for clause in own if is_recursive else ():
            recurses = any(atom.relation in members for atom in core.atoms_in(clause.body))
            for call in core.functors_in(clause) if recurses else ():
                if call.functor == "autoinc":
                    raise call.at.error(
                        "a recursive rule can't count with `autoinc`: it would not end"
                    )
            for atom, use in _non_monotonic_uses(clause):
                if atom.relation in members:
                    cycle = _path(atom.relation, clause.head.relation, dependencies)
                    names = [relations[key].name for key in (clause.head.relation, *cycle)]
                    raise atom.at.error(
                        f"{use} in a cycle: {' -> '.join(names)}",
                        f"`{names[1]}` must be complete before this rule runs, "
                        f"so it cannot depend on `{names[0]}`",
                    )
        strata.append(core.Stratum(members, own, is_recursive))
    return strata


def _non_monotonic_uses(clause: core.Clause) -> Iterator[tuple[core.Atom, str]]:
    for step in clause.body:
        if not isinstance(step, core.Atom):
            use = "negation" if isinstance(step, core.Negation) else "aggregation"
            yield from ((atom, use) for atom in core.atoms_in([step]))


def _path(start: str, goal: str, dependencies: Dependencies) -> list[str]:
    paths = {start: [start]}
    queue = deque([start])
    while goal not in paths:
        key = queue.popleft()
        for successor in dependencies[key]:
            if successor not in paths:
                paths[successor] = [*paths[key], successor]
                queue.append(successor)
    return paths[goal]


def _strong_components(graph: Dependencies) -> Iterator[tuple[str, ...]]:
    """Runs Tarjan's algorithm. Importing networkx would cost more than loading the rules."""
    position: dict[str, int] = {}  # on the stack
    low: dict[str, int] = {}
    stack: list[str] = []
    work: list[tuple[str | None, Iterator[str]]] = [(None, iter(graph))]
    while work:
        node, successors = work[-1]
        fresh = next((successor for successor in successors if successor not in low), None)
        if fresh is not None:
            position[fresh] = low[fresh] = len(stack)
            stack.append(fresh)
            work.append((fresh, iter(graph[fresh])))
            continue
        work.pop()
        if node is not None:
            low[node] = min(low[other] for other in (node, *graph[node]) if other in position)
            if low[node] == position[node]:
                members = tuple(stack[position[node] :])
                del stack[position[node] :]
                for member in members:
                    del position[member]
                yield members
