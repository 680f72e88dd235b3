"""Generated nests are run, and the addresses that they touch are held against the dependences."""

import random
import subprocess
from collections import defaultdict
from itertools import product

import pytest

import featlog

NESTS = 250
RULES = """
    .include "featlog.dl"
    .decl at(i: Instruction, line: number)
    at(i, line) :- instruction(i, _), statement_location(i, _, line, _).
    .decl known(from: number, to: number, depth: number, kind: symbol, distance: number)
    known(a, b, k, kind, d) :- dependence_distance(h, i, j, kind, d), at(i, a), at(j, b),
        natural_loop_depth(h, k).
    .decl unknown(from: number, to: number, depth: number, kind: symbol)
    unknown(a, b, k, kind) :- unknown_dependence(h, i, j, kind), at(i, a), at(j, b),
        natural_loop_depth(h, k).
    .decl direction(from: number, to: number, depth: number, direction: symbol)
    direction(a, b, k, d) :- dependence_direction(h, i, j, d), at(i, a), at(j, b),
        natural_loop_depth(h, k).
    """
PRELUDE = """\
#ifdef TRACED
#include <stdio.h>
#define T(x) (printf("%d %d %d %ld %d\\n", __LINE__, outer, inner, (long)&x, (int)sizeof x), &x)[0]
#define STEP(counter) counter++
#else
#define T(x) x
#define STEP(counter) 0
#endif
volatile int a[400], b[400], m[40][40], order[400];
volatile struct { int x, y[20]; } s[40];
int outer, inner;
"""
LOOPS = (
    "for (int V = 3; V < 8; V++)", "for (long V = 9; V > 2; V -= 2)",
    "for (unsigned V = 4; V != 13; V += 3)", "for (int V = k; V < k + 4; V++)",
    "for (unsigned char V = 4; V < 8; V++)",
)  # fmt: skip
INDICES = (
    "V",
    "V",
    "V",
    "V",
    "V + 1",
    "V - 1",
    "V - 2",
    "2 * V",
    "2 * V + 1",
    "15 - V",
    "3",
    "V + k",
)
ODD_INDICES = ("i + j", "i * k + j", "8 * i + j", "V * V", "V / 2", "(unsigned char)(V + 250)")
KINDS = {(True, False): "flow", (False, True): "anti", (True, True): "output"}


def index(choose, names):
    odd = choose(ODD_INDICES) if len(names) > 1 else choose(ODD_INDICES[3:])
    return choose([*INDICES, odd, odd]).replace("V", choose(names))


def reference(choose, shape, names):
    first, second = (choose(INDICES).replace("V", choose(names)) for _ in range(2))
    return {
        "array": f"{choose('aaab')}[{index(choose, names)}]",
        "matrix": f"m[{first}][{second}]",
        "pointer": f"{choose(['p', 'p', 'p', 'q', 'a'])}[{index(choose, names)}]",
        "walking": f"w[{choose('012')}]",
        "bytes": choose([f"p[{first}]", f"((volatile char *)p)[{second}]"]),
        "struct": choose([f"s[{first}].x", f"s[{first}].y[{choose(names)}]"]),
    }[shape]


def program(seed):
    """Each reference is volatile and has a line of its own. Gives the lines that write, too."""
    choose = random.Random(seed).choice
    lines, writes, depths = PRELUDE.splitlines(), set(), {}
    for number in range(NESTS):
        shape = choose(
            ["array", "array", "matrix", "matrix", "pointer", "walking", "bytes", "struct"]
        )
        names = choose(["i", "ij"])
        lines.append(f"int f{number}(volatile int *p, volatile int *q, int k) {{ int t = 0;")
        lines.append("volatile int *w = p;")
        for depth, (name, counter) in enumerate(zip(names, ("outer", "inner"), strict=False), 1):
            lines.append(f"{choose(LOOPS).replace('V', name)} {{ STEP({counter});")
            lines.append("#ifdef TRACED\ninner = 0;\n#endif" if depth == 1 else "w += 2;")
            lines[-1:] = lines[-1].split("\n")
            for _ in range(3 if depth == len(names) else 1):
                text, is_write = reference(choose, shape, names[:depth]), choose([True, False])
                lines.append(f"T({text}) = t;" if is_write else f"t += T({text});")
                writes.update([len(lines)] * is_write)
                depths[len(lines)] = number, depth
        lines.append("}" * len(names) + " return t; }")
    calls = "".join(f"f{number}(a + 20, a + 21, 5);" for number in range(NESTS))
    return "\n".join([*lines, f"int main() {{ {calls} }}\n"]), writes, depths


def meetings(depths):
    """The lines of two references that touched one byte, and how many iterations lay between."""
    subprocess.run(["gcc", "-w", "-DTRACED", "a.c", "-o", "traced"], check=True)
    touched = defaultdict(set)
    for record in subprocess.check_output("./traced", text=True).splitlines():
        line, outer, inner, address, size = map(int, record.split())
        for byte in range(address, address + size):
            touched[depths[line][0], byte].add((line, outer, inner))
    return {
        (a, b, (later - outer, deeper - inner)[: min(depths[a][1], depths[b][1])])
        for alike in set(map(frozenset, touched.values()))
        for (a, outer, inner), (b, later, deeper) in product(alike, alike)
    }


@pytest.mark.parametrize(("seed", "stage"), [(1, "early"), (2, "source")])
def test_no_dependence_is_missed_and_the_distances_are_those_that_happened(write, seed, stage):
    code, writes, depths = program(seed)
    names = "known", "unknown", "direction"
    tables = featlog.relations(write("a.c", code), names, rules=write("r.dl", RULES), stage=stage)
    known, unknown, directions = ({tuple(x.values()) for x in tables[n].to_pylist()} for n in names)
    happened, missed = set(), []
    for a, b, steps in meetings(depths):
        if not (kind := KINDS.get((a in writes, b in writes))) or (a == b and not any(steps)):
            continue
        for depth, step in enumerate(steps, 1):
            sign = "=" if not step else "<" if step > 0 else ">"
            missed += [(a, b, depth, sign)] * ((a, b, depth, sign) not in directions)
            if step >= 0 and not any(steps[: depth - 1]) and (a != b or step):
                happened.add((a, b, depth, kind, step))
    missed += [each for each in happened - known if each[:4] not in unknown]
    assert [(each, [code.split("\n")[n - 1] for n in each[:2]]) for each in missed] == []
    assert len(happened & known) > NESTS / 4
    # Only the loops' bounds, which the analysis does not use, keep the others from happening.
    assert len(happened & known) > len(known) / 2
