"""Compare the set `machine` with `nm`, `-fstack-usage` and `-fcallgraph-info` of a plain build.

python -m benchmarks.accuracy.machine_code [PACKAGE...] [--target NAME]... [--level Os|O2|O3]...

By default it runs the small corpus and two C++ projects, for four targets at three levels. Each
result is kept under build/machine-code, so a stopped run resumes; delete them after a change. The
cross compilers come from `tests/setup.sh` with the arguments in `CROSS_PACKAGES`.
"""

import argparse
import json
import os
from collections import Counter
from itertools import product

from benchmarks.accuracy.decision_packages import PACKAGES, database_of
from benchmarks.shared import ROOT, corpus, machine_oracle

KEPT = ROOT / "build" / "machine-code"
TARGETS = {
    "x86-64": ("gcc",),
    "aarch64": ("aarch64-linux-gnu-gcc",),
    # libpng needs the header of zlib, which newlib lacks.
    "thumb": ("arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb", "-idirafter", "/usr/include"),
    "risc-v": ("riscv64-linux-gnu-gcc",),
}
OTHER_TARGETS = {"clang": ("clang",), "mips": ("mipsel-linux-gnu-gcc",)}
LEVELS = ("Os", "O2", "O3")
DEFAULT = (*corpus.SMALL, "tinyxml2", "fmt")
CROSS_PACKAGES = """
    g++-aarch64-linux-gnu g++-riscv64-linux-gnu libc6-dev-riscv64-cross libnewlib-arm-none-eabi
    libstdc++-arm-none-eabi-dev gcc-12-plugin-dev-riscv64-linux-gnu zlib1g-dev
"""
COMPARED = ("symbols", "rows", "frames", "calls")


def measure(package: str, target: str, level: str) -> dict:
    path = KEPT / f"{package}-{target}-{level}.json"
    if not path.exists():
        cc, *flags = *(TARGETS | OTHER_TARGETS)[target], f"-{level}"
        database, builds = database_of(package), {}
        facts, problems = machine_oracle.stated(database, cc, flags, cache=False)
        read = {os.path.realpath(file) for _, file in facts["machine_unit"]}
        for entry in json.loads(database.read_text()):
            if (source := os.path.realpath(entry["file"])) in read:
                own = [*entry["arguments"][1:-2], *flags]
                builds[source] = machine_oracle.plain_build(cc, own, source, entry["directory"])
        counts, wrong = machine_oracle.compare(facts, builds)
        result = {"counts": counts, "wrong": wrong, "problems": [*map(str, problems)]}
        path.write_text(json.dumps(result, indent=1))
    return json.loads(path.read_text())


def show(title: str, results: list[dict]) -> None:
    counts = sum((Counter(each["counts"]) for each in results), Counter())
    wrong = Counter(each[0] for result in results for each in result["wrong"])
    compared = ", ".join(f"{what} {wrong.pop(what, 0)} of {counts[what]:,}" for what in COMPARED)
    problems = sum(len(each["problems"]) for each in results)
    print(f"{title}: mismatches in {compared}, others {wrong.total()}; {problems} problems")
    print(f"    {counts['stale_calls']} calls are in GCC's graph but not in the objects")
    parts = {x: counts[f"{x}_bytes"] for x in ("row", "rowless", "repeated")}
    parts["padding"] = counts["object_bytes"] - sum(parts.values())
    shares = ", ".join(f"{name} {size:,}" for name, size in parts.items())
    print(f"    {counts['object_bytes']:,} bytes in the objects: {shares}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", metavar="PACKAGE", help=", ".join(PACKAGES))
    parser.add_argument("--target", action="append", choices=TARGETS | OTHER_TARGETS)
    parser.add_argument("--level", action="append", choices=LEVELS)
    options = parser.parse_args()
    KEPT.mkdir(parents=True, exist_ok=True)
    results = []
    cells = product(options.packages or DEFAULT, options.target or TARGETS, options.level or LEVELS)
    for cell in cells:
        results.append(measure(*cell))
        show(" ".join(cell), results[-1:])
    show("all", results)


if __name__ == "__main__":
    main()
