"""Tells which function of a new version is which of the old, through renames and moves."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..facts.function_naming import name_parts

LEAST_SCORE = 0.6
_TEXT_SHARE = 0.8
_SAME_NAME = 0.25
_LIKE_NAME = 0.1
_SAME_FILE = 0.02
# Many unrelated functions have nearly the same features.
_FEATURES_ALONE_POWER = 20
_CANDIDATES = 8
_CELLS_AT_ONCE = 4_000_000

Pair = tuple[int, int]


class Function(NamedTuple):
    file: str
    """Both versions have this name for the file, wherever their folders are."""
    name: str
    text: str | None

    @property
    def bare_name(self) -> str:
        """Gives the name without parameters, which may change without a rename."""
        parts = name_parts(self.name)
        return f"{parts.scope}::{parts.short}"

    @property
    def words(self) -> tuple[str, ...]:
        """Gives the tokens, with a mark in place of the function's own name."""
        own = name_parts(self.name).short
        return tuple("\0" if word == own else word for word in (self.text or "").split())


class Matching:
    """Pairs the functions by their positions in `old` and `new`. The rest came or went."""

    def __init__(self, old: Sequence[Function], new: Sequence[Function]) -> None:
        self._old, self._new = old, new
        self.pairs: list[Pair] = []
        self.removed = dict.fromkeys(range(len(old)))
        self.added = dict.fromkeys(range(len(new)))

    def pair_namesakes(self) -> None:
        """A lambda is named by its number, so a new one before it must not take its place."""
        self._pair_equal(lambda f: (f.file, f.name, f.text))
        self._pair_equal(lambda f: name_parts(f.name).is_lambda and (f.file, f.bare_name, f.text))
        self._pair_equal(lambda f: (f.file, f.name))

    def pair_moved(self) -> None:
        self._pair_equal(lambda f: (f.name, f.text) if f.text else None)

    def pair_alike(self, old_features: Any, new_features: Any) -> None:
        """Pairs the likeliest first. The features are sparse matrices, with a row a function."""
        removed, added = np.array([*self.removed]), np.array([*self.added])
        old_values, new_values = (abs(each).log1p() for each in (old_features, new_features))
        old_terms, new_terms = self._weighted_terms()
        candidates = {*self._with_one_name(), *_nearest(old_terms, new_terms, removed, added)}
        bare_old = np.array([k for k in removed if self._old[k].text is None], np.int64)
        bare_new = np.array([k for k in added if self._new[k].text is None], np.int64)
        candidates |= {*_nearest(old_values, new_values, bare_old, bare_new)}
        if not candidates:
            return
        olds, news = np.array(ordered := sorted(candidates)).T
        in_text = old_terms[olds].multiply(new_terms[news]).sum(axis=1)
        first, second = old_values[olds], new_values[news]
        sizes = (first + second).sum(axis=1)
        in_features = 1 - np.divide(
            abs(first - second).sum(axis=1), sizes, out=np.ones(len(sizes)), where=sizes > 0
        )
        scores = np.array(list(map(self._score, ordered, in_text, in_features)))
        for place in np.argsort(-scores, kind="stable"):
            old, new = ordered[place]
            if scores[place] >= LEAST_SCORE and old in self.removed and new in self.added:
                self._pair(old, new)

    def _score(self, pair: Pair, in_text: float, in_features: float) -> float:
        old, new = self._old[pair[0]], self._new[pair[1]]
        score = in_features**_FEATURES_ALONE_POWER * LEAST_SCORE
        if old.text and new.text:
            score = _TEXT_SHARE * in_text + (1 - _TEXT_SHARE) * in_features**2
        elif old.bare_name == new.bare_name:
            score = in_features**2 * LEAST_SCORE
        if old.bare_name == new.bare_name:  # In one file, only its parameters have changed.
            is_certain = old.file == new.file and not name_parts(old.name).is_lambda
            score += LEAST_SCORE if is_certain else _SAME_NAME
        likeness = SequenceMatcher(None, old.name, new.name).quick_ratio()
        return score + _LIKE_NAME * likeness**2 + (_SAME_FILE if old.file == new.file else 0)

    def _weighted_terms(self) -> tuple[Any, Any]:
        """Counts tokens and pairs of them. What most functions have counts little."""
        from scipy import sparse
        from sklearn.feature_extraction.text import TfidfVectorizer

        def terms(function: Function) -> list[str]:
            words = function.words
            return ["", *words, *map(" ".join, pairwise(words))]

        weigher = TfidfVectorizer(analyzer=terms, sublinear_tf=True)
        weights = sparse.csr_array(weigher.fit_transform([*self._old, *self._new]))
        return weights[: len(self._old)], weights[len(self._old) :]

    def _with_one_name(self) -> Iterator[Pair]:
        by_name = defaultdict(list)
        for old in self.removed:
            by_name[self._old[old].bare_name].append(old)
        for new in self.added:
            yield from ((old, new) for old in by_name[self._new[new].bare_name][:_CANDIDATES])

    def _pair_equal(self, mark_of: Callable[[Function], Hashable]) -> None:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for old in self.removed:
            waiting[mark_of(self._old[old])].append(old)
        for new in list(self.added):
            if (mark := mark_of(self._new[new])) and waiting[mark]:
                self._pair(waiting[mark].popleft(), new)

    def _pair(self, old: int, new: int) -> None:
        self.pairs.append((old, new))
        del self.removed[old], self.added[new]


def _nearest(
    old: Any, new: Any, removed: NDArray[np.int64], added: NDArray[np.int64]
) -> Iterator[Pair]:
    """Gives each added function the removed ones whose rows have the least angle to its own."""
    from sklearn.preprocessing import normalize

    if not (len(removed) and len(added)):
        return
    gone, step = normalize(old[removed]).T, max(1, _CELLS_AT_ONCE // len(removed))
    for start in range(0, len(added), step):
        some = added[start : start + step]
        cosines = (normalize(new[some]) @ gone).toarray()
        best = np.argsort(-cosines, axis=1, kind="stable")[:, :_CANDIDATES]
        for row, places in zip(some.tolist(), removed[best].tolist(), strict=True):
            yield from ((place, row) for place in places)
