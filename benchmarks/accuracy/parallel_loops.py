"""Score `is_parallel` against the labels of AutoParBench's NAS programs.

python -m benchmarks.accuracy.parallel_loops CLONE [--stage NAME] [--list]

CLONE is a checkout of github.com/LLNL/AutoParBench. The tables are kept under build/parallel_loops,
so a stopped run resumes; delete them after changing a rule. A loop without a row counts as serial.
Each program is also run at a small size with its addresses recorded, which needs clang 14. That
settles the disagreements, and checks every loop that is called parallel.
"""

import argparse
import json
import re
import shutil
from pathlib import Path
from string import digits

import pandas as pd

import featlog
from benchmarks.accuracy.address_runs import Carried, carried_by_line
from benchmarks.shared import ROOT

KEPT = ROOT / "build" / "parallel_loops"
SUITE = Path("benchmarks/reference_cpu_threading/NPB3.0-omp-c")
REPORT = Path("reports/2020-01-16/Detailed-Report-CPU_NPB.md")
PROGRAMS = ("BT", "CG", "EP", "FT", "IS", "LU", "MG", "SP")
SMALL_SIZES = {
    "BT": {"PROBLEM_SIZE": 12, "NITER_DEFAULT": 2},
    "CG": {"NA": 300, "NONZER": 5, "NITER": 2},
    "EP": {"M": 17},
    "FT": {"NX": 32, "NY": 32, "NZ": 32, "MAXDIM": 32, "NTOTAL": 32768, "NITER_DEFAULT": 2},
    "IS": {"CLASS": "'S'"},
    "LU": {"ISIZ1": 12, "ISIZ2": 12, "ISIZ3": 12, "ITMAX_DEFAULT": 2, "INORM_DEFAULT": 2},
    "MG": {"NX_DEFAULT": 16, "NY_DEFAULT": 16, "NZ_DEFAULT": 16, "LM": 4, "LT_DEFAULT": 4},
    "SP": {"PROBLEM_SIZE": 12, "NITER_DEFAULT": 2},
}
RULES = """
    .include "featlog.dl"
    .decl verdict(file: File, line: number, obstacle: symbol)
    verdict(file, line, kind) :- natural_loop_source(h, l), loop_lines(l, file, line, _),
        (parallel_obstacle(h, _, _, kind) ; parallel_loop(h), kind = "").
    .decl needs(file: File, line: number, what: symbol)
    needs(file, line, cat(mark, name)) :- natural_loop_source(h, l), loop_lines(l, file, line, _),
        variable_name(v, name), (loop_reduction(h, v, _), mark = "+"
            ; induction_phi(p, h), phi_result(p, o), operand_variable(o, v), mark = "+"
            ; loop_private(h, v), operand_variable(o, v), memory_reference(o), mark = "").
    """


def program_folder(clone: Path, name: str, folder: Path) -> Path:
    """Copy a program and the files that all share into one folder. No OpenMP is compiled."""
    folder.mkdir(parents=True, exist_ok=True)
    for source in [*(clone / SUITE / name).glob("*.[ch]"), *(clone / SUITE).glob("common/*.[ch]")]:
        if (name, source.name) != ("IS", "c_randdp.c"):  # IS has its own generator.
            shutil.copy(source, folder)
    return folder


def verdicts(clone: Path, name: str, stage: str) -> pd.DataFrame:
    path = KEPT / f"{name}-{stage}.parquet"
    if not path.exists():
        folder, rules = program_folder(clone, name, KEPT / name), KEPT / "verdicts.dl"
        rules.write_text(RULES)
        options = {"stage": stage, "flags": [f"-I{clone.resolve() / SUITE / name}"], "jobs": 1}
        tables = featlog.relations(folder, ["verdict", "needs"], rules=rules, **options)
        joined = [
            table.to_pandas()
            .query(f"file.str.endswith('/{name.lower()}.c')")
            .groupby("line")[column]
            .agg(lambda words: " ".join(sorted(set(words) - {""})))
            for table, column in [(tables["verdict"], "obstacle"), (tables["needs"], "what")]
        ]
        pd.concat(joined, axis=1).reset_index().to_parquet(path)
    return pd.read_parquet(path)


def recorded(clone: Path, name: str) -> dict[int, Carried]:
    path = KEPT / f"{name}-run.json"
    if not path.exists():
        folder = program_folder(clone, name, KEPT / f"{name}-run")
        sizes = (folder / "npbparams.h").read_text()
        for macro, value in SMALL_SIZES[name].items():
            sizes = re.sub(rf"(#define\s+{macro}\s).*", rf"\g<1>{value}", sizes)
        (folder / "npbparams.h").write_text(sizes)
        loops = carried_by_line(
            folder, f"{name.lower()}.c", [f"-I{clone.resolve() / SUITE / name}"]
        )
        rows = [(line, sorted(loop.flows), sorted(loop.overwrites)) for line, loop in loops.items()]
        path.write_text(json.dumps(rows))
    rows = json.loads(path.read_text())
    return {line: Carried(set(flows), set(overwrites)) for line, flows, overwrites in rows}


def left_over(loop: Carried, needs: list[str]) -> str:
    """Name what a loop carried besides counters, reductions, local scalars and private memory."""
    # GCC calls a member `sum$real`, and clang numbers a counter that shares its name.
    gathered = {name[1:].split("$")[0] for name in needs if name.startswith("+")}
    gathered |= {
        name[1:] for name in loop.flows if name[0] == "%" and name[1:].rstrip(digits) in gathered
    }
    flows = {name.lstrip("%") for name in loop.flows} - gathered
    overwrites = {name for name in loop.overwrites if name[0] != "%"} - gathered - set(needs)
    return " ".join(sorted(flows | overwrites))


def labels(clone: Path, name: str) -> pd.DataFrame:
    source = f"{name}/{name.lower()}.c"
    loops = json.loads((clone / SUITE / f"{source}.json").read_text()).values()
    rows = [
        line.split(" | ") for line in (clone / REPORT).read_text().splitlines() if source in line
    ]
    icc = {int(cells[3]): cells[9].split()[0] for cells in rows}
    found = {
        int(loop["loop line"]): loop["pragma type"] != "NULL"
        for loop in loops
        if "loop line" in loop
    }
    return pd.DataFrame(
        {"program": name, "line": line, "label": label, "icc": icc.get(line, "")}
        for line, label in found.items()
    )


def scored(clone: Path, stage: str) -> pd.DataFrame:
    loops = pd.concat(
        labels(clone, name).merge(verdicts(clone, name, stage), on="line", how="left")
        for name in PROGRAMS
    )
    runs = {name: recorded(clone, name) for name in PROGRAMS}
    carried = [
        left_over(runs[name][line], needs.split()) if line in runs[name] else None
        for name, line, needs in zip(loops.program, loops.line, loops.what.fillna(""), strict=True)
    ]
    loops = loops.assign(found=loops.obstacle == "", carried=carried).reset_index(drop=True)
    outcomes = loops.carried.map(lambda names: "dependent" if names else "independent", "ignore")
    return loops.assign(run=outcomes.fillna("did not repeat"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clone", type=Path)
    parser.add_argument("--stage", default="early")
    parser.add_argument("--list", action="store_true", help="list the disagreements")
    arguments = parser.parse_args()
    loops = scored(arguments.clone, arguments.stage)
    if arguments.list:
        print(loops[loops.found != loops.label].to_string(index=False))
    shared = loops[loops.icc.isin(["TP", "TN", "FP", "FN"])]
    print(pd.crosstab([loops.label, loops.found], loops.run))
    print("Called parallel, and dependent in the run:")
    print(loops[loops.found & (loops.run == "dependent")].to_string(index=False))
    print(f"{loops.obstacle.isna().sum()} loops have no row")
    print(f"Found {loops.found[loops.label].mean():.1%} of {loops.label.sum()} labelled parallel")
    print(f"Accuracy on all {len(loops)}: {(loops.found == loops.label).mean():.1%}")
    print(
        f"Accuracy on the {len(shared)} that ICC was scored on: "
        f"{(shared.found == shared.label).mean():.1%}, "
        f"and ICC's {shared.icc.isin(['TP', 'TN']).mean():.1%}"
    )
    settled = shared.label.where(shared.label | (shared.run != "independent"), other=True)
    print(
        "With the serial labels corrected that the run shows to be independent: "
        f"{(shared.found == settled).mean():.1%}, "
        f"and ICC's {(shared.icc.isin(['TP', 'FP']) == settled).mean():.1%}"
    )


if __name__ == "__main__":
    main()
