"""The feature vectors of programs, and what it takes to compute the same ones for others."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from featlog.extractor.errors import FeatlogError, Problem, UnbuiltFunction
from featlog.extractor.features.assembly import choose_level, make_table, signature_of
from featlog.extractor.features.catalog import (
    Catalog,
    Feature,
    features_by_column,
    load_catalog,
    set_names,
    set_path,
)
from featlog.extractor.features.fingerprint import Signature, corrected_between
from featlog.extractor.features.values import Evaluator
from featlog.extractor.gimple.compiler import Compiler
from featlog.extractor.gimple.stages import DEFAULT_STAGE, find_stage
from featlog.extractor.project import PathNames, Program, Project
from featlog.extractor.project.names import a_few
from featlog.extractor.sources import Progress, Sources

from .recipe import Recipe, file_digest, own_texts
from .workload import Workload

DEFAULT_SETS = ("milepost", "semantic")
SEQUENCE_SETS = ("loops",)


@dataclass
class Extraction:
    """Computes one vector for each program. What went wrong is kept for the caller to tell."""

    compiler: Compiler
    jobs: int | None = None
    progress: Progress | None = None
    cache: bool = True
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def sources(self, workloads: Sequence[Workload]) -> Sources:
        programs = (Program(w.name, w.units[0].source.parent, w.units) for w in workloads)
        project = Project(tuple(programs), (), (), PathNames(Path.cwd()))
        return Sources(
            project, cc=self.compiler.path, jobs=self.jobs, progress=self.progress, cache=self.cache
        )

    def fresh(
        self, workloads: Sequence[Workload], sets: Sequence[str], rule_files: Sequence[Path]
    ) -> tuple[Recipe, NDArray[np.float64]]:
        """All the features of these sets and files. A program without any has a row of NaN."""
        sets = list(dict.fromkeys(sets or (() if rule_files else DEFAULT_SETS)))
        catalog = load_catalog(sets, rule_files)
        columns, matrix = self._matrix(workloads, catalog, catalog.features)
        features = features_by_column(catalog)
        signature = self._signature(catalog, catalog.features)
        recipe = Recipe(
            tuple(sets),
            {os.path.abspath(path): file_digest(path) for path in rule_files},
            tuple(columns),
            tuple(_origin(features[column]) for column in columns),
            signature.fingerprint.rules,
            signature.revisions,
            own_texts(catalog),
        )
        return recipe, matrix

    def like(
        self, workloads: Sequence[Workload], recipe: Recipe, more: Sequence[str] = ()
    ) -> NDArray[np.float64]:
        """The recipe's columns, and then `more` of the `milepost` set."""
        catalog = recipe.catalog(["milepost"] if more else [])
        features = features_by_column(catalog)
        if missing := [column for column in recipe.columns if column not in features]:
            raise FeatlogError(f"the model's rules no longer give {a_few(missing)}; train again")
        own = list(dict.fromkeys(features[column] for column in recipe.columns))
        signature = self._signature(catalog, own)
        if signature.fingerprint.rules != recipe.digest:
            self.notes.append("the rules differ from those that the model was trained with")
        elif corrected := corrected_between(recipe.columns, recipe.revisions, signature.revisions):
            self.notes.append(f"the model is from before {corrected}")
        needed = list(dict.fromkeys([*own, *(features[column] for column in more)]))
        columns, matrix = self._matrix(workloads, catalog, needed)
        return matrix[:, [columns.index(column) for column in (*recipe.columns, *more)]]

    def _signature(self, catalog: Catalog, features: Sequence[Feature]) -> Signature:
        stage = find_stage(DEFAULT_STAGE, self.compiler)
        return signature_of(self.compiler, stage, features, "program", catalog.rules)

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


def _origin(feature: Feature) -> str:
    path = feature.relation.location.path
    for name in set_names():
        if path == set_path(name) or path.parent == set_path(name).with_suffix(""):
            return name
    return path.name
