"""The feature vectors of programs, and what it takes to compute the same ones for others."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from featlog.extractor.errors import FeatlogError, Problem, UnbuiltFunction
from featlog.extractor.features.assembly import choose_level, make_table
from featlog.extractor.features.catalog import (
    Catalog,
    Feature,
    features_by_column,
    load_catalog,
    set_names,
    set_path,
)
from featlog.extractor.features.values import Evaluator
from featlog.extractor.gimple.compiler import Compiler
from featlog.extractor.project import PathNames, Program, Project
from featlog.extractor.project.names import a_few, real_path
from featlog.extractor.sources import Progress, Sources

from .workload import Workload

DEFAULT_SETS = ("milepost", "semantic")
SEQUENCE_SETS = ("loops",)


@dataclass(frozen=True)
class Recipe:
    """Which features a model has."""

    sets: tuple[str, ...]
    rule_files: dict[str, str]
    """The user's own, each with a digest of its bytes."""
    columns: tuple[str, ...]
    origins: tuple[str, ...]
    """The set or the file that each column comes from."""
    digest: str
    """Of the rules behind the columns."""


@dataclass
class Extraction:
    """Computes one vector for each program. What went wrong is kept for the caller to tell."""

    compiler: Compiler
    jobs: int | None = None
    progress: Progress | None = None
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def sources(self, workloads: Sequence[Workload]) -> Sources:
        programs = (Program(w.name, w.units[0].source.parent, w.units) for w in workloads)
        project = Project(tuple(programs), (), (), PathNames(Path.cwd()))
        return Sources(project, cc=self.compiler.path, jobs=self.jobs, progress=self.progress)

    def fresh(
        self, workloads: Sequence[Workload], sets: Sequence[str], rule_files: Sequence[Path]
    ) -> tuple[Recipe, NDArray[np.float64]]:
        """All the features of these sets and files. A program without any has a row of NaN."""
        sets = list(dict.fromkeys(sets or (() if rule_files else DEFAULT_SETS)))
        catalog = load_catalog(sets, rule_files)
        columns, matrix = self._matrix(workloads, catalog, catalog.features)
        features = features_by_column(catalog)
        recipe = Recipe(
            tuple(sets),
            {str(real_path(path)): _digest(path) for path in rule_files},
            tuple(columns),
            tuple(_origin(features[column]) for column in columns),
            _rules_digest(catalog, catalog.features),
        )
        return recipe, matrix

    def like(
        self, workloads: Sequence[Workload], recipe: Recipe, more: Sequence[str] = ()
    ) -> NDArray[np.float64]:
        """The recipe's columns, and then `more` of the `milepost` set."""
        for path, digest in recipe.rule_files.items():
            if _digest(Path(path)) != digest:
                raise FeatlogError(f"{path} has changed since the model was trained; train again")
        sets = [*recipe.sets, *(["milepost"] if more else [])]
        catalog = load_catalog(sets, list(recipe.rule_files))
        features = features_by_column(catalog)
        if missing := [column for column in recipe.columns if column not in features]:
            raise FeatlogError(f"the model's rules no longer give {a_few(missing)}; train again")
        own = list(dict.fromkeys(features[column] for column in recipe.columns))
        if _rules_digest(catalog, own) != recipe.digest:
            self.notes.append("the rules differ from those that the model was trained with")
        needed = list(dict.fromkeys([*own, *(features[column] for column in more)]))
        columns, matrix = self._matrix(workloads, catalog, needed)
        return matrix[:, [columns.index(column) for column in (*recipe.columns, *more)]]

    def _matrix(
        self, workloads: Sequence[Workload], catalog: Catalog, features: Sequence[Feature]
    ) -> tuple[list[str], NDArray[np.float64]]:
        sources = self.sources(workloads)
        level = choose_level(features, "program")
        table = make_table(sources, features, level, Evaluator(catalog.rules))
        for problem in table.problems:
            if isinstance(problem, UnbuiltFunction):  # It is not in the program that is tuned.
                self.notes.append(f"{problem.path}: {problem.message}")
            elif problem not in self.problems:
                self.problems.append(problem)
        self.notes += catalog.rules.warnings
        places = {workload.name: place for place, workload in enumerate(workloads)}
        matrix = np.full((len(workloads), len(table.columns)), np.nan)
        matrix[[places[name] for (name,) in table.keys]] = table.to_numpy()
        return table.columns, matrix


def is_missing(matrix: NDArray[np.float64]) -> NDArray[np.bool_]:
    """The programs of which no file compiled."""
    return np.asarray(np.isnan(matrix).all(axis=1))


def _rules_digest(catalog: Catalog, features: Sequence[Feature]) -> str:
    return catalog.rules.digest(feature.relation.key for feature in features)


def _origin(feature: Feature) -> str:
    path = feature.relation.location.path
    for name in set_names():
        if path == set_path(name) or path.parent == set_path(name).with_suffix(""):
            return name
    return path.name


def _digest(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    except OSError as error:
        raise FeatlogError(f"can't read the model's rules {path}: {error.strerror}") from None
