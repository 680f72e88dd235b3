"""Carries counts from the training build's blocks over to those of the stage.

The two compilations have different blocks. A statement that both have gives its block's count, and
the others follow from the rule that what enters a block leaves it. Nothing is guessed: a count that
does not follow stays unknown.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from .bodies import ENTRY, Body, Mark

Counts = dict[int | tuple[int, int], int]


class _Seen(NamedTuple):
    """One occurrence of a mark in the training build."""

    runs: int
    holds: int | None
    """How often a condition did."""


def transferred(
    stage: Mapping[str, Body], files: Mapping[str, str], measured: Mapping[str, Body]
) -> Iterator[tuple[str, Counts]]:
    """Each function's counts. `files` has the file of each, and all go by linkage name.

    Code that the training build inlined counts for the function that has it at the stage: the
    caller if the stage has inlined it too, and otherwise its own function.
    """
    seen = {name: _occurrences(body) for name, body in measured.items()}
    own = {name: _blocks_by_mark(body) for name, body in stage.items()}
    strays: dict[Mark, list[str]] = defaultdict(list)
    for name, marks in seen.items():
        for mark in marks.keys() - own.get(name, {}).keys():
            strays[mark].append(name)
    holders = Counter(mark for name in own for mark in own[name] if mark.file == files[name])
    for name, body in stage.items():
        hosts = {
            mark: strays[mark] if holders[mark] == 1 and mark.file == files[name] else []
            for mark in own[name]
        }
        is_lent = any(each.runs for m in hosts for host in hosts[m] for each in seen[host][m])
        is_shared = any(
            each.runs for m in own[name] if holders[m] > 1 for x in strays[m] for each in seen[x][m]
        )
        entries = measured[name].counts.get(ENTRY, 0) if name in measured else 0
        if is_shared and name not in measured:  # It is one of a template's, and may have run.
            continue
        if not (entries or is_lent):
            yield name, dict.fromkeys([*body.marks, *body.edges], 0)
            continue
        found = {
            mark: _matched(mark, blocks, seen.get(name, {}), [seen[x] for x in hosts[mark]])
            for mark, blocks in own[name].items()
        }
        yield name, _solved(body, own[name], found, None if is_lent else entries)


def _blocks_by_mark(body: Body) -> dict[Mark, list[int]]:
    """Optimisation changes how many assignments have one place, so those count once in a block."""
    blocks: dict[Mark, list[int]] = defaultdict(list)
    for block, marks in body.marks.items():
        for mark in marks:
            if mark.kind != "assign" or blocks[mark][-1:] != [block]:
                blocks[mark].append(block)
    return dict(blocks)


def _occurrences(body: Body) -> dict[Mark, list[_Seen]]:
    def seen(mark: Mark, block: int) -> _Seen:
        target = body.targets.get((block, True)) if mark.kind == "condition" else None
        return _Seen(body.counts[block], None if target is None else body.counts[block, target])

    return {m: [seen(m, block) for block in blocks] for m, blocks in _blocks_by_mark(body).items()}


def _matched(
    mark: Mark,
    blocks: Sequence[int],
    at_home: Mapping[Mark, Sequence[_Seen]],
    in_hosts: Iterable[Mapping[Mark, Sequence[_Seen]]],
) -> list[_Seen]:
    """For each of the blocks, or for none. Those of one macro, and of each copy, go in order."""
    own, copies = at_home.get(mark, ()), [each for host in in_hosts for each in host[mark]]
    if len(own) not in (0, len(blocks)) or len(copies) % len(blocks) or not (own or copies):
        return []
    alike = ([*own, *copies][k :: len(blocks)] for k in range(len(blocks)))
    return [
        _Seen(
            sum(x.runs for x in same),
            None if same[0].holds is None else sum(x.holds or 0 for x in same),
        )
        for same in alike
    ]


def _solved(
    body: Body,
    blocks: Mapping[Mark, Sequence[int]],
    found: Mapping[Mark, Sequence[_Seen]],
    entries: int | None,
) -> Counts:
    """The surest evidence goes first, and nothing later changes a count."""
    flow = _Flow(body)
    seen = {
        (mark, block): each
        for mark in found
        for block, each in zip(blocks[mark], found[mark], strict=False)
    }

    def anchor(are_assignments: bool, are_single: bool) -> None:
        given: dict[Hashable, int] = {}
        for block, marks in body.marks.items():
            counts = [
                seen[mark, block].runs
                for mark in marks
                if (mark, block) in seen
                and (mark.kind == "assign") == are_assignments
                and (len(blocks[mark]) == 1) == are_single
            ]
            if counts:  # A call in the block may not have returned.
                given |= {("in", block): counts[0], ("out", block): counts[-1]}
        flow.learn(given)

    if entries is not None:
        flow.know({("in", ENTRY): entries})
    anchor(are_assignments=False, are_single=True)
    anchor(are_assignments=True, are_single=True)
    anchor(are_assignments=False, are_single=False)
    for (_, block), each in seen.items():
        if each.holds is not None and flow.values.get(("out", block)) == each.runs:
            flow.learn({(block, body.targets.get((block, True))): each.holds})
    anchor(are_assignments=True, are_single=False)
    counts: Counts = {b: flow.values["in", b] for b in body.marks if ("in", b) in flow.values}
    return counts | {edge: flow.values[edge] for edge in body.edges if edge in flow.values}


class _Flow:
    """Sums of counts, each of which gives a term once all the others are known."""

    def __init__(self, body: Body) -> None:
        self.values: dict[Hashable, int] = {}
        self._fresh: list[Hashable] = []
        sides: dict[Hashable, list[Hashable]] = defaultdict(list)
        for edge in body.edges:
            sides["out", edge[0]].append(edge)
            sides["in", edge[1]].append(edge)
        self._sums = list(sides.items())
        self._sums += [(("in", block), [("out", block)]) for block in body.marks]
        self._unknowns = [len(terms) + 1 for _, terms in self._sums]
        self._uses = defaultdict(list)
        for number, (total, terms) in enumerate(self._sums):
            for each in (total, *terms):
                self._uses[each].append(number)

    def know(self, given: Mapping[Hashable, int]) -> None:
        for name in (name for name in given if name not in self.values):
            self.values[name] = max(given[name], 0)
            self._fresh.append(name)

    def learn(self, given: Mapping[Hashable, int]) -> None:
        """Also draws the conclusions, the nearest first."""
        self.know(given)
        for name in self._fresh:  # It grows.
            for number in self._uses[name]:
                self._unknowns[number] -= 1
                total, terms = self._sums[number]
                if name == total and not self.values[name]:
                    self.know(dict.fromkeys(terms, 0))
                if self._unknowns[number] == 1:
                    known = sum(self.values.get(term, 0) for term in terms)
                    self.know({total: known})
                    self.know(dict.fromkeys(terms, self.values[total] - known))
        self._fresh = []
