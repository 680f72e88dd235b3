from . import distributions as distributions, gain_shares as gain_shares, landscape as landscape
from .array_types import Floats as Floats, Integers as Integers, known as known
from .base_learner import Learner as Learner
from .baselines import NearestNeighbour as NearestNeighbour, Portfolio as Portfolio
from .blend import Blend as Blend, proper as proper
from .distributions import ABSENT as ABSENT, Distribution as Distribution
from .embedding import (
    Projection as Projection,
    fit_projection as fit_projection,
    weighted as weighted,
)
from .feature_selection import one_hot as one_hot, select_features as select_features
from .gain_shares import Estimate as Estimate
from .recommender import Recommender as Recommender
from .redundancy import spanning_subset as spanning_subset
from .surrogate import Surrogate as Surrogate
from .word_effects import WordEffects as WordEffects
