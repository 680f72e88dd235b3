"""Searches sequences with a portfolio from similar programs, and variations of the best try."""

from collections.abc import Callable, Hashable, Iterator, Sequence

import numpy as np

from featlog.learner import WordEffects

from ...objectives import Configuration
from .alphabets import SequenceSpace
from .sequence_steps import Steps

# The first tries all come from the portfolio. Then every other one does, and at last none.
_OPENING = 3
_ALTERNATING = 16
# Where there are steps, they have all tries from the second to this one, and then every other.
_STEPPING = 10
_PARENT_ODDS = (0.7, 0.2, 0.1)
_VARIATIONS = 16
_LONGEST_PIECE = 4
_NEW_WORD_ODDS = 0.2
_CROSSING_ODDS = 0.25
_MOST_ROUNDS = 64


class GuidedSequences:
    """A variation has pieces of the portfolio's sequences put in, or words taken out.

    Of several, the one that `effects` likes best is tried. `identify` gives equal values for
    sequences that are known to make the same program, and those cost no evaluation.
    """

    def __init__(
        self,
        space: SequenceSpace,
        portfolio: Sequence[Configuration],
        effects: WordEffects,
        identify: Callable[[Configuration], Hashable] = tuple,
        seed: int = 0,
        steps: Steps | None = None,
    ) -> None:
        self._space, self._effects, self._identify = space, effects, identify
        self._donors = [each for each in portfolio if each]
        self._portfolio = iter(self._donors)
        self._chance = np.random.default_rng(seed)
        self._seen = {identify(())}
        self._tries: list[tuple[float, Configuration]] = []
        self._boldness = 0
        self._steps = steps

    def ask(self) -> Configuration | None:
        return next((c for c in self._candidates() if self._identify(c) not in self._seen), None)

    def tell(self, configuration: Configuration, gain: float) -> None:
        self._seen.add(self._identify(configuration))
        # A result that was had before shows that the edits did nothing, so the next make more.
        is_known = any(gain == earlier > -np.inf for earlier, _ in self._tries)
        self._boldness = min(self._boldness + 1, self._space.length // 4) if is_known else 0
        # The later of equals comes first, so that the search drifts across plateaus.
        self._tries = sorted([(gain, configuration), *self._tries], key=lambda each: -each[0])
        self._effects.tell(self._space.counts([configuration])[0], gain)

    def _candidates(self) -> Iterator[Configuration]:
        count = len(self._tries)
        if self._steps and count and (count < _STEPPING or count % 2 == 0):
            yield from self._steps.promising(self._tries)
        if count < _OPENING or (count < _ALTERNATING and (count % 2 or self._tries[0][0] <= 0)):
            # Not `yield from`, which would end the portfolio along with this generator.
            while sequence := next(self._portfolio, None):
                yield sequence
        for failed_rounds in range(_MOST_ROUNDS):
            parent, boldness = self._parent(), self._boldness + failed_rounds // 4
            variations = [self._varied(parent, boldness) for _ in range(_VARIATIONS)]
            guesses = self._effects.guess(self._space.counts(variations), self._chance)
            yield from (variations[each] for each in np.argsort(-guesses, kind="stable"))

    def _parent(self) -> Configuration:
        rank = self._chance.choice(len(_PARENT_ODDS), p=_PARENT_ODDS)
        return self._tries[min(rank, len(self._tries) - 1)][1] if self._tries else ()

    def _varied(self, parent: Configuration, further_edits: int) -> Configuration:
        chance, words = self._chance, list(parent)
        if self._donors and chance.random() < _CROSSING_ODDS:
            donor, cut = self._donor(), chance.random()
            front, back = (parent, donor) if chance.integers(2) else (donor, parent)
            words = [*front[: round(cut * len(front))], *back[round(cut * len(back)) :]]
        for _ in range(chance.geometric(0.6) + further_edits):
            start = int(chance.integers(len(words) + 1))
            piece, removed = self._piece(), int(chance.integers(2))
            words[start : start + removed] = piece if chance.random() < 0.8 else ()
        while len(words) > self._space.length:
            del words[chance.integers(len(words))]
        return tuple(words)

    def _piece(self) -> Configuration:
        chance = self._chance
        if not self._donors or chance.random() < _NEW_WORD_ODDS:
            return (self._space.words[chance.integers(len(self._space.words))],)
        donor = self._donor()
        start = int(chance.integers(len(donor)))
        return donor[start : start + int(chance.integers(1, _LONGEST_PIECE + 1))]

    def _donor(self) -> Configuration:
        # The front of the portfolio is its best part.
        return self._donors[int(len(self._donors) * self._chance.random() ** 2)]
