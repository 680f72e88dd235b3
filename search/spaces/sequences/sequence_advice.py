"""Turns a model of sequences into advice for one program."""

from collections.abc import Callable, Hashable
from copy import copy
from functools import cached_property

from featlog.learner import Floats, Learner, Portfolio, Recommender, WordEffects

from ...objectives import Configuration
from ...stored_model import Model
from .alphabets import SequenceSpace
from .guided_sequences import GuidedSequences
from .sequence_steps import Steps

_PORTFOLIO = 30


class SequenceAdvice:
    """The model's sequences must be in the space. Without a vector, its programs count alike."""

    def __init__(self, model: Model, space: SequenceSpace, vector: Floats | None) -> None:
        self._model, self._space = model, space
        learner: Learner = Portfolio() if vector is None else Recommender()
        learner.fit(model.features, model.gains, model.families)
        features = model.features[:1] if vector is None else vector[None]
        (chosen,) = learner.recommend(features, min(_PORTFOLIO, len(model.configurations)))
        self.portfolio = [model.configurations[each] for each in chosen]
        # The others keep a say, since results may show that the features misled.
        self._weights = (learner.weights(features)[0] + 1 / len(model.programs)) / 2

    def search(
        self, identify: Callable[[Configuration], Hashable] = tuple, seed: int = 0
    ) -> GuidedSequences:
        effects = copy(self._effects)
        return GuidedSequences(self._space, self.portfolio, effects, identify, seed, self._steps)

    @cached_property
    def _steps(self) -> Steps:
        return Steps(self._space, self._model.configurations, self._model.gains, self._weights)

    @cached_property
    def _effects(self) -> WordEffects:
        counts = self._space.counts(self._model.configurations)
        return WordEffects(counts, self._model.gains, self._weights)
