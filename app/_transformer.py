import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from featlog.datalog import Functors, Limits
from featlog.extractor import (
    DEFAULT_STAGE,
    PROGRAM,
    Catalog,
    Extractor,
    FeatlogError,
    Fingerprint,
    PathLike,
    Rules,
    RuleSource,
    Signature,
    load_catalog,
    rule_files,
)
from featlog.extractor.project import (
    Code,
    Input,
    SnippetTable,
    is_dataset,
    program_names,
    table_of_dataset,
)
from featlog.patterns import MiningSettings, mine_rules

from ._calls import Facts, each_name, one_kind_of_error, opened, options_among, tell

_MINING = MiningSettings()
_OPTIONS = "flags cc stage jobs limits cache language profile facts exclude functors"


class FeatureExtractor(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns each sample, a path or a string of code, into one row of program-level features.

    Args:
        input: Whether a string in X is a "path" (a file, a folder or a compilation database),
            "code" that compiles, or a "snippet" that may lack its headers. Unless it is "snippet",
            a `pathlib.Path` or a `featlog.Code` is taken for what it is.
        sets: Feature sets. With none of `sets`, `rules` and `mine`, `milepost`.
        rules: Rule files, folders or `Rules` with features of your own, or with the graph to mine.
        mine: A graph, such as "cfg". `fit` mines its frequent patterns, which become columns.
        strict: Whether a file that fails is an error. Otherwise there is a `FeatlogWarning`, and a
            sample of which nothing compiles is a row of NaN. A snippet that fails is always that.
        sparse_output: Whether `transform` gives a SciPy CSR array, which suits `structure`.

    The arguments from `max_edges` to `max_rows` are the options of `featlog mine`, and the others
    are those of `featlog.extract`.

    Attributes:
        mined_rules_: The text of the rule file that `fit` mined, or None.
        fingerprint_: The rules, compiler and stage of `fit`. `transform` refuses any other.
    """

    language: str | Sequence[str] | None = None  # One that an earlier release stored has none.
    sparse_output = False
    profile: PathLike | Sequence[PathLike] = ()
    facts: "Facts" = ()
    exclude: str | Sequence[str] = ()
    functors: Functors | None = None
    include: PathLike | Sequence[PathLike] = ()

    def __init__(
        self,
        *,
        input: str = "path",
        sets: str | Sequence[str] = (),
        rules: RuleSource | Sequence[RuleSource] = (),
        mine: str | None = None,
        max_edges: int = _MINING.max_edges,
        min_support: float | str = float(_MINING.min_support),
        support_by: str = _MINING.support_by,
        max_out: int = _MINING.max_out,
        max_in: int = _MINING.max_in,
        distinct: bool = False,
        closed: bool = False,
        top: int | None = None,
        max_candidates: int = _MINING.max_candidates,
        max_rows: int = _MINING.max_rows,
        stage: str = DEFAULT_STAGE,
        flags: str | Sequence[str] = (),
        cc: PathLike = "gcc",
        jobs: int | None = None,
        limits: Limits | None = None,
        strict: bool = True,
        cache: bool = True,
        language: str | Sequence[str] | None = None,
        sparse_output: bool = False,
        profile: PathLike | Sequence[PathLike] = (),
        facts: "Facts" = (),
        exclude: str | Sequence[str] = (),
        functors: Functors | None = None,
        include: PathLike | Sequence[PathLike] = (),
    ) -> None:
        self.input = input
        self.sets = sets
        self.rules = rules
        self.mine = mine
        self.max_edges = max_edges
        self.min_support = min_support
        self.support_by = support_by
        self.max_out = max_out
        self.max_in = max_in
        self.distinct = distinct
        self.closed = closed
        self.top = top
        self.max_candidates = max_candidates
        self.max_rows = max_rows
        self.stage = stage
        self.flags = flags
        self.cc = cc
        self.jobs = jobs
        self.limits = limits
        self.strict = strict
        self.cache = cache
        self.language = language
        self.sparse_output = sparse_output
        self.profile = profile
        self.facts = facts
        self.exclude = exclude
        self.functors = functors
        self.include = include

    def fit(self, X: Iterable[Input], y: object = None) -> Self:
        """Fixes the columns and the fingerprint. Only mining compiles anything."""
        notes: list[str] = []
        mined, samples = None, self._samples(X)
        with one_kind_of_error(), self._opened(samples) as extractor:
            if self.mine is not None:
                settings, files = self._mining_settings(), rule_files(self.rules, self.include)
                mined = mine_rules(extractor, self.mine, settings, files, note=notes.append)
            catalog = self._catalog(mined)
        self._tell(extractor, [*catalog.rules.warnings_for([self.mine or ""]), *notes])
        self._signature = extractor.signature(catalog, PROGRAM)
        self.mined_rules_: str | None = mined
        self.fingerprint_: Fingerprint = self._signature.fingerprint
        return self

    def transform(self, X: Iterable[Input]) -> Any:
        check_is_fitted(self)
        samples = self._samples(X)
        with one_kind_of_error():
            catalog = self._catalog(self.mined_rules_, self._signature.columns)
            with self._opened(samples) as extractor:
                self._check(extractor.signature(catalog, PROGRAM))
                table = extractor.keyed_table(catalog, PROGRAM)
        self._tell(extractor, ())
        if self.input == "snippet":
            return table.to_sparse() if self.sparse_output else table.to_numpy()
        places = {name: place for place, (name,) in enumerate(table.keys)}
        rows = [places.get(name, len(table)) for name in program_names(samples)]
        unknown = np.full((1, len(table.columns)), np.nan)
        if self.sparse_output:
            return sparse.vstack([table.to_sparse(), sparse.csr_array(unknown)], "csr")[rows]
        return np.vstack([table.to_numpy(), unknown])[rows]

    def fit_transform(self, X: Iterable[Input], y: object = None) -> Any:
        """Fits and then transforms, even if X is an iterator."""
        samples = X if hasattr(X, "__len__") else self._samples(X)
        return self.fit(samples, y).transform(samples)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        return np.array(self._signature.columns, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _check(self, signature: Signature) -> None:
        self._signature.check_same(signature, "fit", "transform")
        self._signature.warn_of_corrections(signature, "fit", "transform")

    def _samples(self, X: Any) -> list[Any]:
        if self.input not in ("path", "code", "snippet"):
            raise FeatlogError(f'input is "path", "code" or "snippet", not {self.input!r}')
        if isinstance(X, str | bytes) or not isinstance(X, Iterable):
            raise FeatlogError(f"X must be a sequence of samples, not one {type(X).__name__}")
        if is_dataset(X):
            table = table_of_dataset(X)
            X = table.column(0).to_pylist() if table.num_columns == 1 else table
        if len(shape := getattr(X, "shape", ())) > 1:  # as from a ColumnTransformer
            if shape[1:] != (1,):
                raise FeatlogError(f"X must have one column, but its shape is {shape}")
            X = np.asarray(X)[:, 0]
        if self.input == "snippet":
            listed = X.to_pylist() if hasattr(X, "to_pylist") else X
            return [each.text if isinstance(each, Code) else each for each in listed]
        samples: list[Input] = []
        for place, sample in enumerate(X):
            is_code = self.input == "code" and isinstance(sample, str | bytes)
            if not (is_code or isinstance(sample, str | os.PathLike | Code)):
                raise FeatlogError(f"sample {place} is neither a path nor code, but {sample!r:.40}")
            samples.append(Code(sample) if is_code else sample)
        return samples

    def _opened(self, samples: Sequence[Input]) -> AbstractContextManager[Extractor]:
        options = options_among({name: getattr(self, name) for name in _OPTIONS.split()})
        if self.input != "snippet":
            return opened(samples, options)
        return nullcontext(Extractor.of_snippets(SnippetTable(samples, pa.table({}), ()), options))

    def _tell(self, extractor: Extractor, messages: Sequence[str]) -> None:
        tell(extractor, messages, self.strict and self.input != "snippet")

    def _mining_settings(self) -> MiningSettings:
        options = {field.name: getattr(self, field.name) for field in fields(MiningSettings)}
        options["min_support"] = str(self.min_support)
        return MiningSettings(**options)

    def _catalog(self, mined: str | None, fitted: Sequence[str] = ()) -> Catalog:
        files = rule_files(self.rules, self.include)
        files += rule_files([] if mined is None else Rules(mined, "<mined>"))
        catalog = load_catalog(each_name(self.sets), files, keeping=fitted)
        catalog.level(PROGRAM.name)
        return catalog
