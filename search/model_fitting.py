"""Fits a model once and caches the result, so that `predict` need not load scikit-learn."""

import hashlib
import io
from pathlib import Path

import numpy as np

from featlog import learner
from featlog.extractor import code_digest, tools_store
from featlog.learner import Blend

from .stored_model import Model


def fitted(model: Model) -> Blend:
    state = hashlib.sha256(code_digest(Path(learner.__file__).parent).encode())
    features = model.features if model.uses_features else np.zeros_like(model.features)
    for part in (features, model.gains, np.array(model.families)):
        state.update(f"{part.shape}".encode() + part.tobytes())
    store, key = tools_store(), state.hexdigest()
    if stored := store.read(key):
        return Blend(dict(np.load(io.BytesIO(stored), allow_pickle=False)))
    blend = learner.Recommender().fit(features, model.gains, model.families).blend_
    np.savez(written := io.BytesIO(), **blend.arrays)  # type: ignore[arg-type]
    store.offer(key, written.getvalue())
    return blend
