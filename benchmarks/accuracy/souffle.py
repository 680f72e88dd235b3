"""Hold featlog against a build of Soufflé 2.5 with 64-bit numbers.

python -m benchmarks.accuracy.souffle tests FOLDER [--engine NAME] [NAME...]
    FOLDER is its tests/evaluation
python -m benchmarks.accuracy.souffle sets BINARY [SET...]
python -m benchmarks.accuracy.souffle speed BINARY
python -m benchmarks.accuracy.souffle chain BINARY
"""

import argparse
import contextlib
import io
import math
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.shared import ROOT, corpus
from benchmarks.usage import FEATLOG, measure, median, run_quietly
from featlog.cli.dispatch import run
from featlog.extractor.features.feature_catalog import load_catalog, set_names

FOLDER = ROOT / "build" / "souffle"
CHAIN = """
.decl edge(a: number, b: number) .input edge
.decl reaches(source: number, b: number) .printsize reaches
reaches(source, 0) :- source = range(0, 20).
reaches(source, b) :- reaches(source, a), edge(a, b).
"""


def lines_of(path: Path) -> list[str]:
    return sorted(path.read_text(errors="replace").splitlines())


def verdict_on(test: Path, engine: str, output: Path) -> str:
    facts = test / "facts" if (test / "facts").is_dir() else test
    words = "datalog", test / f"{test.name}.dl", "-F", facts, "-D", output, "--engine", engine
    printed, said = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(said):
        status = run([*map(str, words), "--time-limit", "60"])
    if status:
        return f"refused: {said.getvalue().splitlines()[0].partition('error: ')[2]}"
    wrong = [
        each.name
        for each in test.glob("*.csv")
        if not (output / each.name).exists() or lines_of(each) != lines_of(output / each.name)
    ]
    wrong += ["its output"] * (
        sorted(printed.getvalue().splitlines()) != lines_of(test / f"{test.name}.out")
    )
    return f"WRONG: {', '.join(wrong)}" if wrong else "right"


def tests(options: argparse.Namespace) -> None:
    folders = sorted(x for x in options.path.iterdir() if (x / f"{x.name}.dl").exists())
    folders, right = [x for x in folders if x.name in options.names] or folders, 0
    for test in folders:
        start = time.perf_counter()
        with tempfile.TemporaryDirectory() as output:
            verdict = verdict_on(test, options.engine, Path(output))
        right += verdict == "right"
        if verdict != "right" or time.perf_counter() - start > 5:
            print(f"{test.name}: {verdict} ({time.perf_counter() - start:.0f} s)", flush=True)
    print(f"{right} of {len(folders)} are right")


def are_equal(one: Path, other: Path) -> bool:
    """But for the order in which floats are added."""
    ours, theirs = (sorted(line.rsplit("\t", 1) for line in lines_of(x)) for x in (one, other))
    return len(ours) == len(theirs) and all(
        a == b
        or (
            a[:-1] == b[:-1]
            and math.isclose(float(a[-1]), float(b[-1]), rel_tol=1e-9, abs_tol=1e-12)
        )
        for a, b in zip(ours, theirs, strict=True)
    )


def exported(packages: tuple[str, ...], names: list[str], cc: str) -> Path:
    """It is kept in build/, since writing it takes minutes."""
    folder = FOLDER / "-".join([cc, str(len(packages)), *names])
    if not (folder / "main.dl").exists():
        words = [*map(corpus.fetch, packages), *(f"--set={name}" for name in names), "--cc", cc]
        run_quietly([FEATLOG, "facts", *words, "-o", folder], Path.cwd())
    return folder


def compare(binary: Path, facts: Path, names: list[str]) -> None:
    wanted = {f".output {each.relation.name}" for each in load_catalog(names).features}
    lines = (facts / "main.dl").read_text().splitlines()
    rules = facts / "chosen.dl"
    rules.write_text("".join(f"{x}\n" for x in lines if x in wanted or not x.startswith(".output")))
    with tempfile.TemporaryDirectory() as scratch:
        folder, seconds = Path(scratch), []
        for output, command in (("ours", [FEATLOG, "datalog"]), ("theirs", [binary, "-j1", "-w"])):
            (folder / output).mkdir()
            words = [*command, "-F", facts, "-D", output, rules]
            seconds.append(measure(partial(run_quietly, words, folder)).cpu_seconds)
        files = sorted((folder / "theirs").iterdir())
        differing = [x.stem for x in files if not are_equal(folder / "ours" / x.name, x)]
    print(
        f"{', '.join(names)}: {len(files)} relations, of which these differ: {differing}; "
        f"{seconds[0]:.1f} s against {seconds[1]:.1f} s, {seconds[0] / seconds[1]:.2f}",
        flush=True,
    )


def sets(options: argparse.Namespace) -> None:
    """`profile` needs a training run, and `autophase` LLVM."""
    names = set(options.names) or set(set_names()) - {"profile"}
    for cc, own in (("gcc", names - {"autophase"}), ("clang", names & {"autophase"})):
        if own:
            compare(options.path.resolve(), exported(corpus.DEFAULT, sorted(own), cc), sorted(own))


def speed(options: argparse.Namespace) -> None:
    both = ["milepost", "semantic"]
    for name in options.names or both:
        compare(options.path.resolve(), exported(corpus.LARGE, both, "gcc"), [name])


def chain(options: argparse.Namespace) -> None:
    """Each round adds 20 tuples. The times are medians of five runs of the whole process."""
    commands = [FEATLOG, "datalog"], [options.path.resolve(), "-j1"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "chain.dl").write_text(CHAIN)
        for rounds in (10_000, 100_000):
            (folder / "edge.facts").write_text("".join(f"{k}\t{k + 1}\n" for k in range(rounds)))
            runs = [partial(run_quietly, [*command, "chain.dl"], folder) for command in commands]
            assert runs[0]() == runs[1]()
            pairs = [[measure(run) for run in runs] for _ in range(5)]
            ours, theirs = (median(list(each)).cpu_seconds for each in zip(*pairs, strict=True))
            print(f"{rounds:,} rounds: {ours:.2f} s against {theirs:.2f} s, {ours / theirs:.1f}")


def main() -> None:
    steps = {step.__name__: step for step in (tests, sets, speed, chain)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=steps)
    parser.add_argument("path", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--engine", default="auto")
    options = parser.parse_intermixed_args()
    steps[options.step](options)


if __name__ == "__main__":
    main()
