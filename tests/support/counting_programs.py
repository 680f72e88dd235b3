"""Generates C and C++ programs of several units that count for themselves.

Each function starts with a tick, and each arm and loop may have one: the statement `C[k]++`, alone
on its line. An instance of a template has its own k. A call of `probe` counts in the same way.
The program prints C, which is the truth for a profile.
"""

import random
import re
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import featlog

TYPES = ("int", "long", "short")
"""The index of an instance's type is added to the k of its ticks."""
SLOTS = 6000
PRELUDE = """\
#pragma once
extern long C[];
extern unsigned sink;
unsigned probe(unsigned x, int k);
void stop(unsigned x);
"""
CXX_PRELUDE = """\
#include <initializer_list>
template <class T> struct Slot;
template <> struct Slot<int> { enum { k = 0 }; };
template <> struct Slot<long> { enum { k = 1 }; };
template <> struct Slot<short> { enum { k = 2 }; };
"""
SUPPORT = f"""\
#include <stdio.h>
#include <stdlib.h>
long C[{SLOTS}];
unsigned sink;
unsigned probe(unsigned x, int k) {{ C[k]++; return x * 2654435761u >> 7; }}
void stop(unsigned x) {{ if (x % 5 == 0) exit(0); }}
__attribute__((destructor)) static void print(void) {{
    for (int k = 0; k < {SLOTS}; k++) if (C[k]) printf("%d %ld\\n", k, C[k]);
}}
"""


@dataclass
class Program:
    files: dict[str, list[str]] = field(default_factory=dict)
    units: list[str] = field(default_factory=list)
    """In the order in which they are linked."""
    runs: int = 1
    is_cxx: bool = False


class _Writer:
    """In the name of a callee, `@` stands for a type."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.is_cxx = seed % 3 != 0
        self.slots = self.names = 0
        self.callees, self.guards = [], []
        self.in_template = False

    def slot(self):
        self.slots += len(TYPES)
        return f"{self.slots} + Slot<T>::k" if self.in_template else str(self.slots)

    def name(self, start):
        self.names += 1
        return f"{start}{self.names}"

    def tick(self):
        if self.random.random() < 0.3:
            return f"x += probe(x, {self.slot()});"
        return f"C[{self.slot()}]++;"

    def call(self):
        argument = self.random.choice(["x", "x + 1", "x >> 1", "x ^ sink", "3", "4"])
        callee = self.random.choice(self.callees).replace("@", self.random.choice(TYPES))
        return f"{callee}({argument})"

    def test(self, depth=0):
        pick, n = self.random.random(), self.random.randint(2, 5)
        if pick < 0.2 and depth < 2:
            operator = self.random.choice(["&&", "||"])
            return f"({self.test(depth + 1)} {operator} {self.test(depth + 1)})"
        if pick < 0.35 and self.callees:
            return self.random.choice(["", "!"]) + self.call()
        return self.random.choice([f"x % {n} == 0", f"x & {n}", f"x % 7 > {n}", f"!(x % {n})"])

    def block(self, depth, in_loop=False):
        lines = [self.tick()] if self.random.random() < 0.8 else []
        for _ in range(self.random.randint(0, 2)):
            lines += self.statement(depth, in_loop)
        return lines

    def statement(self, depth, in_loop):
        kinds = ["tick", "mix", "call", "call", "leave", "select"]
        if depth:
            kinds += ["if", "if", "else", "for", "while", "switch", "macro"]
            kinds += ["try", "throw", "guard", "lambda"] if self.is_cxx else []
        kind, n = self.random.choice(kinds), self.random.randint(2, 4)

        def inner(in_loop=in_loop):
            return self.block(depth - 1, in_loop)

        if kind == "call" and self.callees:
            return [f"x += {self.call()};", self.tick()]
        if kind == "mix":
            return [f"x = x * {n + 1} + sink++;"]
        if kind == "select":
            return [f"if (x % 11 > {n})", f"x = {self.random.choice(['-x', '9', 'x + 2'])};"]
        if kind == "leave":
            ways = ["return x;", "return 0;", *(["break;", "continue;"] if in_loop else [])]
            return [f"if ({self.test()})", self.random.choice(ways), self.tick()]
        if kind == "if":
            return [f"if ({self.test()}) {{", *inner(), "}"]
        if kind == "else":
            return [f"if ({self.test()}) {{", *inner(), "} else {", *inner(), "}"]
        if kind == "for":
            i = self.name("i")
            head = f"for (unsigned {i} = 0; {i} < {self.random.choice([n, f'x % {n}'])}; {i}++) {{"
            return [head, *inner(True), "}"]
        if kind == "while":
            i = self.name("i")
            return ["{", f"int {i} = {n};", "do {", *inner(True), f"}} while (--{i});", "}"]
        if kind == "switch":
            lines = ["switch (x % 5) {"]
            for label in ("case 0:", "case 1: case 3:", "default:"):
                lines += [label + " {", *inner(False), "}", self.random.choice(["break;", ""])]
            return [*lines, "}"]
        if kind == "macro":
            return [f"TWO({self.slot()}, {self.slot()})"]
        if kind == "try":
            caught = self.random.choice(["int", "long", "..."])
            return ["try {", *inner(), *inner(), f"}} catch ({caught}) {{", *inner(), "}"]
        if kind == "throw":
            thrown = self.random.choice(["1", "2L"])
            return [f"if (x % {n + 2} == 1) {{", self.tick(), f"throw {thrown};", "}"]
        if kind == "guard" and self.guards:
            return ["{", f"{self.random.choice(self.guards)} {self.name('g')}(x);", *inner(), "}"]
        if kind == "lambda" and not self.in_template:
            body = [f"C[{self.slot()}]++; // entry", *self.block(depth - 1), "return x;"]
            return ["x += [](unsigned x) -> unsigned {", *body, "}(x);"]
        return [self.tick()]

    def function(self, head, name, is_template=False):
        self.in_template = is_template
        lines = [f"{head}unsigned {name}(unsigned x) {{", f"C[{self.slot()}]++; // entry"]
        shape = self.random.random()
        if shape < 0.15:
            lines += [f"if ({self.test()})", "return 1;", self.tick(), "return 0;"]
        elif shape < 0.25:
            own = f"{name}<T>" if is_template else name
            lines += ["if (x < 8)", "return x;", f"C[{self.slot()}]++;", f"return {own}(x / 64);"]
        else:
            for _ in range(self.random.randint(1, 3)):
                lines += self.statement(self.random.randint(0, 2), False)
            lines.append("return x;")
        self.in_template = False
        self.callees.append(f"{name}<@>" if is_template else name)
        return [*lines, "}"]

    def guard(self):
        self.guards.append(name := self.name("Guard"))
        made = [f"{name}(unsigned x) : kept(x) {{", f"C[{self.slot()}]++; // entry", "}"]
        gone = [f"~{name}() {{", f"C[{self.slot()}]++; // entry", "if (kept & 1)"]
        gone += [f"C[{self.slot()}]++;", "}"]
        return [f"struct {name} {{", "unsigned kept;", *made, *gone, "};"]

    def header(self):
        lines = (PRELUDE + (CXX_PRELUDE if self.is_cxx else "")).splitlines()
        lines.append("#define TWO(j, k) if (x & 2) C[j]++; if (x % 3) C[k]++;")
        lines += self.guard() if self.is_cxx else []
        heads = ["static inline "]
        heads += ["inline ", "template <class T> ", "template <class T> "] if self.is_cxx else []
        for _ in range(self.random.randint(2, 4)):
            head = self.random.choice(heads)
            lines += self.function(head, self.name("shared"), head.startswith("template"))
        return lines

    def unit(self, entry):
        """Static functions have the same names in all units."""
        shared, lines = list(self.callees), ['#include "../shared.h"']
        for k in range(self.random.randint(1, 3)):
            lines += self.function("static ", f"helper{k}")
        lines += self.function("", self.name("work"))
        called, self.callees = self.callees[len(shared) :], shared
        lines += [f"unsigned {entry}(unsigned x) {{", f"C[{self.slot()}]++; // entry"]
        for callee in [*called, *shared]:
            call = f"x += {callee.replace('@', self.random.choice(TYPES))}(x);"
            lines += ["try {", call, "} catch (...) {", self.tick(), "}"] if self.is_cxx else [call]
        return [*lines, "return x;", "}"]


def generate(seed):
    writer = _Writer(seed)
    suffix = ".cc" if writer.is_cxx else ".c"
    program = Program(runs=writer.random.randint(1, 2), is_cxx=writer.is_cxx)
    program.files["shared.h"] = writer.header()
    entries = [f"entry{k}" for k in range(writer.random.randint(2, 3))]
    for k, entry in enumerate(entries):
        program.units.append(f"part{k}/{writer.random.choice(['util', 'main'])}{suffix}")
        program.files[program.units[-1]] = writer.unit(entry)
    lines = ['#include "shared.h"', *(f"unsigned {entry}(unsigned);" for entry in entries)]
    lines += ["int main(int count, char **words) {", f"C[{writer.slot()}]++; // entry"]
    lines += ["unsigned x = count;", "for (int k = 0; k < 30; k++) {"]
    lines += [f"x += {entry}(x + k);" for entry in entries]
    lines += ["if (k > 20)", "stop(x);", writer.tick(), "}", "return 0;", "}"]
    program.files[f"main{suffix}"] = lines
    program.units.append(f"main{suffix}")
    writer.random.shuffle(program.units)
    return program


def train(program, folder, flags, cc="gcc"):
    """Builds each unit in its own folder, runs the program, and gives its own counts."""
    source = folder / "source"
    for name, lines in program.files.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text("\n".join(lines) + "\n")
    for unit in map(Path, program.units):
        subprocess.run([cc, *flags, "-w", "-c", unit.name], cwd=source / unit.parent, check=True)
    (folder / "support.c").write_text(SUPPORT)
    language = ["-xc++"] if program.is_cxx else []
    subprocess.run([cc, *language, "-c", "support.c"], cwd=folder, check=True)
    objects = [source / Path(unit).with_suffix(".o") for unit in program.units]
    libraries = ["-lstdc++"] if program.is_cxx else []
    subprocess.run([cc, *objects, "support.o", "--coverage", *libraries], cwd=folder, check=True)
    counts = Counter()
    for run in range(program.runs):
        printed = subprocess.check_output(["./a.out", *["x"] * run], cwd=folder, text=True)
        counts.update({int(k): int(n) for k, n in map(str.split, printed.splitlines())})
    return counts


RULES = Path(__file__).with_name("counting_programs.dl")


class Count(NamedTuple):
    kind: str
    place: str
    true: int | None
    found: int | None


def compare(program, counts, folder, unoptimised=(), **options):
    """featlog's counts beside the true ones.

    For blocks and edges, the truth is what an earlier call gave for an `unoptimised` build.
    """
    source = (folder / "source").resolve()
    options |= {"rules": RULES, "profile": source, "strict": True}
    tables = featlog.relations(source, ["tick", "entered", "counted"], **options)
    truth = {each.place: each.found for each in unoptimised}

    def rows(name):
        for row in tables[name].to_pylist():
            file = Path(row["file"]).resolve().relative_to(source).as_posix()
            yield (
                row,
                file,
                f"{file}:{row['line']} in {row['name']}",
                None if row["n"] < 0 else row["n"],
            )

    for row, _, place, n in rows("tick"):
        yield Count("statements", f"{place}, slot {row['slot']}", counts[row["slot"]], n)
    for row, file, place, n in rows("entered"):
        slot = re.fullmatch(r"C\[(\d+)( \+ Slot)?.*// entry", program.files[file][row["line"]])
        instance = TYPES.index(re.search(r"<(\w+)>\(", row["name"])[1]) if slot[2] else 0
        yield Count("functions", place, counts[int(slot[1]) + instance], n)
    for row, _, start, n in rows("counted"):
        place = f"{start}, from block {row['from']} to {row['to']}"
        yield Count("blocks and edges", place, truth.get(place), n)


def is_wrong(count):
    return None not in (count.true, count.found) and count.true != count.found
