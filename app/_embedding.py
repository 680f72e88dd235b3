"""Fits, applies, saves and loads embeddings of feature tables."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featlog.datalog import arrow_tables as arrow
from featlog.extractor import (
    RECORD_KEY,
    Catalog,
    FeatlogError,
    FeatureTable,
    Fingerprint,
    PathLike,
    RuleSource,
    Signature,
    as_record,
    corrected_between,
    features_by_column,
    lasting_digest,
    load_catalog,
    load_everything,
    made_with,
    parts_of,
    replaced,
    signature_of_table,
    write_arrays,
    writing,
)
from featlog.extractor.project import a_few, find_column, printable
from featlog.learner import Projection, fit_projection, weighted

FORMAT_VERSION = 1
DEFAULT_DIMENSIONS = 256
MOST_DIMENSIONS = 2048

_KIND = "embedding"
_ARRAYS = ("groups", "weights", "components", "centre")
_DAMAGE = (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error)


class Embedding:
    """Maps a row of features to a short vector of length 1. `fit` or `load` gives one."""

    def __init__(self, reads: Signature, projection: Projection) -> None:
        self._reads, self._projection = reads, projection

    @classmethod
    def fit(
        cls,
        table: FeatureTable,
        labels: str | Iterable[object] | None = None,
        *,
        dimensions: int = DEFAULT_DIMENSIONS,
    ) -> Self:
        """Learns from the rows that have values.

        Args:
            labels: The name of a key column, or a label for each row. Rows with equal labels are
                brought together, and one whose label is None or empty counts as unlabelled.
            dimensions: The most that the vector may have. A small table gives fewer.
        """
        check_dimensions(dimensions)
        rows = np.flatnonzero(_has_values(table, table.columns))
        classes = None if labels is None else _classes(table, labels)[rows]
        if len(rows) < 2:
            raise FeatlogError(f"an embedding needs at least 2 rows with values, not {len(rows)}")
        if classes is not None and np.count_nonzero(np.bincount(classes[classes >= 0]) > 1) < 2:
            raise FeatlogError("at least two labels must each have two rows with values")
        counts = _counts(table)[rows]
        if not counts.nnz:
            raise FeatlogError("every value in the table is 0, so there is nothing to learn")
        return cls(
            signature_of_table(table), fit_projection(counts, _groups(table), classes, dimensions)
        )

    @property
    def columns(self) -> list[str]:
        return [f"embedding_{k}" for k in range(len(self._projection.components))]

    def transform(self, table: FeatureTable) -> NDArray[np.float64]:
        """Gives a vector for each row of the table. A row without values gives NaN."""
        differences(self, signature := signature_of_table(table), compares_rules=True)
        places = _places(self, signature.columns)
        vectors = self._projection.apply(_counts(table)[:, places]).astype(np.float64)
        vectors[~_has_values(table, [signature.columns[k] for k in places])] = np.nan
        return vectors

    def save(self, path: PathLike) -> None:
        """Writes a NumPy archive without pickles, whole or not at all."""
        with writing(path, None) as stream:
            write_arrays(self._arrays(), stream)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        try:
            with np.load(io.BytesIO(Path(path).read_bytes()), allow_pickle=False) as stored:
                record = json.loads(stored[RECORD_KEY].item())
                if record["kind"] != _KIND:
                    raise ValueError
                if (version := record["format_version"]) != FORMAT_VERSION:
                    cause = f"its format version is {version!r}, not {FORMAT_VERSION}"
                    raise FeatlogError(f"can't load {printable(path)}: {cause}")
                projection = Projection(*(stored[name] for name in _ARRAYS))
                columns = tuple(stored["columns"].tolist())
            if len(columns) != len(projection.weights):
                raise ValueError
            made = Fingerprint(**record["fingerprint"]), tuple(record["revisions"].items())
            return cls(Signature(record["level"], columns, *made), projection)
        except OSError as error:
            cause = error.strerror or "it is damaged"
        except _DAMAGE:
            cause = "it is damaged, or is not an embedding; `featlog embed fit` makes one"
        raise FeatlogError(f"can't load {printable(path)}: {cause}")

    def __repr__(self) -> str:
        return f"<Embedding: {len(self._reads.columns)} columns to {len(self.columns)}>"

    def _arrays(self) -> dict[str, Any]:
        reads = self._reads
        record = {"format_version": FORMAT_VERSION, "kind": _KIND, "level": reads.level}
        record |= {"fingerprint": as_record(reads.fingerprint), "revisions": dict(reads.revisions)}
        arrays = {name: getattr(self._projection, name) for name in _ARRAYS}
        return arrays | {
            "columns": np.array(reads.columns),
            RECORD_KEY: np.array(json.dumps(record)),
        }


def check_dimensions(dimensions: int) -> None:
    if not 1 <= dimensions <= MOST_DIMENSIONS:
        raise FeatlogError(
            f"an embedding has from 1 to {MOST_DIMENSIONS} dimensions, not {dimensions}"
        )


def catalog_for(
    model: Embedding, sets: Sequence[str], rule_files: Sequence[RuleSource], level: str | None
) -> Catalog:
    """Gives the features that the model reads, and any others that were asked for."""
    fitted = _read_by(model, load_everything(rule_files, model._reads.level, sets))
    levels = (feature.level.rows for feature in fitted.features)
    own_levels = dict.fromkeys(rows.key for rows in levels if rows and not rows.in_library)
    keys = [*(feature.relation.key for feature in fitted.features), *own_levels]
    if lasting_digest(fitted.rules, keys) != model._reads.fingerprint.rules:
        raise FeatlogError("the rules differ from those that the embedding was fitted with")
    everything = load_everything(rule_files, level, sets)
    by_key = {feature.relation.key: feature for feature in everything.features}
    asked = load_catalog(sets, rule_files, level).features if sets or rule_files else ()
    read = _read_by(model, everything).features
    return everything.only([*read, *(by_key[feature.relation.key] for feature in asked)])


def _read_by(model: Embedding, everything: Catalog) -> Catalog:
    features = features_by_column(everything)
    if missing := [column for column in model._reads.columns if column not in features]:
        raise FeatlogError(
            f"the embedding reads {a_few(missing)}; give the rules and sets that it was fitted with"
        )
    return everything.only(features[column] for column in model._reads.columns)


def differences(model: Embedding, signature: Signature, compares_rules: bool = False) -> list[str]:
    """Raises for a difference that makes the model's values meaningless, and lists the others."""
    fitted, now = model._reads.fingerprint, signature.fingerprint
    _places(model, signature.columns)
    if fitted.stage != now.stage:
        raise FeatlogError(
            f"the embedding is for the stage `{fitted.stage}`, not for `{now.stage}`"
        )
    is_alike = (signature.level, signature.columns) == (model._reads.level, model._reads.columns)
    if is_alike and fitted.functors and now.functors and fitted.functors != now.functors:
        raise FeatlogError("the functors differ from those that the embedding was fitted with")
    if compares_rules and is_alike and fitted.rules != now.rules:
        raise FeatlogError("the rules differ from those that the embedding was fitted with")
    if fitted.compiler != now.compiler:
        raise FeatlogError(
            f"the embedding was fitted with {made_with(fitted)}, not {made_with(now)}"
        )
    notes = []
    if made_with(fitted) != made_with(now):
        notes.append(f"the embedding was fitted with {made_with(fitted)}")
    if corrected := corrected_between(
        model._reads.columns, model._reads.revisions, signature.revisions
    ):
        notes.append(f"the embedding is from before {corrected}")
    return notes


def embedded(model: Embedding, table: FeatureTable) -> FeatureTable:
    """Gives the table with the model's columns in place of those that the model reads."""
    data, vectors = parts_of(table)
    columns, matrix = table.columns, model.transform(table)
    read = {columns[k] for k in _places(model, columns)}
    data = data.drop_columns([name for name in data.column_names if name in read])
    known = ~np.isnan(matrix[:, 0])
    arrays = [*data.columns, *(arrow.numbers(values, known) for values in matrix.T)]
    data = pa.Table.from_arrays(arrays, [*data.column_names, *model.columns])
    state = hashlib.sha256(table.fingerprint.rules.encode())
    for name in _ARRAYS:
        state.update(np.ascontiguousarray(getattr(model._projection, name)).tobytes())
    fingerprint = replace(table.fingerprint, rules=state.hexdigest())
    return replaced(
        table, data, [x for x in vectors if x.names[0] not in read], fingerprint=fingerprint
    )


def similarities(table: FeatureTable, row: int, is_embedded: bool) -> NDArray[np.float64]:
    """Gives the cosine of each row with one of them; NaN for a row without values."""
    if is_embedded:
        matrix = table.to_numpy()[:, [name.startswith("embedding_") for name in table.columns]]
        return np.asarray(matrix @ matrix[row])
    rows = weighted(_counts(table), _groups(table))
    scores = np.asarray((rows @ rows[[row]].T).toarray()[:, 0], np.float64)
    return np.where(_has_values(table, table.columns), scores, np.nan)


def _counts(table: FeatureTable) -> Any:
    matrix = table.to_sparse(unknown=0).astype(np.float32)
    matrix.data[~np.isfinite(matrix.data)] = 0
    return matrix


def _groups(table: FeatureTable) -> NDArray[np.int64]:
    """Numbers the groups of columns: each wide vector is a group, and the rest are one."""
    widths = [len(vector.names) for vector in parts_of(table)[1]]
    return np.repeat(np.arange(len(widths) + 1), [len(table.columns) - sum(widths), *widths])


def _has_values(table: FeatureTable, columns: Iterable[str]) -> NDArray[np.bool_]:
    (data, vectors), wanted = parts_of(table), set(columns)
    found = np.zeros(len(table), np.bool_)
    for name in wanted.intersection(data.column_names):
        found |= np.asarray(data[name].is_valid())
    for vector in vectors:
        found |= vector.known & (vector.names[0] in wanted)
    return found


def _places(model: Embedding, columns: Sequence[str]) -> list[int]:
    """Finds the model's columns. A function's column and a program's sum of it count as one."""
    places = {name.removesuffix(".sum"): place for place, name in enumerate(columns)}
    wanted = [name.removesuffix(".sum") for name in model._reads.columns]
    if missing := [name for name in wanted if name not in places]:
        raise FeatlogError(
            f"the embedding reads {a_few(missing)}, which this table lacks; "
            f"it was fitted at the level `{model._reads.level}`"
        )
    return [places[name] for name in wanted]


def _classes(table: FeatureTable, labels: str | Iterable[object]) -> NDArray[np.int64]:
    """Numbers the labels of the rows, with -1 for a row that has none."""
    if isinstance(labels, str):
        labels = parts_of(table)[0][find_column(table.key_columns, labels)].to_pylist()
    texts = [str(label) for label in labels]
    if len(texts) != len(table):
        raise FeatlogError(f"there are {len(texts)} labels for {len(table)} rows")
    numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
    numbers |= dict.fromkeys(("None", "nan", "<NA>", ""), -1)
    return np.array([numbers[text] for text in texts], np.int64)
