"""Runs random sequences of transformations over programs, and compares what they print.

    python -m benchmarks.accuracy.transform_safety    everything; it resumes if stopped
    python -m benchmarks.accuracy.transform_safety --csmith 0 --tsvc 0 --loops 20

Each transformed program is built twice, plainly and with UBSan. One that differs from its
original is kept in the results folder.
"""

import argparse
import hashlib
import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

from benchmarks.shared import ROOT, transform_checks
from featlog.transforms import TRANSFORMATIONS

RESULTS = ROOT / "build" / "transform-safety"
Outcome = transform_checks.Outcome


def outcomes(corpus: str, count: int, log: Path) -> Iterator[Outcome]:
    """Goes on until `count` programs have been transformed and run."""
    rows = log.read_text().splitlines(keepends=True) if log.exists() else []
    rows = [row for row in rows if row.endswith("\n")]
    log.write_text("".join(rows))
    known = {(each.corpus, each.seed): each for each in (Outcome(**json.loads(r)) for r in rows)}
    seed = 0
    while count > 0:
        seed += 1
        if (outcome := known.get((corpus, seed))) is None:
            with tempfile.TemporaryDirectory() as folder:
                outcome = transform_checks.check(corpus, seed, Path(folder))
                for source in Path(folder).glob("*.[ch]") if outcome.is_failure else ():
                    (RESULTS / f"{corpus}-{seed}-{source.name}").write_bytes(source.read_bytes())
            with log.open("a") as stream:
                print(json.dumps(asdict(outcome)), file=stream)
        if outcome.is_failure:
            print(f"{corpus} {seed} {outcome.sequence}: {outcome.verdict}", file=sys.stderr)
        count -= outcome.verdict == "same" or outcome.is_failure
        yield outcome


def print_table(results: dict[str, list[Outcome]]) -> None:
    def row(title: str, cell: Callable[[list[Outcome]], object]) -> None:
        print(f"| {title} | {' | '.join(str(cell(found)) for found in results.values())} |")

    def fired(label: str, found: list[Outcome]) -> str:
        counts = [each.fired.get(label, 0) for each in found if each.verdict == "same"]
        return f"{sum(counts):,} in {sum(map(bool, counts))}"

    print(f"| | {' | '.join(results)} |\n|---|{'---:|' * len(results)}")
    for verdict in transform_checks.HARMLESS:
        row(verdict, lambda found, v=verdict: sum(each.verdict == v for each in found))
    row("failures", lambda found: sum(each.is_failure for each in found))
    row("functions not read", lambda found: sum(each.unread for each in found))
    for label in TRANSFORMATIONS:
        row(f"`{label}`", lambda found, label=label: fired(label, found))


def _fingerprint() -> str:
    """Results hold only for the code that gave them."""
    files = [
        *(ROOT / "transforms").rglob("*.py"),
        *ROOT.glob("tests/support/transform_*.py"),
    ]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(files))).hexdigest()[:12]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--csmith", type=int, default=500, metavar="PROGRAMS")
    parser.add_argument("--tsvc", type=int, default=14, metavar="SEQUENCES")
    parser.add_argument("--loops", type=int, default=140, metavar="PROGRAMS")
    options = vars(parser.parse_args())
    RESULTS.mkdir(parents=True, exist_ok=True)
    log = RESULTS / f"{_fingerprint()}.jsonl"
    results = {
        name: list(outcomes(name, options[name], log))
        for name in transform_checks.CORPORA
        if options[name]
    }
    print_table(results)
    return int(any(each.is_failure for found in results.values() for each in found))


if __name__ == "__main__":
    sys.exit(main())
