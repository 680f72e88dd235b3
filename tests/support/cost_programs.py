"""Generates C with nests and calls that count their own costs, and holds the set `cost` to them.

All the work is on volatile objects, so no compiler may remove or merge any of it.
"""

import random
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import featlog

UNITS = ("flops", "loads", "stores")
PRELUDE = r"""
#include <setjmp.h>
volatile double real;
volatile int data;
jmp_buf out;
#ifndef WATCH
#define WATCH
#define ADD(f, l, s) 0
#define STEP
#define DATA data
#define RUN(call) call;
#endif
#define ONE ADD(1, 1, 1), real = real * 1.5;
#define TWO ADD(2, 2, 1), real = real / 3.0 - real;
#define STORE ADD(0, 0, 1), real = 2;
#define MIN(a, b) ((a) < (b) ? (a) : (b))
"""
COUNTING = r"""
#include <stdio.h>
#include <stdlib.h>
long now[3], steps, least[9999][3], most[9999][3], runs[9999];
typedef struct { int line; long at[3]; } Watch;
static void record(Watch *w) {
    for (int u = 0; u < 3; u++) {
        long n = now[u] - w->at[u];
        if (!runs[w->line] || n < least[w->line][u]) least[w->line][u] = n;
        if (!runs[w->line] || n > most[w->line][u]) most[w->line][u] = n;
    }
    runs[w->line]++;
}
__attribute__((destructor)) static void report(void) {
    for (int l = 0; l < 9999; l++)
        for (int u = 0; u < 3 && runs[l]; u++)
            printf("%d %d %ld %ld\n", l, u, least[l][u], most[l][u]);
}
#define WATCH __attribute__((cleanup(record))) Watch w = {__LINE__, {now[0], now[1], now[2]}};
#define ADD(f, l, s) (now[0] += f, now[1] += l, now[2] += s)
#define STEP if (++steps > 6000000) longjmp(out, 1);
#define DATA (ADD(0, 1, 0), rand() % 5)
#define RUN(call) for (int k = 0; k < 3; k++) { steps = 0; if (!setjmp(out)) call; }
"""
TYPES = ["int"] * 8 + ["long", "long", "unsigned", "unsigned long", "short", "unsigned char"]


class Generator:
    """Writes each function and each loop on a line of its own, by which its counts are known."""

    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        self.lines = PRELUDE.splitlines()
        self.callees: list[str] = []
        self.names = 0

    def program(self, groups: int) -> str:
        entries = [self.group() for _ in range(groups)]
        runs = " ".join(f"RUN({entry}())" for entry in entries)
        return "\n".join([*self.lines, f"int main(void) {{ {runs} }}", ""])

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def group(self) -> str:
        self.callees = []
        # Some groups are plain nests, so that long loops are often counted exactly.
        self.oddity = self.chance.choice([0, 0, 0.1, 0.3])
        for _ in range(self.chance.randrange(3)):
            name = self.function(["a", "b"], self.chance.randint(1, 2))
            self.callees.append(name)
            if self.is_odd():
                self.lines.append(f"void (*{name}_pointer)(int, int) = {name};")
                self.callees.append(f"{name}_pointer")
        return self.function([], self.chance.randint(2, 4))

    def function(self, parameters: list[str], depth: int) -> str:
        name = self.name("f")
        listed = ", ".join(f"int {each}" for each in parameters) or "void"
        linkage = self.chance.choice(["", "static"])
        self.lines.append(f"{linkage} void {name}({listed}) {{ WATCH")
        self.loop(parameters, depth)
        self.statement(parameters, 1, in_loop=False)
        self.lines.append("}")
        return name

    def is_odd(self) -> bool:
        return self.chance.random() < self.oddity

    def value(self, known: list[str], constants: list[int]) -> str:
        pick = self.chance.choice
        if not known or self.chance.random() < 0.35:
            return str(pick(constants))
        x, y, k = pick(known), pick(known), pick([1, 1, 2, 3])
        if self.is_odd():
            bent = [f"{x} / {k}", f"{x} % 7", f"{x} * {y}", f"MIN({x}, 9)", f"{x} >> 1", "DATA"]
            return f"({pick([*bent, f'{x} & 5', f'(signed char) {x}', f'{x} * 2u', f'-{x}'])})"
        linear = [f"{x} + {k}", f"{x} - {k}", f"{x} + {y}", f"2 * {x}", f"140 - {x}", f"{x} - {y}"]
        return f"({pick([x] * 8 + linear)})"

    def loop(self, known: list[str], depth: int) -> None:
        pick = self.chance.choice
        i, kind = self.name("i"), pick(TYPES)
        low, high = self.value(known, [0, 0, 1, 2]), self.value(known, [3, 7, 20, 135, 140])
        if self.chance.random() < 0.5:
            low = "0"
        step = pick([2, 3]) if self.is_odd() else 1
        end = f"{i}_end"
        start, head, tail = pick(
            [
                *[(low, f"for (; {i} < {end}; {i} += {step}) {{", "}")] * 4,
                (low, f"for (; {i} <= {end}; {i} += {step}) {{", "}"),
                (low, f"for (; {end} > {i} + 1; {i} += {step}) {{", "}"),
                (low, f"for (; {i} != {end}; {i} += {step}) {{", "}"),
                (end, f"for (; {i} > 1; {i} -= {step}) {{", "}"),
                (end, f"for (; {i} >= 0; {i} -= {step}) {{", "}"),
                (end, f"while ({i}--) {{", "}"),
                (low, "do {", f"}} while (++{i} < {end});"),
            ]
        )
        self.lines.append(f"{{ {pick([kind, 'int'])} {end} = {high}; {kind} {i} = {start};")
        self.lines.append(f"WATCH {head} STEP")
        inner = [*known, i, i]
        if depth > 1 and self.chance.random() < 0.7:
            self.loop(inner, depth - 1)
        for _ in range(self.chance.randint(1, 2)):
            self.statement(inner, depth - 1, in_loop=True)
        self.lines.append(f"{tail} }}")

    def condition(self, known: list[str]) -> str:
        sign = self.chance.choice(["<", "<=", "==", "!=", ">"])
        left = self.chance.choice(["DATA", self.value(known, [1]), self.value(known, [2])])
        return f"{left} {sign} {self.value(known, [0, 2, 3, 70])}"

    def statement(self, known: list[str], depth: int, in_loop: bool) -> None:
        pick = self.chance.choice
        if self.is_odd():
            jump = pick(["return", "longjmp(out, 1)", *(["break", "continue"] if in_loop else [])])
            self.lines.append(f"if ({self.condition(known)}) {jump};")
        if self.is_odd():
            cases = "case 0: ONE case 1: STORE break; case 3: TWO break; default: ONE"
            self.lines.append(f"switch ({self.value(known, [1])}) {{ {cases} }}")
        elif self.is_odd():
            self.lines.append(f"if ({self.condition(known)}) {{")
            self.statement(known, depth, in_loop)
            self.lines.append(f"}} else {{ {pick(['', 'ONE', 'STORE'])} }}")
        elif self.callees and self.chance.random() < 0.4:
            arguments = ", ".join(self.value(known, [0, 4, 30, 150]) for _ in range(2))
            self.lines.append(f"{pick(self.callees)}({arguments});")
        elif depth > 0 and self.chance.random() < 0.15:
            self.loop(known, depth)
        else:
            self.lines.append(pick(["ONE", "TWO", "STORE"]))


@dataclass
class Outcome:
    tally: Counter[str] = field(default_factory=Counter)
    wrong: list[str] = field(default_factory=list)


def counted(source: Path) -> dict[tuple[int, str], tuple[int, int]]:
    """Gives the least and the greatest count of a run, for each line that is watched and unit."""
    binary, header = source.with_suffix(""), source.with_suffix(".h")
    header.write_text(COUNTING)
    subprocess.run(["gcc", "-w", "-fwrapv", "-include", header, source, "-o", binary], check=True)
    printed = subprocess.run([binary], check=True, capture_output=True, text=True).stdout
    rows = (map(int, line.split()) for line in printed.splitlines())
    return {(line, UNITS[unit]): (least, most) for line, unit, least, most in rows}


def compare(source: Path, levels: tuple[str, ...] = ("function",), **options: str) -> Outcome:
    """Holds each exact count of the file to every run of its function or loop."""
    runs, outcome = counted(source), Outcome()
    lines = source.read_text().splitlines()
    for level in levels:
        table = featlog.extract(source, sets="cost", level=level, flags="-w", jobs=1, **options)
        for row in table.to_arrow().to_pylist():
            line = row["line"]
            # A `do` loop may be placed at the first loop in its body, or at its function.
            is_misplaced = "do {" in "".join(lines[line - 3 : line]) or "void" in lines[line - 1]
            if level != "function" and is_misplaced:
                continue
            for unit in UNITS:
                if (seen := runs.get((line, unit))) is None:
                    continue
                exact = row[f"exact_{unit}"]
                outcome.tally["constant"] += seen[0] == seen[1]
                outcome.tally["exact"] += exact is not None
                if exact is not None and seen != (exact, exact):
                    outcome.wrong.append(f"{source}:{line}: {exact} {unit}, but {seen} were run")
    return outcome
