"""Tries the choices that matter most one by one, around any other strategy."""

import math
from collections.abc import Generator, Sequence

from featlog.extractor import FeatlogError
from featlog.extractor.toolchain import Compiler

from ...objectives import COLLECT_SECTIONS, LINK_TIME, PROFILE, TIME_NOISE, Configuration
from ...strategies import Strategy
from ...workload import Wishes, Workload
from .gcc_settings import accepted, setting_name, wished

_FOR_LINKED_SIZE = [
    ("-Wl,-z,pack-relative-relocs",),
    ("-fno-plt",),
    ("-Wl,-O2", "-Wl,--as-needed", "-Wl,--hash-style=gnu"),
    ("-flto-partition=one",),
    ("-fipa-pta",),
    ("-fuse-ld=gold", "-Wl,--icf=safe"),
]
# A program at a fixed address is smaller, and easier to attack.
_UNSAFE_FOR_LINKED_SIZE = [("-fno-pie", "-no-pie"), ("-fmerge-all-constants",)]


def switches_for(
    workload: Workload, objective: str, compiler: Compiler, unsafe: bool
) -> tuple[list[Configuration], list[Configuration]]:
    wishes = workload.wishes
    plain: list[Configuration] = []
    others: list[Configuration] = [(word,) for word in wishes.added]
    if objective == "linked-size":
        plain = [(LINK_TIME,), COLLECT_SECTIONS]
        others += [*_FOR_LINKED_SIZE, *_UNSAFE_FOR_LINKED_SIZE] if unsafe else _FOR_LINKED_SIZE
    elif objective == "time":
        plain = [(LINK_TIME,)] if workload.build else [(LINK_TIME,), (PROFILE,)]
    if wishes.march:
        if not accepted(compiler, [march := f"-march={wishes.march}"]):
            raise FeatlogError(f"{compiler.path} does not take {march}")
        (plain if objective == "time" else others).append((march,))
    own = {setting_name(flag) for unit in workload.units for flag in (*unit.flags, *wishes.fixed)}

    def allowed(switches: list[Configuration]) -> list[Configuration]:
        return [
            words
            for words in switches
            if not any(wishes.forbids(word) or _stem(word) in own for word in words)
        ]

    return allowed(plain), allowed(others)


def _stem(word: str) -> str:
    return word if word.startswith("-Wl,") else setting_name(word)


class Switched:
    """Tries the plain switches, the strategy's first choice, and each switch turned.

    The strategy's other choices then get the switches that won.
    """

    def __init__(
        self,
        inner: Strategy,
        default: Configuration,
        plain: Sequence[Configuration],
        others: Sequence[Configuration],
        is_timed: bool,
        wishes: Wishes,
    ) -> None:
        self._inner, self._default, self._plain, self._wishes = inner, default, plain, wishes
        # The plain ones hardly ever make a program larger, but each can make it slower.
        self._turned = [*others, *plain] if is_timed else others
        self._margin = TIME_NOISE / 2 if is_timed else 0
        self._on = list(plain)
        self._tries = self._walk()
        self._gain: float | None = None

    def ask(self) -> Configuration | None:
        try:
            return self._tries.send(self._gain)  # type: ignore[arg-type]
        except StopIteration:
            return None

    def tell(self, configuration: Configuration, gain: float) -> None:
        self._gain = gain

    def _with(self, flags: Configuration, switches: Sequence[Configuration]) -> Configuration:
        words = [word for each in switches for word in each]
        taken = set(map(_stem, words))
        return (*(flag for flag in wished(flags, self._wishes) if _stem(flag) not in taken), *words)

    def _walk(self) -> Generator[Configuration, float, None]:
        best, theirs = self._default, 0.0
        if self._plain and (theirs := (yield self._with(best, self._on))) == -math.inf:
            self._on, theirs = [], 0.0
            self._turned = list(dict.fromkeys([*self._plain, *self._turned]))
        reached = theirs
        if flags := self._inner.ask():
            gain = yield self._with(flags, self._on)
            self._inner.tell(flags, gain - theirs)
            best, reached = (flags, gain) if gain > reached else (best, reached)
        for switch in self._turned:
            rest = [x for x in self._on if x != switch]
            turned = rest if switch in self._on else [*rest, switch]
            if (gain := (yield self._with(best, turned))) > reached + self._margin:
                self._on, theirs, reached = turned, theirs + gain - reached, gain
        while flags := self._inner.ask():
            self._inner.tell(flags, (yield self._with(flags, self._on)) - theirs)
