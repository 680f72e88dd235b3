"""Finds the copies of the user's functions in one function of the training build, and counts each.

An inlined copy starts at a marker that names it. The instances of a template have the same places,
so a statement belongs to the nearest such marker that dominates it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from ...facts.unit_result import FunctionKey
from ...toolchain.compiler import Stage
from .count_transfer import Copy, Counts, transferred
from .gcov_files import ENTRY
from .profiled_bodies import ASSIGN, CALL, INLINED, Body, Mark, Spot
from .run_counts import Run
from .stage_functions import StageFunctions
from .training_build import TrainingBuild


class Sharing:
    """Holds what the functions of a unit have in common, at the stage and in the training build."""

    def __init__(self, functions: StageFunctions, build: TrainingBuild, stage: Stage) -> None:
        self.functions, self.build, self.stage = functions, build, stage
        self.holders: dict[Mark, list[FunctionKey]] = defaultdict(list)
        for key, body in functions.bodies.items():
            for mark in body.spots:
                self.holders[mark].append(key)
        calls = build.inlined_calls.values()
        self.inlined_places = {call.place for listed in calls for call in listed}

    def key_of(self, symbol: str) -> FunctionKey | None:
        keys = self.functions.keys_of(symbol)
        return min(keys) if len(keys) == 1 and min(keys) in self.functions.bodies else None

    def closure(self, symbol: str) -> list[str]:
        return [symbol, *self.build.contents[symbol]]

    def home_of(self, mark: Mark, key: FunctionKey) -> tuple[str, int, int] | None:
        """Gives the start of the function that a statement of `key` was written in, if known."""
        places = self.functions.places
        if self.stage.name == "source":  # Nothing is inlined there.
            return places[key] if mark.file else None
        starts = (places[each] for each in self.holders[mark])
        return max((x for x in starts if x[0] == mark.file and x[1] <= mark.line), default=None)


class Host:
    def __init__(self, symbol: str, run: Run, sharing: Sharing) -> None:
        self._symbol, self._run, self._sharing = symbol, run, sharing
        self._functions, self._build = sharing.functions, sharing.build
        self._places = sharing.functions.places
        self._own = sharing.key_of(symbol)
        self._expected: Counter[FunctionKey] = Counter()
        self._symbols: dict[FunctionKey, list[str]] = defaultdict(list)
        for each in sharing.closure(symbol):
            if key := sharing.key_of(each):
                self._symbols[key].append(each)
                self._expected[key] += self._build.contents[symbol][each]
        self._markers: dict[FunctionKey, list[Spot]] = defaultdict(list)
        for mark, spots in run.body.spots.items():
            if mark.kind == INLINED and (key := sharing.key_of(mark.detail) or self._at(mark)):
                self._markers[key] += spots
        self._totals: dict[FunctionKey, Counts] = {}

    def totals(self) -> dict[FunctionKey, Counts]:
        """Counts each function, callers first, since they say how often an unmarked copy ran."""

        def size(key: FunctionKey) -> int:
            return self._build.contents[self._symbols[key][0]].total()

        for key in sorted(self._symbols, key=size, reverse=True):
            body = self._functions.bodies[key]
            parts = [
                self._counts(key, copy) if copy else Counts()
                for copy in self._copies(key)
                if copy is None or copy.entries != 0
            ]
            idle = Counts(dict.fromkeys(body.marks, 0), dict.fromkeys(body.edges, 0))
            self._totals[key] = sum(parts, idle)
        return self._totals

    def _counts(self, key: FunctionKey, copy: Copy) -> Counts:
        """Counts a copy. Where recursion has become a loop, a call no longer passes the entry."""
        body, stage = self._functions.bodies[key], self._sharing.stage
        loops_in_run = self._run.body.is_optimised and self._loops_for_calls(key, self._run.body)
        if stage.name == "source" or not self._loops_for_calls(key, body):
            return transferred(body, copy._replace(entries=None) if loops_in_run else copy, stage)
        if not loops_in_run:
            return Counts({} if copy.entries is None else {ENTRY: copy.entries})
        counts = transferred(body, copy, stage)
        counts.blocks.pop(ENTRY, None)
        return counts

    def _loops_for_calls(self, key: FunctionKey, body: Body) -> bool:
        """Tells whether a body has a loop, and fewer recursive calls than the function's source."""
        symbol = self._symbols[key][0]
        if not (written := self._build.recursive_calls(symbol)):
            return False
        names = set(map(self._functions.name_of, self._build.cycle_of(symbol)))
        kept = [x for x in body.spots if x.kind == CALL and x.detail in names]
        return len(kept) < len(written) and any(map(body.heads_loop, body.marks))

    def _at(self, marker: Mark) -> FunctionKey | None:
        """Finds a marker's function by place, since GCC prints no symbol where none is needed."""
        keys = [key for key in self._symbols if self._places[key] == marker.place]
        return keys[0] if len(keys) == 1 else None

    def _copies(self, key: FunctionKey) -> Iterator[Copy | None]:
        """Gives a function's copies. None stands for some that ran an unknown number of times."""
        run, markers, expected = self._run, self._markers[key], self._expected[key]
        family = [each for each in self._symbols if self._places[each] == self._places[key]]
        if len(markers) > expected:  # An optimiser has duplicated part of a copy.
            markers = []
        regions = self._regions(key, family)

        def copy(start: Spot | None, entries: int | None, spots: dict[Mark, list[Spot]]) -> Copy:
            matches = dict(self._matches(key, spots, is_own=key == self._own and not start))
            if self._has_become_loop(key, spots):
                entries = None if entries else 0
            return Copy(run, entries, matches, self._may_interrupt, start)

        if key == self._own:
            yield copy(None, run.entries, regions[None])
        for start in markers:
            yield copy(start, run.blocks[start[0]], regions[start])
        if len(markers) < expected:  # They were dead, or an optimiser has removed their blocks.
            calls = self._inlined_calls_of(key)
            rest = -1 if calls is None else calls - sum(run.blocks[block] for block, _ in markers)
            is_alone = expected == 1 and family == [key] and key != self._own
            yield copy(None, rest, regions[None] if is_alone else {}) if rest >= 0 else None

    def _regions(
        self, key: FunctionKey, family: list[FunctionKey]
    ) -> dict[Spot | None, dict[Mark, list[Spot]]]:
        """Groups the markers, and the function's possible statements, by their copy's start."""
        body, contents = self._run.body, self._build.contents
        regions: dict[Spot | None, dict[Mark, list[Spot]]] = defaultdict(lambda: defaultdict(list))
        symbols = {symbol for each in family for symbol in self._symbols[each]}
        if any(not symbols.isdisjoint(contents[each]) for each in symbols):
            return regions  # One is inside another, and no marker says where that ends.
        starts: dict[int, list[Spot]] = defaultdict(list)
        for spot in sorted(spot for each in family for spot in self._markers[each]):
            starts[spot[0]].append(spot)
        at_entry: dict[int, Spot | None] = {}

        def start_of(spot: Spot) -> Spot | None:
            if earlier := [each for each in starts.get(spot[0], ()) if each < spot]:
                return earlier[-1]
            passed, found = [], None
            for block in body.above(spot[0]) if starts else ():
                if block != spot[0] and block in starts:
                    found = starts[block][-1]
                    break
                passed.append(block)
                if block in at_entry:
                    found = at_entry[block]
                    break
            at_entry.update(dict.fromkeys(passed, found))
            return found

        marks = list(self._functions.bodies[key].spots)
        if self._sharing.stage.name != "source":
            marks += (mark for mark in body.spots if mark.kind == INLINED)
        for mark in marks:
            for spot in body.spots.get(mark, ()):
                regions[start_of(spot)][mark].append(spot)
        return regions

    def _matches(
        self, key: FunctionKey, region: dict[Mark, list[Spot]], is_own: bool
    ) -> Iterator[tuple[Spot, Spot]]:
        """Pairs statements. Those of one macro go in order, if none has come or gone."""
        spots, sharing = self._functions.bodies[key].spots, self._sharing
        alike: dict[tuple[str, int, int] | None, bool] = {self._places[key]: True}
        for mark, theirs in region.items():
            if len(theirs) != len(spots.get(mark, ())):
                continue
            if mark.kind == ASSIGN and mark.place in sharing.inlined_places:
                continue  # GCC gives that place to its own copies of arguments and results.
            if (home := sharing.home_of(mark, key)) not in alike:
                alike[home] = self._is_inlined_alike(key, home, region, is_own)
            if alike[home]:
                yield from zip(spots[mark], theirs, strict=True)

    def _is_inlined_alike(
        self,
        key: FunctionKey,
        home: tuple[str, int, int] | None,
        region: dict[Mark, list[Spot]],
        is_own: bool,
    ) -> bool:
        """Tells whether a region has the code from `home` through the same calls as the stage."""
        sharing, symbol = self._sharing, self._symbols[key][0]

        def is_home(each: str) -> bool:
            found = sharing.key_of(each)
            return (self._places[found] if found else None) == home

        spots = self._functions.bodies[key].spots
        for call in self._build.inlined_calls[symbol]:
            is_kept = Mark(*call.place, CALL, self._functions.name_of(call.callee)) in spots
            if is_kept and any(map(is_home, sharing.closure(call.callee))):
                return False
        if home is None or is_own:
            return is_own
        inside = sum(n for each, n in self._build.contents[symbol].items() if is_home(each))
        markers = (x for mark, x in region.items() if mark.kind == INLINED and mark.place == home)
        return inside == sum(map(len, markers))

    def _has_become_loop(self, key: FunctionKey, region: dict[Mark, list[Spot]]) -> bool:
        """Tells whether a recursive call has become a jump, which does not count as an entry."""
        name, spots = key.function, self._functions.bodies[key].spots
        own = (mark for mark in spots if mark.kind == CALL and mark.detail == name)
        is_optimised = self._run.body.is_optimised
        return is_optimised and any(len(region.get(x, ())) != len(spots[x]) for x in own)

    def _inlined_calls_of(self, key: FunctionKey) -> int | None:
        """Counts how often the calls ran that were replaced by a function's body."""
        total = 0
        for symbol in self._sharing.closure(self._symbol):
            calls = Counter(
                Mark(*call.place, CALL, key.function)
                for call in self._build.inlined_calls[symbol]
                if call.callee in self._symbols[key]
            )
            if not calls:
                continue
            caller = self._sharing.key_of(symbol)
            if caller not in self._totals or len(self._symbols[caller]) > 1:
                return None
            if not any(self._totals[caller].blocks.values()) and self._is_complete(caller):
                continue
            for mark, times in calls.items():
                spots = self._functions.bodies[caller].spots.get(mark, [])
                counts = [self._totals[caller].of_statement(spot) for spot in spots]
                if len(spots) != times or None in counts:
                    return None
                total += sum(filter(None, counts))
        return total

    def _is_complete(self, key: FunctionKey) -> bool:
        return len(self._totals[key].blocks) == len(self._functions.bodies[key].marks)

    def _may_interrupt(self, call: Mark) -> bool:
        if not self._run.interrupted:
            return False
        names, places = self._interrupters
        return names is None or not call.detail or call.detail in names or call.place in places

    @cached_property
    def _interrupters(self) -> tuple[set[str] | None, set[tuple[str, int, int]]]:
        """Gives the inlined functions (None for any) and places of calls that did not return."""
        sharing, interrupted = self._sharing, self._run.interrupted
        places = {mark.place for mark in interrupted}
        homes = [self._symbols.keys() & sharing.holders.get(mark, ()) for mark in interrupted]
        if not all(homes):
            return None, places
        symbols = {symbol for keys in homes for key in keys for symbol in self._symbols[key]}
        inlined = self._build.contents[self._symbol]
        leading = (each for each in inlined if not symbols.isdisjoint(sharing.closure(each)))
        return {self._functions.name_of(each) for each in leading}, places
