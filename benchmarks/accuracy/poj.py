"""Score featlog's vectors on POJ-104, beside source tokens, a histogram of opcodes and IR2Vec.

python -m benchmarks.accuracy.poj POJ_FOLDER [--ir2vec] [--test]

The vectors are kept in shards under build/poj, so a stopped run resumes. Only `--test` scores the
test parts; without it, the figures are those of the validation parts. IR2Vec needs clang.
"""

import argparse
import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import LinearSVC

import featlog
from benchmarks.accuracy import poj_baselines, poj_data
from benchmarks.accuracy.poj_data import CLASS_PARTS, TEST, TRAIN, VALIDATION, Programs
from benchmarks.shared import ROOT
from featlog._embedding import DEFAULT_DIMENSIONS
from featlog.extractor.features.table import parts_of
from featlog.learner.embedding import fit_projection, weighted

SHARD = 4000
PENALTIES = (0.3, 1, 3)
QUERIES_AT_ONCE = 1000

Vectors = tuple[sparse.csr_array, np.ndarray]
"""A row for each program, and the group of each column, as `learner.embedding` takes them."""


def extracted(programs: Programs, folder: Path) -> dict[str, Vectors]:
    shards = []
    for start in range(0, len(programs.texts), SHARD):
        if not (path := folder / f"featlog-{start}.npz").exists():
            frame = pd.DataFrame({"code": programs.texts[start : start + SHARD]})
            featlog.extract(frame, code_column="code", sets=["opcodes", "structure"]).save(path)
        shards.append(featlog.FeatureTable.load(path))
    table = featlog.FeatureTable.concat(shards)
    print(f"{len(table):,} of {programs.file_count:,} programs are distinct:", end=" ")
    print(dict(Counter(quality for quality, _ in table.keys)))
    matrix = table.to_sparse(unknown=0).astype(np.float32)
    widths = [len(vector.names) for vector in parts_of(table)[1]]
    opcodes = matrix.shape[1] - sum(widths)
    return {
        "featlog": (matrix[:, opcodes:], np.repeat(np.arange(len(widths)) + 1, widths)),
        "opcodes": (matrix[:, :opcodes], np.zeros(opcodes, int)),
    }


def inputs(vectors: Vectors) -> list[np.ndarray | sparse.csr_array]:
    """What a classifier may get. No label goes into either."""
    matrix, groups = vectors
    if groups.any():
        return [weighted(matrix, groups)]
    dense = matrix.toarray()
    forms = dense, np.sign(dense) * np.log1p(abs(dense))
    return [StandardScaler().fit_transform(form) / np.sqrt(len(groups)) * 3 for form in forms]


def accuracy(vectors: Vectors, classes: np.ndarray, parts: np.ndarray, scored: int) -> float:
    """Of the linear classifier that does best on the validation part."""
    scores = []
    for rows in inputs(vectors):
        if sparse.issparse(rows):
            rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
        for penalty in PENALTIES:
            model = LinearSVC(C=penalty, dual=sparse.issparse(rows), tol=0.01, random_state=0)
            model.fit(rows[parts == TRAIN], classes[parts == TRAIN])
            scores.append(
                [model.score(rows[parts == k], classes[parts == k]) for k in (VALIDATION, scored)]
            )
    return 100 * max(scores, key=lambda pair: pair[0])[1]


def map_at_r(points: np.ndarray | sparse.csr_array, classes: np.ndarray) -> float:
    """Each program looks for the R others of its class (Musgrave et al. 2020)."""
    wanted = np.bincount(classes)[classes] - 1
    places, precisions = np.arange(1, wanted.max() + 1), []
    for queries in np.array_split(np.arange(len(classes)), len(classes) // QUERIES_AT_ONCE + 1):
        cosines = points[queries] @ points.T
        cosines = cosines.toarray() if sparse.issparse(cosines) else cosines
        cosines[np.arange(len(queries)), queries] = -np.inf
        nearest = np.argsort(-cosines, axis=1)[:, : len(places)]
        hits = (classes[nearest] == classes[queries, None]) & (places <= wanted[queries, None])
        precisions += list((hits * hits.cumsum(axis=1) / places).sum(axis=1) / wanted[queries])
    return 100 * float(np.mean(precisions))


def retrieval(vectors: Vectors, classes: np.ndarray, scored: int) -> float:
    """Of the embedding or the plain vectors, whichever does better on the validation classes."""
    matrix, groups = vectors
    learnt_on, chosen_on, scored_on = (
        np.isin(classes, CLASS_PARTS[k]) for k in (TRAIN, VALIDATION, scored)
    )
    learnt = fit_projection(matrix[learnt_on], groups, classes[learnt_on], DEFAULT_DIMENSIONS)
    ways: list[Callable[[np.ndarray], np.ndarray]] = [
        lambda rows: learnt.apply(matrix[rows]),
        lambda rows: weighted(matrix[rows], groups),
        lambda rows: normalize(matrix[rows]),
    ]
    best = max(ways, key=lambda way: map_at_r(way(chosen_on), classes[chosen_on]))
    return map_at_r(best(scored_on), classes[scored_on])


def report(
    programs: Programs, ours: dict[str, Vectors], each: int | None, options: argparse.Namespace
) -> None:
    rows = np.flatnonzero(programs.ranks < (each or len(programs.ranks)))
    texts, classes = [programs.texts[k] for k in rows], programs.classes[rows]
    methods = {name: (matrix[rows], groups) for name, (matrix, groups) in ours.items()}
    tokens = poj_baselines.tokens(texts)
    methods["tokens"] = tokens, np.ones(tokens.shape[1], int)
    if each == 100 and options.ir2vec:
        for mode, matrix in poj_baselines.ir2vec(texts, options.shards).items():
            print(f"IR2Vec {mode} has no vector for {np.isnan(matrix[:, 0]).sum()} programs")
            dense = sparse.csr_array(np.nan_to_num(matrix))
            methods[f"IR2Vec {mode}"] = dense, np.zeros(matrix.shape[1], int)
    scored = TEST if options.test else VALIDATION
    print(f"{each or 'all':>3} of a class   accuracy  MAP@R")
    for name, vectors in methods.items():
        right = accuracy(vectors, classes, programs.parts[rows], scored)
        print(f"  {name:<14}{right:>9.2f}{retrieval(vectors, classes, scored):>7.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shards", type=Path, default=ROOT / "build" / "poj")
    parser.add_argument("--ir2vec", action="store_true")
    parser.add_argument("--test", action="store_true")
    options = parser.parse_args()
    options.shards.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", featlog.FeatlogWarning)
    programs = poj_data.load(options.folder)
    ours = extracted(programs, options.shards)
    for each in (15, 100, None):
        report(programs, ours, each, options)


if __name__ == "__main__":
    main()
