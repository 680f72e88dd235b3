"""Show what ten times the input costs: a larger function, a longer file or a larger project.

python -m benchmarks.speed.growth rules [--only SHAPE]... [--size N] [--copies N] [--repeat N]
python -m benchmarks.speed.growth commands [--only SHAPE]... [--size N] [--sequence LABELS]
python -m benchmarks.speed.growth project
python -m benchmarks.speed.growth program [--size N]

`rules` evaluates the `semantic` set on one function. `commands` runs `extract --set loops` and
`transform` whole, and its status is 1 if CPU or memory grows more than twelve times. `project`
extracts ten copies of Lua. `program` runs the analyses of a whole program on ten times the
generated functions. A "net" figure leaves out what the smallest input costs.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.shared import corpus, large_functions
from benchmarks.usage import FEATLOG, GIGABYTE, adopt_orphans, extract, measure, verdict
from featlog.datalog import Database, evaluate
from featlog.extractor.features.feature_catalog import Catalog, load_catalog

GROWTH, MOST = 10, 12
LEAST_LINES, LEAST_BLOCKS = 2, 12
GROWN_PACKAGE = "lua"
HEAD = "int g(int), G, A[99];\nint f(int *a, int x, int y) {\nint i = 0, s = 0, t = 0;\n"
FUNCTION = "int f{k}(int *a, int n) {{ int s = 0; while (n--) s += a[{k}] * a[{k}]; return s; }}\n"


def function_of(line: str) -> Callable[[int], str]:
    return lambda size: (
        HEAD + "".join(f"{line}\n".format(k=k) for k in range(size)) + "return s;}\n"
    )


def one_loop_of(line: str) -> Callable[[int], str]:
    def code(size: int) -> str:
        body = "".join(f"{line}\n".format(k=k) for k in range(size))
        return f"{HEAD}for (i = 0; i < 99; i++) {{\n{body}}}\nreturn s;}}\n"

    return code


LOOPS = {
    "whiles": function_of("i = 0; while (i < {k}) {{ s += a[i]; i++; }}"),
    "labels": function_of("l{k}: for (G = 0; G < {k}; G++) s += G; if (g(s)) goto l{k};"),
    "updates": one_loop_of("if (a[t]) continue; t = t + {k}; s += 1;"),
}
TRANSFORMS = {
    "sums": function_of("s += a[{k}] * (x + y);"),
    "pairs": function_of("s += a[{k}] * a[{k}];"),
    "stores": function_of("a[{k}] = (x + y) * a[{k} + 1] + a[{k} + 1];"),
    "copies": function_of("int v{k} = x; s += v{k};"),
    "loops": function_of("for (i = 0; i < 8; i++) if (x) A[i] += x * y + {k};"),
    "ifs": function_of("if (x) s += a[{k}];"),
    "functions": lambda size: "".join(FUNCTION.format(k=k) for k in range(size)),
    "body": one_loop_of("s += A[i] * (x ^ {k});"),
}


STEP = """
static struct node *step{k}(struct node *n, double *a, double *b, int m) {{
  struct node *made = malloc(sizeof *made);
  made->next = n, made->run = step{callee}, made->size = getchar();
  for (int i = 0; i < m; i++)
    for (int j = 0; j < i; j++) a[i * m + j] += b[j] * n->size;
  return m > {k} ? step{callee}(made, a, b, m) : n->run(n->next, b, a, made->size);
}}
"""


def whole_program(size: int) -> str:
    """Each function calls an earlier one by name, and any of them through a pointer."""
    steps = "".join(STEP.format(k=k, callee=k // 2) for k in range(size))
    calls = "".join(f"step{k}(&first, a, b, m);\n" for k in range(size // 2, size))
    return (
        "#include <stdio.h>\n#include <stdlib.h>\nstruct node { struct node *next; int size;\n"
        f"struct node *(*run)(struct node *, double *, double *, int); }} first;\n{steps}"
        f"double a[99], b[99];\nint main(int m) {{\n{calls}}}\n"
    )


def cost(arguments: Sequence[str | Path]) -> tuple[float, int]:
    """CPU seconds and peak kilobytes, of the command and all that it waits for."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([FEATLOG, *arguments], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"featlog {' '.join(map(str, arguments))} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def measure_command(
    name: str, shape: Callable[[int], str], command: Sequence[str], size: int
) -> bool:
    costs = []
    with tempfile.TemporaryDirectory() as scratch:
        for count in (LEAST_LINES, size, GROWTH * size):
            (path := Path(scratch, "a.c")).write_text(shape(count))
            costs.append(cost([command[0], path, *command[1:]]))
    (least, _), (small, small_peak), (large, large_peak) = costs
    cpu, memory = large / small, large_peak / small_peak
    # Where start-up is nearly all of the smaller run, the difference is only noise.
    net = f"{(large - least) / (small - least):.1f}" if small > 1.5 * least else "-"
    print(
        f"{name:<12}{small:>7.2f}{large:>8.2f}{cpu:>7.1f}{net:>6}"
        f"{small_peak // 1000:>8}{large_peak // 1000:>8}{memory:>7.1f}  "
        f"{verdict(max(cpu, memory), MOST)}",
        flush=True,
    )
    return max(cpu, memory) <= MOST


@dataclass(frozen=True)
class Evaluation:
    blocks: int
    tuples: int
    seconds: float


def seconds_for(facts: Database, catalog: Catalog) -> float:
    start = time.process_time()
    evaluate(catalog.rules, facts, large_functions.feature_keys(catalog))
    return time.process_time() - start


def evaluation_costs(
    codes: list[str], catalog: Catalog, copies: int, repeat: int
) -> list[Evaluation]:
    batches = [large_functions.facts_for(code, catalog, copies) for code in codes]
    # Interleaved, so that a change in the machine's load falls on all sizes alike.
    runs = [[seconds_for(batch, catalog) for batch in batches] for _ in range(repeat)]
    return [
        Evaluation(
            batch["block"].num_rows // copies,
            large_functions.count_tuples(batch, catalog) // copies,
            min(times),
        )
        for batch, times in zip(batches, zip(*runs, strict=True), strict=True)
    ]


def print_evaluation(name: str, least: Evaluation, small: Evaluation, large: Evaluation) -> None:
    tuples = (large.tuples - least.tuples) / (small.tuples - least.tuples)
    extra = small.seconds - least.seconds
    net = f"{(large.seconds - least.seconds) / extra:.1f}" if extra > 0 else "-"
    print(
        f"{name:<8}{small.blocks:>6,}{large.blocks:>7,}{small.tuples:>10,}{large.tuples:>11,}"
        f"{least.seconds:>7.2f}{small.seconds:>7.2f}{large.seconds:>7.2f}"
        f"{tuples:>8.1f}{large.seconds / small.seconds:>6.1f}{net:>9}",
        flush=True,
    )


def measure_project(scratch: Path) -> None:
    """Each copy has paths of its own, so none is served by another's cache entries."""
    databases = []
    for number in range(GROWTH):
        copy = scratch / f"copy{number}"
        shutil.copytree(corpus.fetch(GROWN_PACKAGE).parent, copy)
        units = [
            corpus.Unit(copy, copy / unit.file.relative_to(unit.directory), unit.flags)
            for unit in corpus.units(GROWN_PACKAGE)
        ]
        databases.append(copy / "compile_commands.json")
        corpus.write_database(units, databases[-1])
    one = measure(lambda: extract(databases[:1], Path(tempfile.mkdtemp(dir=scratch))))
    ten = measure(lambda: extract(databases, Path(tempfile.mkdtemp(dir=scratch))))
    for what, small, large, most in (
        ("seconds", one.wall_seconds, ten.wall_seconds, 11),
        ("CPU seconds", one.cpu_seconds, ten.cpu_seconds, 11),
        ("GB", one.peak_bytes / GIGABYTE, ten.peak_bytes / GIGABYTE, 1.5),
    ):
        print(
            f"{GROWTH} copies of {GROWN_PACKAGE}: {large:.2f} {what} against {small:.2f}, "
            f"{large / small:.2f} times {verdict(large / small, most)}"
        )


def rules(options: argparse.Namespace) -> bool:
    """Each evaluation has several copies of the function, or its fixed cost would hide growth."""
    if options.size < 2 * LEAST_BLOCKS or min(options.copies, options.repeat) < 1:
        sys.exit(f"--size must be at least {2 * LEAST_BLOCKS}; --copies and --repeat at least 1")
    catalog = load_catalog(["semantic"])
    sizes = (LEAST_BLOCKS, options.size, GROWTH * options.size)
    print(f"{'blocks':>21}{'tuples':>21}{'CPU seconds':>21}{'growth':>23}")
    print(
        f"{'small':>14}{'large':>7}{'small':>10}{'large':>11}{'least':>7}{'small':>7}{'large':>7}"
        f"{'tuples':>8}{'CPU':>6}{'net CPU':>9}"
    )
    for name in options.only or large_functions.SHAPES:
        codes = [large_functions.SHAPES[name](size) for size in sizes]
        copies = 1 if name == "nested" else options.copies  # It is quadratic: ten fill the memory.
        print_evaluation(name, *evaluation_costs(codes, catalog, copies, options.repeat))
    return True


def commands(options: argparse.Namespace) -> bool:
    loops = ("extract", "--set", "loops", "--no-cache")
    cases = [(name, name, shape, loops) for name, shape in LOOPS.items()] + [
        (name, f"{name} {label}", shape, ("transform", "--sequence", label))
        for label in options.sequence
        for name, shape in TRANSFORMS.items()
    ]
    print(f"{'':<12}{'CPU seconds':>15}{'growth':>7}{'net':>6}{'peak MB':>16}{'growth':>7}")
    results = [
        measure_command(title, shape, command, options.size)
        for name, title, shape, command in cases
        if name in (options.only or [name])
    ]
    return all(results)


def project(options: argparse.Namespace) -> bool:
    adopt_orphans()
    with tempfile.TemporaryDirectory() as scratch:
        measure_project(Path(scratch))
    return True


def program(options: argparse.Namespace) -> bool:
    """The program is one file, in which every function may reach every other."""
    choices = {name: ("--set", name) for name in ("effects", "parallelism", "cost")}
    choices["Flow"] = "--rules", str(Path(__file__).with_name("flow_question.dl"))
    print(f"{'':<12}{'CPU seconds':>15}{'growth':>7}{'net':>6}{'peak MB':>16}{'growth':>7}")
    verdicts = [
        measure_command(name, whole_program, ("extract", *words, "--no-cache"), options.size)
        for name, words in choices.items()
    ]
    return all(verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parts = parser.add_subparsers(required=True)
    of_rules, of_commands = parts.add_parser("rules"), parts.add_parser("commands")
    of_rules.set_defaults(run=rules)
    of_rules.add_argument("--only", action="append", choices=large_functions.SHAPES)
    of_rules.add_argument("--size", type=int, default=500, help="of the smaller, in blocks")
    of_rules.add_argument("--copies", type=int, default=10, help="in each evaluation")
    of_rules.add_argument("--repeat", type=int, default=3, help="take the best of this many")
    of_commands.set_defaults(run=commands)
    of_commands.add_argument("--only", action="append", choices=[*LOOPS, *TRANSFORMS])
    of_commands.add_argument("--size", type=int, default=500, help="of the smaller, in lines")
    of_commands.add_argument("--sequence", default="s", help="each label is measured alone")
    of_program = parts.add_parser("program")
    of_program.set_defaults(run=program)
    of_program.add_argument("--size", type=int, default=300, help="of the smaller, in functions")
    parts.add_parser("project").set_defaults(run=project)
    options = parser.parse_args()
    return 0 if options.run(options) else 1


if __name__ == "__main__":
    sys.exit(main())
