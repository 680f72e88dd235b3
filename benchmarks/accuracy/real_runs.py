"""Checks that featlog misses no write, call, flow, value or dependence of ten real programs.

python -m benchmarks.accuracy.real_runs [PROGRAM...]

Each program is a library with a driver. clang 14 instruments it, and featlog reads it with GCC and
with clang at the stage `source`. Events are joined by function and line; one that a compiler has
put on another line is counted as not compared. Runs and results are kept under build/real_runs.
"""

import argparse
import json
import re
import subprocess
import tempfile
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import featlog
from benchmarks.accuracy import address_runs, event_runs
from benchmarks.accuracy.event_runs import Events, Site
from benchmarks.accuracy.parallel_loops import left_over
from benchmarks.shared import ROOT
from benchmarks.tuning.whole_programs import sources_and_flags

KEPT = ROOT / "build" / "real_runs"
RULES = Path(__file__).with_suffix(".dl")
PROGRAMS = (
    *("bzip2", "chipmunk", "giflib", "kissfft", "libgsm"),
    *("libyaml", "lua", "mujs", "stb_image", "zlib"),
)
ONE_ROUND = "1", "1"
UNBOUNDED = 2**63 - 1

Predicted = dict[str, dict[tuple, set]]
Outcome = tuple[str, bool | None, object]
"""An outcome is a kind of event, whether featlog foresaw it if it can be told, and the event."""


def predicted(files: Sequence[str], flags: Sequence[str], cc: str) -> Predicted:
    """Gives each relation as the last values that its first ones have."""
    keys = {"write": 2, "exposed": 0, "call": 2, "change": 1, "flow": 3, "range": 3, "loop": 2}
    options = {"cc": cc, "flags": flags, "stage": "source", "one_program": True, "jobs": 1}
    with warnings.catch_warnings(action="ignore"):
        tables = featlog.relations(files, [f"seen_{x}" for x in keys], rules=RULES, **options)
    found: Predicted = {name: defaultdict(set) for name in keys}
    for name, width in keys.items():
        for row in zip(*tables[f"seen_{name}"].to_pydict().values(), strict=True):
            found[name][row[:width]].add(row[width:] if name == "range" else row[width])
    return found


def outcomes(real: Events, found: Predicted) -> Iterator[Outcome]:
    def foreseen(candidates: set, holds: bool) -> bool | None:
        return holds if candidates else None

    for site, name in real.writes:
        objects = found["write"][site]
        is_outside = "outside" in objects and name in found["exposed"][()]
        yield "writes", foreseen(objects, name in objects or is_outside), (site, name)
    for site, name in real.calls:
        yield "targets", foreseen(found["call"][site], name in found["call"][site]), (site, name)
    for name in real.changers:
        yield "side effects", foreseen(found["change"][name,], 1 in found["change"][name,]), name
    for site, what in real.flows:
        answers = found["flow"][*site, what]
        yield "flows", foreseen(answers, 1 in answers), (site, what)
    for (site, what), (low, high, least, most) in real.values.items():
        ranges = found["range"][*site, what]
        holds = any(
            all(any(a <= x and (x <= b or b == UNBOUNDED) for a, b in ranges) for x in extremes)
            for extremes in ((low, high), (least, most))
        )
        yield "values", foreseen(ranges, holds), (site, what, low, high, sorted(ranges))


def with_loop_marks(module: str, numbers: dict[Site, int]) -> str:
    """Tells the recorder where the chosen `for` and `while` loops start, repeat and end."""
    places = event_runs.lines_of(module)
    test = (
        r"^((?:for|while)\.cond\d*):.*\n(?:  .*\n)*?"
        r"  br i1 \S+, label %(\S+), label %(\S+), !dbg (!\d+)"
    )

    def marked(function: re.Match[str]) -> str:
        text = function[0]
        for head, body, end, node in re.findall(test, text, re.MULTILINE):
            if (number := numbers.get((function[1], places[node]))) and ".end" in end:
                entry = f"%entered{number}.{head} = call i32 @record_entry(i32 {number})"
                calls = {
                    rf"(?=  br label %{head}, !dbg !\d+\n)": entry,
                    rf"\n{body}:.*\n": "call void @record_iteration()",
                    rf"\n{end}:.*\n": f"call void @record_end(i32 {number})",
                }
                for place, call in calls.items():
                    text = re.sub(place, rf"\g<0>  {call}\n", text, count=1)
        return text

    declarations = "i32 @record_entry(i32)", "void @record_iteration()", "void @record_end(i32)"
    module = re.sub(r"^define [^\n]*?@([\w.]+)\(.*?^}", marked, module, flags=re.M | re.S)
    return module + "".join(f"declare {each}\n" for each in declarations)


def check(name: str, folder: Path) -> dict[str, object]:
    files, flags = sources_and_flags(name)
    command = [*address_runs.CLANG, *flags, "-g", "-S", "-emit-llvm", "-fno-discard-value-names"]
    modules = [subprocess.check_output([*command, file, "-o", "-"], text=True) for file in files]
    found = {cc: predicted(files, flags, cc) for cc in ("gcc", "clang")}
    parallel = {
        cc: {site: needs for site, needs in each["loop"].items() if "serial" not in needs}
        for cc, each in found.items()
    }
    numbers = {site: k for k, site in enumerate({*parallel["gcc"], *parallel["clang"]}, 1)}
    marked = [with_loop_marks(module, numbers) for module in modules]
    carried = address_runs.carried_in(marked, folder, ONE_ROUND, cell_bytes=1)
    real = event_runs.happened(modules, folder, ONE_ROUND)
    counts, missed = Counter[str](), []
    for cc in found:
        loops = (  # clang's values have lost the names of their variables.
            ("parallel loops", not left, (site, left))
            for site, needs in parallel[cc].items()
            if numbers[site] in carried
            for left in [left_over(carried[numbers[site]], [*needs, *found["gcc"]["loop"][site]])]
        )
        for kind, is_foreseen, event in (*outcomes(real, found[cc]), *loops):
            counts[f"{kind}, not compared" if is_foreseen is None else kind] += 1
            if is_foreseen is False:
                missed.append(f"{name}, {cc}, {kind}: {event}")
    return {"counts": counts, "missed": sorted(missed)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=PROGRAMS)
    KEPT.mkdir(parents=True, exist_ok=True)
    totals = Counter[str]()
    for name in parser.parse_args().programs:
        path = KEPT / f"{name}.json"
        if not path.exists():
            with tempfile.TemporaryDirectory() as folder:
                path.write_text(json.dumps(check(name, Path(folder))))
        result = json.loads(path.read_text())
        totals.update(result["counts"], missed=len(result["missed"]))
        print(name, *result["missed"], sep="\n  ", flush=True)
    for kind, count in sorted(totals.items()):
        print(f"{count:8,} {kind}")


if __name__ == "__main__":
    main()
