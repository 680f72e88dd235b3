"""Sums up a program's trials as numbers to predict: what each word of a configuration gains."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from featlog.extractor import FeatlogError

from .trials import Trial


def of_objective(trials: Sequence[Trial], objective: str | None) -> list[Trial]:
    objectives = sorted({trial.objective for trial in trials})
    if not objectives:
        raise FeatlogError("the trial log is empty")
    if objective not in objectives and (objective or len(objectives) > 1):
        raise FeatlogError(f"the trials measure {', '.join(objectives)}; pick one with --objective")
    return [trial for trial in trials if objective in (None, trial.objective)]


def effects(trials: Iterable[Trial]) -> Mapping[str, NDArray[np.float64]]:
    """Gives for each program, its mean gain, and how far the trials with each word are from that.

    Programs need not have tried the same configurations. Failed trials don't count.
    """
    gains: dict[str, list[float]] = defaultdict(list)
    gains_with: dict[str, dict[tuple[str, str], list[float]]] = defaultdict(dict)
    for trial in trials:
        if (gain := trial.gain) is not None:
            gains[trial.program].append(gain)
            for word in set(trial.configuration):
                gains_with[trial.program].setdefault((trial.space, word), []).append(gain)
    words = sorted({word for found in gains_with.values() for word in found})
    result = {}
    for program, own in gains.items():
        mean = np.mean(own)
        means = [np.mean(gains_with[program].get(word, mean)) for word in words]
        result[program] = np.array([mean, *(np.array(means) - mean)])
    return result
