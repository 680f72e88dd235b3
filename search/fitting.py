"""Fits a model once. That and loading scikit-learn would be most of the time of `predict`."""

import hashlib
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from featlog import learner
from featlog.datalog.system import private_folder, replacing
from featlog.extractor.facts.store import tools_folder
from featlog.extractor.frontends.base import code_digest
from featlog.learner.blend import Blend

from .model import Model

_MOST_KEPT = 8


def fitted(model: Model) -> Blend:
    state = hashlib.sha256(code_digest(Path(learner.__file__).parent).encode())
    for part in (model.features, model.gains, np.array(model.families)):
        state.update(f"{part.shape}".encode() + part.tobytes())
    path = tools_folder() / f"fit-{state.hexdigest()[:24]}.npz"
    with (
        suppress(OSError, ValueError, EOFError, zipfile.BadZipFile),
        path.open("rb") as file,
        np.load(file, allow_pickle=False) as stored,
    ):
        return Blend(dict(stored))
    blend = learner.Recommender().fit(model.features, model.gains, model.families).blend_
    with suppress(OSError):
        private_folder(path.parent)
        older = sorted(path.parent.glob("fit-*.npz"), key=lambda each: -each.stat().st_mtime)
        for each in older[_MOST_KEPT - 1 :]:
            each.unlink()
        with replacing(path) as written:
            np.savez(written, **blend.arrays)  # type: ignore[arg-type]
    return blend
