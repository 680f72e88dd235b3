"""Show what ten times the input costs `extract --set loops` and `transform`, as whole commands.

    python benchmarks/growth.py [--only NAME]... [--size N] [--sequence LABELS]

The status is 1 if CPU or memory grows more than twelve times. "Net" leaves out what the command
costs on the smallest input.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from usage import FEATLOG, verdict

GROWTH, MOST = 10, 12
LEAST_SIZE = 2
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


def cost(arguments: Sequence[str | Path]) -> tuple[float, int]:
    """CPU seconds and peak kilobytes, of the command and all that it waits for."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([FEATLOG, *arguments], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"featlog {' '.join(map(str, arguments))} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def measure(name: str, shape: Callable[[int], str], command: Sequence[str], size: int) -> bool:
    costs = []
    with tempfile.TemporaryDirectory() as scratch:
        for count in (LEAST_SIZE, size, GROWTH * size):
            (path := Path(scratch, "a.c")).write_text(shape(count))
            costs.append(cost([command[0], path, *command[1:]]))
    (least, _), (small, small_peak), (large, large_peak) = costs
    time, memory = large / small, large_peak / small_peak
    net = (large - least) / max(small - least, 0.01)
    print(
        f"{name:<12}{small:>7.2f}{large:>8.2f}{time:>7.1f}{net:>6.1f}"
        f"{small_peak // 1000:>8}{large_peak // 1000:>8}{memory:>7.1f}  "
        f"{verdict(max(time, memory), MOST)}",
        flush=True,
    )
    return max(time, memory) <= MOST


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", action="append", choices=[*LOOPS, *TRANSFORMS])
    parser.add_argument("--size", type=int, default=500, metavar="N", help="the smaller, in lines")
    parser.add_argument("--sequence", default="s", help="each label is measured alone")
    options = parser.parse_args()
    extract = ("extract", "--set", "loops", "--no-cache")
    cases = [(name, name, shape, extract) for name, shape in LOOPS.items()] + [
        (name, f"{name} {label}", shape, ("transform", "--sequence", label))
        for label in options.sequence
        for name, shape in TRANSFORMS.items()
    ]
    print(f"{'':<12}{'CPU seconds':>15}{'growth':>7}{'net':>6}{'peak MB':>16}{'growth':>7}")
    results = [
        measure(title, shape, command, options.size)
        for name, title, shape, command in cases
        if name in (options.only or [name])
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
