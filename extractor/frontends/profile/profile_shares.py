"""Adds up what one `.gcda` file has counted of each of the user's functions."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ...facts.unit_result import FunctionKey
from ...project.path_names import printable
from .count_transfer import Counts
from .function_pairing import Pair
from .inlined_copies import Host, Sharing
from .profiled_bodies import CALL
from .run_counts import Run

_IMPOSSIBLE = "its counters contradict each other; if it has threads, use -fprofile-update=atomic"
_UNCOUNTED = "the training build has no counters in it"
_HOMONYM = "the training build does not tell it from another function of its name"
_CLONE = "the stage has made it from another function, which the training build counts whole"


class Share(NamedTuple):
    counts: Counts
    reason: str = ""


def shares_of(pairs: Iterable[Pair], sharing: Sharing) -> dict[FunctionKey, Share]:
    """Gives each function's share of the counts. A function that did not run has none."""
    shares: dict[FunctionKey, Share] = {}
    for key, share in _parts(pairs, sharing):
        if earlier := shares.get(key):
            share = Share(earlier.counts + share.counts, earlier.reason or share.reason)
        shares[key] = share
    return shares


def _parts(pairs: Iterable[Pair], sharing: Sharing) -> Iterator[tuple[FunctionKey, Share]]:
    build, functions = sharing.build, sharing.functions

    def lost(symbols: Iterable[str], reason: str) -> Iterator[tuple[FunctionKey, Share]]:
        for symbol in symbols:
            yield from ((key, Share(Counts(), reason)) for key in functions.keys_of(symbol))

    called: dict[str, bool] = {}
    for counted, own in pairs:
        symbol = printable(own.name.lstrip("*"))
        if not any(counted.counters or ()) or not (body := build.body_of(symbol)):
            continue
        if len(own.arcs) == 1:  # A thunk has only the arc from ENTRY.
            continue
        closure, run = sharing.closure(symbol), Run(body, own.arc_counts(counted.counters or ()))
        for mark, spots in body.spots.items():
            if mark.kind == CALL and any(run.blocks[block] for block, _ in spots):
                called[mark.detail] = called.get(mark.detail, False) or body.is_optimised
        if not run.is_possible:
            yield from lost(closure, _IMPOSSIBLE)
        elif any(map(functions.keys_of, closure)):
            yield from lost((each for each in closure if not sharing.key_of(each)), _HOMONYM)
            if not _only_forwards(symbol, run, sharing):
                for key, counts in Host(symbol, run, sharing).totals().items():
                    is_whole = len(counts.blocks) == len(functions.bodies[key].marks)
                    if any(counts.blocks.values()) or not is_whole:
                        yield key, Share(counts)
    for symbol in _uncounted(sharing, called):
        yield from lost(sharing.closure(symbol), _UNCOUNTED)
    if not sharing.stage.is_local:
        trained = {key for symbol in build.defined for key in functions.keys_of(symbol)}
        yield from (
            (key, Share(Counts(), _CLONE)) for key in functions.clones if key not in trained
        )


def _uncounted(sharing: Sharing, called: Mapping[str, bool]) -> Iterator[str]:
    """Finds the bodies without counters: `extern inline` ones, and those an attribute exempts.

    `called` says of each callee whether its caller is optimised, and so may yet inline such a body.
    """
    build, functions = sharing.build, sharing.functions
    counted = {printable(each.name.lstrip("*")) for each in build.notes.present}
    names = set(map(functions.name_of, counted))
    for symbol, words in build.defined.items():
        if (name := functions.name_of(symbol)) in names:
            continue
        is_exported = "public" in words and not words & {"external", "comdat"}
        may_have_run = called.get(name) if "external" in words else name in called
        if is_exported or may_have_run:
            yield symbol


def _only_forwards(symbol: str, run: Run, sharing: Sharing) -> bool:
    """Tells whether a variant of a constructor only calls a shared body, as it may with -Os."""
    key = sharing.key_of(symbol)
    if key is None or any(
        mark.detail == key.function for mark in sharing.functions.bodies[key].spots
    ):
        return False
    calls_own = any(mark.kind == CALL and mark.detail == key.function for mark in run.body.spots)
    return calls_own and not sharing.build.recursive_calls(symbol)
