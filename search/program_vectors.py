"""Computes programs' feature vectors, and records how to compute the same ones for others."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from featlog.extractor import (
    PROGRAM,
    Catalog,
    Extractor,
    FeatlogError,
    Feature,
    Options,
    Problem,
    Progress,
    RuleSource,
    UnbuiltFunction,
    corrected_between,
    features_by_column,
    load_catalog,
    set_names,
    set_path,
)
from featlog.extractor.project import PathNames, Program, Project, a_few
from featlog.extractor.toolchain import Gcc, title_of

from .feature_recipe import Recipe, file_digest, own_texts
from .workload import Workload

DEFAULT_SETS = ("milepost", "semantic")
SEQUENCE_SETS = ("loops",)


@dataclass
class Extraction:
    compiler: Gcc
    jobs: int | None = None
    progress: Progress | None = None
    cache: bool = True
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def extractor(self, workloads: Sequence[Workload]) -> Extractor:
        programs = (Program(w.name, w.units[0].source.parent, w.units) for w in workloads)
        project = Project(tuple(programs), (), (), PathNames(Path.cwd()))
        options = Options(cc=self.compiler.path, jobs=self.jobs, cache=self.cache)
        return Extractor(project, replace(options, progress=self.progress))

    def fresh(
        self, workloads: Sequence[Workload], sets: Sequence[str], rule_files: Sequence[RuleSource]
    ) -> tuple[Recipe, NDArray[np.float64]]:
        sets = list(dict.fromkeys(sets or (() if rule_files else DEFAULT_SETS)))
        catalog = load_catalog(sets, rule_files)
        extractor = self.extractor(workloads)
        columns, matrix = self._matrix(extractor, catalog)
        features = features_by_column(catalog)
        signature = extractor.signature(catalog, PROGRAM)
        files = catalog.paths[len(sets) :]
        recipe = Recipe(
            tuple(sets),
            {os.path.abspath(each): file_digest(each.path) for each in files},
            tuple(columns),
            tuple(_origin(features[column]) for column in columns),
            signature.fingerprint.rules,
            signature.revisions,
            own_texts(catalog),
            signature.fingerprint.compiler,
            [*dict.fromkeys(os.path.abspath(x) for each in files for x in each.include_dirs)],
        )
        return recipe, matrix

    def suits(self, workloads: Sequence[Workload], recipe: Recipe) -> bool:
        return self.extractor(workloads).compiler.name == recipe.compiler

    def like(
        self, workloads: Sequence[Workload], recipe: Recipe, more: Sequence[str] = ()
    ) -> NDArray[np.float64]:
        """Gives the recipe's columns, and then `more` of the `milepost` set."""
        catalog = recipe.catalog(["milepost"] if more else [])
        features = features_by_column(catalog)
        if missing := [column for column in recipe.columns if column not in features]:
            raise FeatlogError(f"the model's rules no longer give {a_few(missing)}; train again")
        extractor = self.extractor(workloads)
        if not self.suits(workloads, recipe):
            theirs, ours = title_of(recipe.compiler), title_of(extractor.compiler.name)
            raise FeatlogError(f"the model's features are from {theirs}, and these from {ours}")
        own = catalog.only(features[column] for column in recipe.columns)
        signature = extractor.signature(own, PROGRAM)
        if signature.fingerprint.rules != recipe.digest:
            self.notes.append("the rules differ from those that the model was trained with")
        elif corrected := corrected_between(recipe.columns, recipe.revisions, signature.revisions):
            self.notes.append(f"the model is from before {corrected}")
        needed = catalog.only([*own.features, *(features[column] for column in more)])
        columns, matrix = self._matrix(extractor, needed)
        return matrix[:, [columns.index(column) for column in (*recipe.columns, *more)]]

    def _matrix(
        self, extractor: Extractor, catalog: Catalog
    ) -> tuple[list[str], NDArray[np.float64]]:
        table = extractor.table(catalog, catalog.level(PROGRAM.name))
        for problem in table.problems:
            if isinstance(problem, UnbuiltFunction):  # It is not in the program that is tuned.
                self.notes.append(f"{problem.path}: {problem.message}")
            elif problem not in self.problems:
                self.problems.append(problem)
        self.notes += catalog.rules.warnings
        places = {program.name: place for place, program in enumerate(extractor.programs)}
        matrix = np.full((len(extractor.programs), len(table.columns)), np.nan)
        matrix[[places[name] for (name,) in table.keys]] = table.to_numpy()
        return table.columns, matrix


def is_missing(matrix: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.asarray(np.isnan(matrix).all(axis=1))


def columns_of(origin: str, origins: Sequence[str]) -> NDArray[np.bool_]:
    """Marks the columns of one set, or all columns if that set has none."""
    return np.array([each == origin or origin not in origins for each in origins])


def _origin(feature: Feature) -> str:
    path = feature.relation.location.path
    for name in set_names():
        if path == set_path(name) or path.parent == set_path(name).with_suffix(""):
            return name
    return path.name
