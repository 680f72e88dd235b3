"""Measure the share of functions and files that the source front end reads.

python -m benchmarks.accuracy.parsing [PACKAGE...] [--folder DIR]... [--torture] [--cc GCC]
    [--round-trip]

--torture takes gcc.c-torture/execute from Debian's gcc-12-source. --round-trip also turns each
function's tree back into C, and checks that GCC makes the same assembly of it.
"""

import argparse
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.shared import c_generator, corpus
from featlog.extractor import Extractor, Options
from featlog.extractor.features.feature_catalog import load_library
from featlog.extractor.frontends import layout_for
from featlog.extractor.frontends.c_source.definition_reader import Reader
from featlog.extractor.frontends.c_source.preprocessing import preprocess
from featlog.extractor.frontends.c_source.target_types import Target
from featlog.extractor.frontends.c_source.token_stream import deep_recursion
from featlog.extractor.project import Unit, stage_flags, target_flags
from featlog.extractor.running.workers import Workers, available_cores
from featlog.extractor.toolchain.compiler import Compiler
from featlog.extractor.toolchain.processes import CompileError

TORTURE = corpus.CORPUS / "torture"
GCC_SOURCES = Path("/usr/src/gcc-12")
EXAMPLES_SHOWN = 5
LOCAL_NUMBERS = re.compile(r"^\s*(\.file|#).*\n|(?<=\.)\d+\b|(?<=\.LF[BE])\d+", re.MULTILINE)


@dataclass(frozen=True)
class Suite:
    name: str
    path: Path


def fetch_torture() -> Path:
    if not TORTURE.is_dir():
        archive = next(GCC_SOURCES.glob("gcc-*.tar.xz"), None)
        if archive is None:
            sys.exit("the torture tests need Debian's gcc-12-source: apt install gcc-12-source")
        partial = TORTURE.with_suffix(".partial")
        partial.mkdir(parents=True, exist_ok=True)
        members = [
            "--wildcards",
            "--no-wildcards-match-slash",
            "*/gcc/testsuite/gcc.c-torture/execute/*.[ch]",
        ]
        subprocess.run(
            ["tar", "-xf", archive, "--strip-components=5", *members], cwd=partial, check=True
        )
        partial.rename(TORTURE)
    return TORTURE


def report(suite: Suite, cc: str, flags: Sequence[str], round_trip: bool) -> None:
    sources = Extractor([suite.path], Options(cc=cc, flags=flags, cache=False))
    failed_files, compiled = set(), set()
    for unit in sources.compile(layout_for(load_library(), ["source_loop"])):
        compiled.add(unit.result.file)
        if unit.result.gaps:
            failed_files.add(unit.result.file)
    causes = defaultdict(list)
    refused = 0
    for problem in sources.problems:
        if "are empty: " in problem.message:
            cause = problem.message.partition("are empty: ")[2].rpartition(" (at ")[0]
            causes[cause].append(problem.path)
        elif "not understood" in problem.message:
            causes[problem.message].append(problem.path)
            failed_files.add(problem.path)
        else:
            refused += 1
    functions = [known for program in sources.programs for known in program.functions.values()]
    files = compiled | failed_files
    print(
        f"{suite.name:<12}{share(sum(functions), len(functions)):>28}"
        f"{share(len(files - failed_files), len(files)):>26}{refused:>16}",
        flush=True,
    )
    if round_trip:
        units = [unit for program in sources.project.programs for unit in program.units]
        with Workers(available_cores()) as workers:
            outcomes = workers.map(regenerate, [(sources.compiler, unit) for unit in units])
            for unit, outcome in zip(units, outcomes, strict=True):
                if outcome:
                    causes[outcome].append(unit.source.name)
    for cause, places in sorted(causes.items(), key=lambda item: -len(item[1])):
        print(f"  {len(places)} x {cause}: {', '.join(places[:EXAMPLES_SHOWN])}", flush=True)


def share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({part / max(whole, 1):.2%})"


def regenerate(job: tuple[Compiler, Unit]) -> str:
    """What goes wrong when each function's body is replaced by the text of its tree."""
    compiler, unit = job
    flags = stage_flags(unit.flags, keep_optimisation=False)

    def assembly(text: str) -> str:
        done = subprocess.run(
            [compiler.path, *flags, "-w", "-S", "-o", "-", "-x", "cpp-output", "-"],
            input=text.encode(errors="surrogateescape"),
            capture_output=True,
            cwd=unit.directory,
        )
        text = LOCAL_NUMBERS.sub("", done.stdout.decode(errors="replace"))
        # At -O0 GCC keeps a nop for each line that a jump comes from.
        lines = (line for line in text.split("\n") if line.strip() != "nop")
        return "" if done.returncode else "\n".join(lines)

    try:
        text = preprocess(compiler, unit, flags)
    except CompileError:
        return ""
    macros = compiler.environment(tuple(target_flags(flags)), unit.directory).macros
    with deep_recursion():
        reader = Reader(text, Target(macros, flags), lambda name: None)
        again = assembly(c_generator.with_bodies(text, reader.read(lambda definition: True)))
    if again == assembly(text):
        return ""
    return "regenerated C gives other assembly" if again else "regenerated C does not compile"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_package_argument(parser)
    parser.add_argument("--folder", type=Path, action="append", default=[], metavar="DIR")
    parser.add_argument("--torture", action="store_true")
    parser.add_argument("--round-trip", action="store_true")
    parser.add_argument("--cc", default="gcc", metavar="GCC")
    parser.add_argument("--flags", default="", help="such as --flags=-fpermissive")
    options = parser.parse_args()

    is_default = not (options.packages or options.folder or options.torture)
    packages = [*corpus.DEFAULT, "zstd"] if is_default else options.packages
    suites = [Suite(name, corpus.fetch(name)) for name in packages]
    suites += [Suite(folder.name, folder) for folder in options.folder]
    if options.torture or is_default:
        suites.append(Suite("torture", fetch_torture()))
    print(f"{'':<12}{'functions read':>28}{'files read whole':>26}{'GCC refuses':>16}")
    for suite in suites:
        report(suite, options.cc, options.flags.split(), options.round_trip)


if __name__ == "__main__":
    main()
