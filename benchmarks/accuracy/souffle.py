"""Hold featlog against a build of Soufflé 2.5 with 64-bit numbers.

python -m benchmarks.accuracy.souffle tests FOLDER [--engine NAME] [NAME...]
    FOLDER is its tests/evaluation
python -m benchmarks.accuracy.souffle sets BINARY [SET...]
python -m benchmarks.accuracy.souffle speed BINARY [SET...]
python -m benchmarks.accuracy.souffle chain BINARY
"""

import argparse
import contextlib
import hashlib
import io
import math
import re
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.shared import ROOT, corpus
from benchmarks.usage import FEATLOG, measure, median, run_quietly
from featlog.cli.dispatch import run
from featlog.datalog import program_of
from featlog.extractor.features.feature_catalog import LIBRARY, load_catalog, set_names

FOLDER = ROOT / "build" / "souffle"
TIMED_SETS = ["milepost", "semantic", "effects"]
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


def export(packages: tuple[str, ...], names: list[str], cc: str, folder: Path) -> None:
    words = [*map(corpus.fetch, packages), *(f"--set={name}" for name in names), "--cc", cc]
    run_quietly([FEATLOG, "facts", *words, "-o", folder], Path.cwd())


def rules_for(facts: Path, names: list[str]) -> Path:
    """Leaves out the library's files that the sets don't need, which Soufflé is slow to check."""
    catalog = load_catalog(names)
    keys = [each.relation.key for each in catalog.features]
    program = program_of(catalog.rules)
    clauses = (clause for key in program.needed_by(keys) for clause in program.clauses[key])
    files = {clause.rule.at.path.resolve() for clause in clauses}
    library = [
        f'.include "{name}"\n'
        for name in re.findall(r'^\.include "(.*)"', LIBRARY.read_text(), re.MULTILINE)
        if name.startswith("schema/") or (LIBRARY.parent / name).resolve() in files
    ]
    (facts / LIBRARY.name).write_text("".join([".once\n", *library]))
    lines = [f'.include "features/{name}.dl"\n' for name in names]
    (rules := facts / "chosen.dl").write_text("".join([*lines, *(f".output {k}\n" for k in keys)]))
    return rules


def compiled(binary: Path, rules: Path) -> Path:
    """The program is kept in build/, since compiling it takes minutes."""
    texts = (path.read_bytes() for path in sorted(rules.parent.rglob("*.dl")))
    program = FOLDER / hashlib.sha256(b"".join(texts)).hexdigest()[:16]
    if not program.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        run_quietly([binary, "-w", "-j1", "-o", program, rules], rules.parent)
    return program


def compare(facts: Path, rules: Path, rivals: dict[str, list[str | Path]]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, seconds = Path(scratch), {}
        for name, command in ({"featlog": [FEATLOG, "datalog", rules]} | rivals).items():
            (folder / name).mkdir()
            words = [*command, "-F", facts, "-D", name]
            seconds[name] = measure(partial(run_quietly, words, folder)).cpu_seconds
        for name in rivals:
            files, ours = sorted((folder / name).iterdir()), seconds["featlog"]
            differing = [x.stem for x in files if not are_equal(folder / "featlog" / x.name, x)]
            print(
                f"  {name}: {len(files)} relations, of which these differ: {differing}; "
                f"{ours:.1f} s against {seconds[name]:.1f} s, {ours / seconds[name]:.2f}",
                flush=True,
            )


def sets(options: argparse.Namespace) -> None:
    """`profile` needs a training run, and `autophase` LLVM."""
    names = set(options.names) or set(set_names()) - {"profile"}
    for cc, own in (("gcc", names - {"autophase"}), ("clang", names & {"autophase"})):
        if own:
            print(*sorted(own))
            with tempfile.TemporaryDirectory() as scratch:
                export(corpus.DEFAULT, sorted(own), cc, facts := Path(scratch))
                rules = rules_for(facts, sorted(own))
                compare(facts, rules, {"interpreter": [options.path.resolve(), "-j1", "-w", rules]})


def speed(options: argparse.Namespace) -> None:
    """The time of compiling Soufflé's program is left out."""
    with tempfile.TemporaryDirectory() as scratch:
        export(corpus.LARGE, TIMED_SETS, "gcc", facts := Path(scratch))
        for name in options.names or TIMED_SETS:
            print(name)
            rules = rules_for(facts, [name])
            compare(facts, rules, {"compiled": [compiled(options.path.resolve(), rules)]})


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
