"""POJ-104 (Mou et al. 2016) without its duplicates, and its splits."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

SEED = 104
TRAIN, VALIDATION, TEST = range(3)
CLASS_PARTS = (range(1, 65), range(65, 81), range(81, 105))
"""The classes that retrieval learns on, chooses on and is scored on, as in CodeXGLUE."""


class Programs(NamedTuple):
    texts: list[bytes]
    classes: np.ndarray
    parts: np.ndarray
    """Each class is split 3:1:1."""
    ranks: np.ndarray
    """A seeded order within each class, in which every five programs hold all the parts."""
    file_count: int


def load(folder: Path) -> Programs:
    """`folder` holds CLASS/N.cpp. Programs that differ only in white space are duplicates."""
    files = sorted(folder.glob("*/*.cpp"), key=lambda path: (int(path.parent.name), path.name))
    if not files:
        raise SystemExit(f"{folder} holds no CLASS/N.cpp")
    distinct: dict[bytes, tuple[bytes, int]] = {}
    for path in files:
        text = path.read_bytes()
        distinct.setdefault(b"".join(text.split()), (text, int(path.parent.name)))
    texts, labels = zip(*distinct.values(), strict=True)
    classes, ranks = np.array(labels), np.zeros(len(labels), int)
    generator = np.random.default_rng(SEED)
    for label in np.unique(classes):
        ranks[classes == label] = generator.permutation(np.sum(classes == label))
    parts = np.array([TRAIN, TRAIN, TRAIN, VALIDATION, TEST])[ranks % 5]
    return Programs(list(texts), classes, parts, ranks, len(files))
