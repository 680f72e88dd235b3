"""Check the functions that `featlog diff` names for each commit of a C project.

python -m benchmarks.accuracy.changed_functions REPOSITORY [--exclude GLOB]...

It takes the commits and their features from the table that `benchmarks.speed.commits` has saved.
"""

import argparse
import os
import tempfile
import warnings
from collections import Counter
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import featlog
from benchmarks.accuracy.tagged_functions import tags_of, tokens_of
from benchmarks.speed.commits import SAVED, git
from benchmarks.usage import PLUGINS

Name = tuple[str, str]


class Function(NamedTuple):
    tokens: list[str] | None
    values: Any


@cache
def tokens_by_place(blob: str) -> dict[tuple[str, int], list[str]]:
    lines = git(Path("code"), "cat-file", "blob", blob)
    (copy := Path("blob.c")).write_text("\n".join(lines) + "\n")
    return {
        (tag.name, tag.line): tokens_of("\n".join(lines[tag.line - 1 : tag.last_line]))
        for tag in tags_of(copy)
    }


def functions_of(commit: str, rows: Any) -> dict[Name, Function]:
    listed = git(Path("code"), "ls-tree", "-r", "--format=code/%(path)%x09%(objectname)", commit)
    blobs = dict(line.split("\t") for line in listed)
    keys = zip(rows["file"], rows["function"], rows["line"], strict=True)
    return {
        (file, name): Function(tokens_by_place(blobs[file]).get((name, line)), values)
        for (file, name, line), values in zip(keys, rows.iloc[:, 4:].to_numpy(), strict=True)
    }


def reason_to_name(old: Function | None, new: Function | None) -> str | None:
    if old is None or new is None:
        return "in one version only"
    if old.tokens != new.tokens:
        return "other tokens"
    return None if np.array_equal(old.values, new.values) else "only other features"


def judge(table: featlog.FeatureTable, old: dict[Name, Function], new: dict[Name, Function]) -> Any:
    """Yields a verdict for each function that differs or is named, and for each row."""
    named = set()
    for key, values in zip(table.keys, table.to_numpy(), strict=True):
        change, after, before = key[3], key[:2], key[4:6]
        named |= {after} if change == "added" else {after, before}
        expected = 0 if change == "removed" else new[after].values
        expected = expected - (0 if change == "added" else old[before].values)
        is_right = np.array_equal(values, expected)
        yield f"row: {change}" if is_right else "WRONG DIFFERENCE", (before, after)
    for name in old.keys() | new.keys():
        if reason := reason_to_name(old.get(name), new.get(name)):
            yield f"named: {reason}" if name in named else f"MISSED: {reason}", name
        elif name in named:
            yield "NAMED WITHOUT REASON", name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--exclude", action="append", default=[])
    parser.add_argument("--first", type=int, default=0, help="the place of the first commit")
    parser.add_argument("--pairs", type=int, default=199)
    given = parser.parse_args()
    repository = given.repository.resolve()
    history = featlog.FeatureTable.load(SAVED).to_pandas().groupby("revision", sort=False)
    chosen = list(history)[given.first : given.first + given.pairs + 1]
    warnings.filterwarnings("ignore", "some code has no row")
    counts, untagged = Counter[str](), set[Name]()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ |= {"FEATLOG_CACHE_DIR": f"{scratch}/cache", "FEATLOG_PLUGIN_DIR": str(PLUGINS)}
        git(Path(), "clone", "-q", str(repository), "code")
        versions = ((commit, functions_of(commit, rows)) for commit, rows in chosen)
        for (parent, old), (commit, new) in pairwise(versions):
            table = featlog.diff("code", parent, commit, exclude=given.exclude, jobs=1, strict=True)
            untagged |= {name for name, function in new.items() if function.tokens is None}
            counts["pairs of commits"] += 1
            for outcome, name in judge(table, old, new):
                counts[outcome] += 1
                if outcome[0].isupper() or outcome in ("row: renamed", "row: moved"):
                    print(commit[:10], outcome, name, flush=True)
    print(dict(counts), f"\nCtags does not find {sorted(untagged)}")


if __name__ == "__main__":
    main()
