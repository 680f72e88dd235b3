"""Orders configurations so that each adds the most to the best of those before it."""

import numpy as np

from .array_types import Floats, Integers

# Updating the sums in place leaves rounding errors; below this part of a whole, they are nothing.
_NOISE = 1e-9


def greedy_cover(benefits: Floats, weights: Floats, preference: Floats, count: int) -> Integers:
    """Picks `count` columns of `benefits` (programs x configurations, none below 0), in order.

    Each raises the weighted sum of the programs' best benefits the most. `preference` settles
    ties, and so orders the rest once nothing is left to gain.
    """
    worth = weights @ benefits
    noise = _NOISE * np.abs(worth).max()
    reached = np.zeros(len(benefits))
    left = np.argsort(-preference, kind="stable")
    chosen: list[int] = []
    while (best := worth[left].max()) > noise:
        place = np.argmax(worth[left] >= best - noise)
        chosen.append(left[place])
        left = np.delete(left, place)
        if len(chosen) == count:
            break
        # Only the programs that this choice improves change what the others are worth.
        rows = np.flatnonzero((benefits[:, chosen[-1]] > reached) & (weights != 0))
        before, after = reached[rows], benefits[rows, chosen[-1]]
        taken = benefits[rows]
        np.clip(taken, before[:, None], after[:, None], out=taken)
        worth -= weights[rows] @ taken - weights[rows] @ before
        reached[rows] = after
    return np.array([*chosen, *left[: count - len(chosen)]], dtype=np.int64)
