"""Tries one more choice on all functions in each compile, and each keeps what helps it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from featlog.extractor.project import Unit

from ...objectives import Configuration
from ...workload import Workload
from ..flags.gcc_settings import setting_name
from .function_plan import WHOLE_FILE, as_words
from .plan_builder import APART, Compiled, PlanBuilder

Plan = dict[str, Configuration]
Orders = Callable[[Unit, Compiled], Mapping[str, Sequence[Configuration]]]

# From this round on, every third changes what is inlined, which no single function decides.
_FIRST_SHARED_ROUND = 8
_SHARED_EVERY = 3


class Stacking:
    """The first build gives the sizes to beat. The last is the real one, with all the winners."""

    def __init__(
        self,
        workload: Workload,
        builder: PlanBuilder,
        flags: Configuration,
        orders: Orders,
        for_files: Sequence[Configuration],
        budget: int,
    ) -> None:
        self._builder, self._flags, self._left = builder, flags, budget
        self._files = {
            workload.file_name(unit): _File(unit, orders, for_files) for unit in workload.units
        }

    def best(self) -> Configuration:
        return as_words(self._flags, {name: file.plan for name, file in self._files.items()})

    def ask(self) -> Configuration | None:
        self._left -= 1
        if self._left > 0:
            trials = {name: file.ask() for name, file in self._files.items()}
            if not all(file.is_done for file in self._files.values()):
                return as_words((*self._flags, APART), trials)
            self._left = 0
        return self.best() if self._left == 0 else None

    def tell(self, configuration: Configuration, gain: float) -> None:
        if self._left <= 0:
            return
        flags, files = (*self._flags, APART), self._files.values()
        results = [self._builder.result(file.unit, flags, file.trial) for file in files]
        # If all files compile and yet it fails, the output is wrong, and any may be to blame.
        is_wrong = gain == -float("inf") and all(results)
        for file, result in zip(files, results, strict=True):
            file.tell(None if is_wrong else result)


class _File:
    def __init__(self, unit: Unit, orders: Orders, for_files: Sequence[Configuration]) -> None:
        self.unit, self._orders = unit, orders
        self.plan: Plan = {}
        self.trial: Plan = {}
        self.is_done = False
        self._for_files = list(for_files)
        self._reference: Compiled | None = None
        self._sizes: dict[str, int] = {}
        self._queues: dict[str, Iterator[Configuration]] = {}
        self._idle: dict[str, set[str]] = defaultdict(set)
        self._groups: dict[str, set[str]] = {}
        """Maps each function whose choices are on trial to the functions whose sizes decide."""
        self._unflipped: list[str] = []
        self._round = 0

    def ask(self) -> Plan:
        if self._reference is None:
            self.is_done = self._round > 0
            return self.trial
        self.trial, self._groups = dict(self.plan), {}
        turn, rest = divmod(self._round - _FIRST_SHARED_ROUND, _SHARED_EVERY)
        is_shared = turn >= 0 and rest == 0
        if not (is_shared and turn % 2 and self._try_whole_file()):
            if is_shared:
                self._try_inlining()
            self._try_choices()
        if not self._groups and not self._try_whole_file():
            self._try_inlining()
        self.is_done = not self._groups
        return self.trial

    def tell(self, result: Compiled | None) -> None:
        self._round += 1
        if result is None:
            return
        if self._reference is None:
            self._reference, self._sizes = result, dict(result.sizes)
            self._queues = {k: iter(x) for k, x in self._orders(self.unit, result).items()}
            called = set[str]().union(*(each.callees for each in result.functions.values()))
            self._unflipped = sorted(called.intersection(result.functions))
        for name, group in self._groups.items():
            change = sum(result.sizes.get(x, 0) - self._sizes.get(x, 0) for x in group)
            if name == WHOLE_FILE:
                change += result.total - sum(result.sizes.values())
                change -= self._reference.total - sum(self._reference.sizes.values())
            if change < 0:
                self.plan[name] = self.trial[name]
                self._sizes |= {each: result.sizes.get(each, 0) for each in group}
                self._reference = result if name == WHOLE_FILE else self._reference
            elif change == 0:
                self._idle[name].update(self.trial[name])

    def _propose(self, name: str, choices: Configuration, group: Iterable[str]) -> None:
        replaced = set(map(_setting, choices))
        kept = (each for each in self.plan.get(name, ()) if _setting(each) not in replaced)
        self.trial[name], self._groups[name] = (*kept, *choices), set(group)

    def _try_choices(self) -> None:
        busy = set[str]().union(*self._groups.values())
        for name, queue in self._queues.items():
            known = {*self.plan.get(name, ()), *self._idle[name]}
            fresh = (tuple(x for x in bundle if x not in known) for bundle in queue)
            if (
                self._sizes.get(name)
                and name not in busy
                and (new := next(filter(None, fresh), ()))
            ):
                self._propose(name, new, [name])

    def _try_whole_file(self) -> bool:
        assert self._reference
        if is_any := bool(self._for_files):
            self._propose(WHOLE_FILE, self._for_files.pop(0), self._reference.functions)
        return is_any

    def _try_inlining(self) -> None:
        busy: set[str] = set()
        for name in list(self._unflipped):
            if busy.isdisjoint(group := self._inlined_into(name)):
                self._unflipped.remove(name)
                self._propose(name, ("inline" if self._sizes.get(name) else "noinline",), group)
                busy |= group

    def _inlined_into(self, name: str) -> set[str]:
        assert self._reference
        found, through = {name}, [name]
        for callee in through:  # It grows.
            for caller, function in self._reference.functions.items():
                if callee in function.callees and caller not in found:
                    found.add(caller)
                    if not self._sizes.get(caller):
                        through.append(caller)
        return found


def _setting(choice: str) -> str:
    return choice if choice.startswith("skip=") else setting_name(choice.removeprefix("no"))
