"""Measure snippets: how many compile, how far their values are off, and what they cost.

python -m benchmarks.accuracy.snippets coverage PROJECT_FOLDER...
python -m benchmarks.accuracy.snippets ragged PROJECT_FOLDER...
python -m benchmarks.accuracy.snippets fidelity [COMPILE_COMMANDS.json...]
python -m benchmarks.accuracy.snippets cost POJ_FOLDER
python -m benchmarks.accuracy.snippets memory POJ_FOLDER

The first three need Universal Ctags.
"""

import argparse
import os
import random
import subprocess
import tempfile
import warnings
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

import featlog
from benchmarks.accuracy import poj_data
from benchmarks.accuracy.function_bodies import Body, functions_of, sample
from benchmarks.shared import corpus
from benchmarks.usage import GIGABYTE, PLUGINS, adopt_orphans, extract, measure
from featlog.extractor.facts.unit_result import INFERRED, QUALITIES
from featlog.extractor.snippets.standard_headers import standard_headers

BODIES = {"C": 500, "C++": 400}
BODIES_OF_A_BUILD = 150
COST_SAMPLE = 400
ALL_VECTORS = ["code.parquet", "--code-column", "code", "--set", "structure", "--set", "opcodes"]


def as_snippets(bodies: list[Body], sets: list[str]) -> featlog.FeatureTable:
    frame = pd.DataFrame({"code": [body.text for body in bodies]})
    return featlog.extract(frame, code_column="code", sets=sets)


def ragged(projects: list[Path]) -> None:
    """As `coverage`, but each body has a stray line before it and after it."""
    _print_qualities([body._replace(text=body.ragged) for body in sample(projects, BODIES)])


def coverage(projects: list[Path]) -> None:
    _print_qualities(sample(projects, BODIES))


def _print_qualities(bodies: list[Body]) -> None:
    keys = as_snippets(bodies, ["structure"]).keys
    print(f"{'':<6}", *(f"{quality:>9}" for quality in QUALITIES))
    for language in BODIES:
        found = Counter(q for b, (q, _) in zip(bodies, keys, strict=True) if b.language == language)
        print(f"{language:<6}", *(f"{found[quality]:>9}" for quality in QUALITIES))


def fidelity(databases: list[Path]) -> None:
    """Each body that compiles alone, beside the same function in its project's build."""
    sets, pairs = ["milepost", "structure"], {language: [] for language in BODIES}
    for database in databases or map(corpus.fetch, ("brotli", "lz4", "lua")):
        real = featlog.extract(database, sets=sets, language="all")
        places = Counter((Path(file).resolve(), line) for file, _, line in real.keys)
        rows = {(Path(file).resolve(), line): k for k, (file, _, line) in enumerate(real.keys)}
        top = Path(os.path.commonpath([file.parent for file, _ in rows]))
        bodies = [body for body in functions_of(top) if places[body.file, body.line] == 1]
        bodies = random.Random(0).sample(bodies, min(len(bodies), BODIES_OF_A_BUILD))
        cut = as_snippets(bodies, sets)
        shared = [cut.columns.index(f"{c}.sum") for c in real.columns if _is_compared(c)]
        truths = real.to_sparse()[:, [_is_compared(c) for c in real.columns]]
        values = cut.to_numpy()[:, shared]
        for body, (quality, _), own in zip(bodies, cut.keys, values, strict=True):
            truth = truths[[rows[body.file, body.line]]].toarray()[0]
            if quality == INFERRED and not np.isnan(truth).any():
                pairs[body.language].append((own, truth))
    columns = np.array([column for column in real.columns if _is_compared(column)])
    for language, found in pairs.items():
        if found:
            print(f"{language}: {len(found)} inferred")
            _print_distances(columns, *map(np.array, zip(*found, strict=True)))


def _is_compared(column: str) -> bool:
    """A mean has no sum."""
    return "mean" not in column


def _print_distances(columns: np.ndarray, ours: np.ndarray, truth: np.ndarray) -> None:
    def starting(prefix: str) -> tuple[np.ndarray, np.ndarray]:
        chosen = np.char.startswith(columns, prefix)
        return ours[:, chosen], truth[:, chosen]

    own, real = starting("ft25_")
    shares = {
        "the same number of blocks": np.equal(*starting("ft1_")),
        "instructions within 10%": abs(own - real) <= 0.1 * real,
        "instructions within a factor of 2": (own <= 2 * real) & (real <= 2 * own),
        "all counts of `milepost` equal": np.equal(*starting("ft")).all(axis=1),
    }
    for title, holds in shares.items():
        print(f"  {title}: {holds.mean():.0%}")
    for name in ("data_flow", "control_flow", "syntax"):
        own, real = map(normalize, starting(name))
        print(f"  median cosine of `{name}`: {np.median((own * real).sum(axis=1)):.2f}")


def cost(folders: list[Path]) -> None:
    """On programs that GCC compiles as they are, once it has precompiled the standard headers."""
    adopt_orphans()
    texts = random.Random(0).sample(poj_data.load(folders[0]).texts, 6 * COST_SAMPLE)
    print(f"{'ms each':<8}{'featlog':>9}{'gcc':>7}{'ratio':>7}")
    for language in ("C", "C++"):
        own = [text for text in texts if (b"cout" in text) == (language == "C++")]
        with tempfile.TemporaryDirectory() as scratch:
            _print_cost(language, own[:COST_SAMPLE], Path(scratch))


def _print_cost(language: str, texts: list[bytes], scratch: Path) -> None:
    header = scratch / "standard.h"
    header.write_text(standard_headers(language) + "using namespace std;\n" * (language == "C++"))
    gcc, kind = ["gcc", "-O2", "-w"], language.lower()
    compiled: dict[bytes, None] = {}

    def compile_each(texts: list[bytes]) -> None:
        for text in texts:
            words = [*gcc, "-include", header, "-x", kind, "-c", "-", "-o", os.devnull]
            if subprocess.run(words, input=text, capture_output=True).returncode == 0:
                compiled[text] = None

    def precompiled() -> None:
        subprocess.run([*gcc, "-x", f"{kind}-header", header], check=True)
        compile_each(list(compiled))

    precompiled()
    compile_each(texts)
    theirs = measure(precompiled).cpu_seconds
    pd.DataFrame({"code": list(compiled)}).to_parquet(scratch / "code.parquet")
    ours = measure(partial(extract, [*ALL_VECTORS, "-j", "1"], scratch, "x.npz")).cpu_seconds
    each = 1000 / len(compiled)
    print(f"{language:<8}{ours * each:>9.0f}{theirs * each:>7.0f}{ours / theirs:>7.2f}", flush=True)


def memory(folders: list[Path]) -> None:
    """The cache stays in build/, so a stopped run resumes."""
    texts, scratch = poj_data.load(folders[0]).texts, PLUGINS.with_name("snippets")
    scratch.mkdir(parents=True, exist_ok=True)
    pd.DataFrame({"code": texts}).to_parquet(scratch / "code.parquet")
    peak = measure(partial(extract, [*ALL_VECTORS, "-j", "2"], scratch, "x.npz")).peak_bytes
    print(f"{len(texts):,} snippets on 2 cores: {peak / GIGABYTE:.2f} GB at most")


def main() -> None:
    parts = {part.__name__: part for part in (coverage, ragged, fidelity, cost, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("paths", nargs="*", type=lambda name: Path(name).resolve())
    options = parser.parse_args()
    if not options.paths and options.part != "fidelity":
        parser.error(f"{options.part} needs a folder")
    warnings.simplefilter("ignore", featlog.FeatlogWarning)
    parts[options.part](options.paths)


if __name__ == "__main__":
    main()
