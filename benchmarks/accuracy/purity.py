"""Compares `has_side_effects` with the functions that GCC's own analysis finds const or pure.

Each package has a file of results, so a stopped run goes on with the packages that have none.
"""

import argparse
import json
import re
import subprocess
import tempfile
import warnings
from pathlib import Path
from typing import Any

import featlog
from benchmarks.shared import corpus

FOUND = re.compile(r"^Function found to be (looping )?(?:const|pure): ([^\s/]+)", re.MULTILINE)
DUMPS = "-fdump-tree-local-pure-const1", "-fdump-ipa-pure-const"
RULES = Path(__file__).with_suffix(".dl")


def pure_by_gcc(unit: Any, folder: Path) -> set[tuple[str, str, bool]]:
    """Gives each function with its file, and with whether GCC says that it may not return."""
    command = ["gcc", *unit.flags, "-w", "-O2", "-c", *DUMPS, unit.file, "-o", folder / "unit.o"]
    subprocess.run(command, cwd=unit.directory, check=True)
    names = set()
    for dump in folder.glob("*pure-const*"):
        names |= set(FOUND.findall(dump.read_text(errors="replace")))
        dump.unlink()
    return {(Path(unit.file).name, name, bool(looping)) for looping, name in names}


def measure(package: str) -> dict[str, Any]:
    units = corpus.units(package)
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings(action="ignore"):
        database = Path(name, "compile_commands.json")
        corpus.write_database(units, database)
        pure = set().union(*(pure_by_gcc(unit, Path(name)) for unit in units))
        table = featlog.extract(database, sets="effects", rules=RULES, jobs=1).to_pandas()
    agreed, more, across_files = 0, 0, 0
    exceptions: dict[str, list[str]] = {"returning": [], "looping": []}
    for row in table.itertuples():
        file = Path(row.file).name
        loops = [
            x for unit, g, x in pure if g == row.function and (unit == file or file.endswith(".h"))
        ]
        is_pure = bool(loops)
        agreed += is_pure and row.has_side_effects == 0
        more += not is_pure and row.has_side_effects == 0
        across_files += not is_pure and row.has_side_effects == 0 and row.leaves_unit == 1
        if is_pure and row.has_side_effects == 1:
            kind = "looping" if all(loops) else "returning"
            exceptions[kind].append(f"{file}:{row.line} {row.function}")
    counts = {"agreed": agreed, "more": more, "more across files": across_files}
    return {"functions": len(table), **counts, "exceptions": exceptions}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=corpus.LARGE)
    parser.add_argument("--results", type=Path, default=Path("build/purity"))
    arguments = parser.parse_args()
    arguments.results.mkdir(parents=True, exist_ok=True)
    for package in arguments.packages:
        result = arguments.results / f"{package}.json"
        if not result.exists():
            result.write_text(json.dumps(measure(package)))
        print(package, result.read_text(), flush=True)


if __name__ == "__main__":
    main()
