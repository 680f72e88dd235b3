"""Compares two run times in interleaved pairs, which cancels the machine's slow drift."""

import math
import statistics
from collections.abc import Callable
from typing import NamedTuple

CONFIDENCE = 0.95


class Comparison(NamedTuple):
    baseline: float
    ratio: float
    low: float
    high: float


def compare(default: Callable[[], float], candidate: Callable[[], float], pairs: int) -> Comparison:
    times = []
    for number in range(pairs):
        # Going first has its own effect, so the two take turns.
        first, second = (default(), candidate()) if number % 2 else (candidate(), default())
        times.append((first, second) if number % 2 else (second, first))
    ratios = sorted(after / before for before, after in times)
    outside = _outside_interval(pairs)
    baseline = statistics.median(before for before, _ in times)
    return Comparison(baseline, statistics.median(ratios), ratios[outside], ratios[-1 - outside])


def _outside_interval(count: int) -> int:
    """Counts the values at each end that lie outside the median's interval."""
    outside = 0
    while sum(math.comb(count, n) for n in range(outside + 2)) <= 2**count * (1 - CONFIDENCE) / 2:
        outside += 1
    return outside
