"""Stores a model: the training programs' vectors, and what each configuration gained on them.

It holds no fitted learner, so it needs no pickle and suits any version of scikit-learn.
"""

import io
import json
import zipfile
import zlib
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featlog.datalog import write_file
from featlog.extractor import FeatlogError

from .feature_recipe import Recipe
from .objectives import SIZES, UNITS, Configuration, check_objective

FORMAT_VERSION = 2
SHIPPED = Path(__file__).with_name("models")
SHIPPED_NAME = "shipped"

_SHIPPED_FOR_SIZE = {"flags": "size", "functions": "functions", "passes": "passes-size"}
_SHIPPED_FOR_SPEED = {"flags": "speed", "source": "source", "passes": "passes"}
_PROCESSORS = ("arm", "riscv")
_RECORD = "featlog_model"
# Version 1 has absolute paths, no copies of the rules and no revisions.
_READABLE_VERSIONS = (1, 2)


@dataclass(frozen=True)
class Model:
    objective: str
    space: str
    compiler: str
    target: str
    programs: tuple[str, ...]
    families: tuple[str, ...]
    default_builds: tuple[str, ...]
    configurations: tuple[Configuration, ...]
    recipe: Recipe
    features: NDArray[np.float64]
    gains: NDArray[np.float64]
    """A gain is the log of default over value. It is -inf for a failure and NaN if not tried."""
    machine_flags: tuple[str, ...] = ()
    """Where they are known, these flags chose the target's instruction set."""
    uses_features: bool = True
    """If not, the model gives every program the list that did best on average."""

    def __post_init__(self) -> None:
        count = len(self.programs)
        if (
            self.objective not in UNITS
            or not (count and self.configurations)
            or not count == len(self.families) == len(self.default_builds)
            or self.features.shape != (count, len(self.recipe.columns))
            or self.gains.shape != (count, len(self.configurations))
            or np.isposinf(self.gains).any()
        ):
            raise ValueError("its parts don't fit together")

    def save(self, path: Path) -> None:
        record = asdict(replace(self, recipe=self.recipe.as_stored_in(path)))
        arrays = {name: record.pop(name).astype(np.float32) for name in ("features", "gains")}
        text = json.dumps({"format_version": FORMAT_VERSION, **record})
        arrays[_RECORD] = np.frombuffer(text.encode(), np.uint8)
        content = io.BytesIO()
        np.savez_compressed(content, **arrays)
        write_file(path, content.getvalue())


def is_shipped(objective: str, space: str) -> bool:
    return space in (_SHIPPED_FOR_SIZE if objective in SIZES else _SHIPPED_FOR_SPEED)


def shipped_path(objective: str, space: str = "flags", target: str = "") -> Path:
    if not is_shipped(check_objective(objective, space), space):
        raise FeatlogError(f"no model is shipped for {objective} in the space `{space}`")
    names = _SHIPPED_FOR_SIZE if objective in SIZES else _SHIPPED_FOR_SPEED
    name = "time" if (objective, space) == ("time", "flags") else names[space]
    own = (SHIPPED / f"{name}-{each}.npz" for each in _PROCESSORS if target.startswith(each))
    return next(filter(Path.is_file, own), SHIPPED / f"{name}.npz")


def resolved(path: Path | None, objective: str | None, space: str, target: str) -> Path:
    """The name `shipped` stands for the model that comes with featlog."""
    if path and (str(path) != SHIPPED_NAME or path.is_file()):
        return path
    if objective is None:
        raise FeatlogError("there is a shipped model for each objective; pick one with --objective")
    return shipped_path(objective, space, target)


def model_for(objective: str, path: Path | None, space: str = "flags", target: str = "") -> Model:
    """Time and instructions can stand in for each other, and so can the two sizes."""
    model = load_model(resolved(path, objective, space, target))
    if model.space != space:
        raise FeatlogError(f"{path} is a model for the space `{model.space}`, not for `{space}`")
    if (model.objective in SIZES) != (objective in SIZES):
        raise FeatlogError(f"{path} is a model for {model.objective}, not for {objective}")
    return model


def is_model(path: Path) -> bool:
    return path.suffix.lower() == ".npz" or zipfile.is_zipfile(path)


def load_model(path: Path) -> Model:
    try:
        with np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as stored:
            record = json.loads(stored[_RECORD].tobytes())
            if (version := record.pop("format_version")) not in _READABLE_VERSIONS:
                raise FeatlogError(
                    f"{path}: the format version is {version!r}, "
                    f"and this featlog reads up to {_READABLE_VERSIONS[-1]}"
                )
            arrays = {name: stored[name].astype(np.float64) for name in ("features", "gains")}
        fields = _tupled(record)
        return Model(**fields | arrays | {"recipe": Recipe(**fields["recipe"]).as_read_from(path)})
    except OSError as error:
        raise FeatlogError(f"can't read the model {path}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise FeatlogError(
            f"{path} is damaged, or is not a model; `featlog train` makes one"
        ) from None


def _tupled(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _tupled(each) for name, each in value.items()}
    return tuple(map(_tupled, value)) if isinstance(value, list) else value
