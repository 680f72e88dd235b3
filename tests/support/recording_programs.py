"""Generates C programs of several files that record their writes, calls and flows when they run.

The macros do nothing in the code that featlog reads. No branch depends on the source, so a sink
that prints other numbers when the source changes was reached by a flow of values.
"""

import random
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import featlog

RULES = Path(__file__).with_suffix(".dl")
FILES, FUNCTIONS = 3, 9
GLOBAL_NAME = re.compile(r"\b([fgk]\d|start\d|own|table|begin)\b")
PARAMETERS = "(struct node *n, unsigned *p, unsigned v, int fuel)"

HEADER = f"""#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct node;
typedef unsigned step{PARAMETERS};
struct pair {{ unsigned x; unsigned *y; }};
struct node {{
  unsigned a, b, cells[2];
  struct node *next;
  unsigned *ref;
  step *run;
  struct pair in;
  union {{ unsigned long bits; unsigned *p; }} u;
}};
#define NODE(next, ref, run) {{1, 2, {{3, 4}}, next, ref, run, {{5, ref}}, {{.p = ref}}}}
#ifdef RECORD
void born(void *at, size_t size, const char *name, int is_local), wrote(void *at, int place);
void *alive(void *at), enter(const char *name), leave(void);
extern int calling;
#define BORN(x, name, is_local) born(&(x), sizeof(x), name, is_local)
#define P(x) ((__typeof__(x))alive(x))
#define SET(x, value) {{ unsigned w = value, *at = &(x); wrote(at, __LINE__); *at = w; }}
#define ENTER enter(__func__)
#define LEAVE leave()
#define CALLING calling = __LINE__
#else
#define BORN(x, name, is_local)
#define P(x) (x)
#define SET(x, value) x = value
#define ENTER
#define LEAVE
#define CALLING
#endif
"""

RECORDER = r"""#include <stdio.h>
#include <stdlib.h>
static struct { char *at; size_t size; const char *name; int frame, time; } objects[100000];
static struct { const char *name; int time; } frames[100];
static int count, depth, now;
int calling;
int rand(void) { return atoi(getenv("SOURCE")); }
void born(void *at, size_t size, const char *name, int is_local) {
  objects[count++] = (__typeof__(*objects)){at, size, name, is_local ? depth : 0, now};
}
static int find(char *at) {
  for (int k = count; k--;)
    if (at >= objects[k].at && at < objects[k].at + objects[k].size) return k;
  exit(0); /* A dead local was read where a live one now lies. */
}
/* The run ends before it would use a local of a function that has returned. */
void *alive(void *at) { if (objects[find(at)].frame < 0) exit(0); return at; }
void wrote(void *at, int line) {
  int k = find(at);
  printf("write %d %s\n", line, objects[k].name);
  for (int d = 1; d <= depth; d++)
    if (objects[k].time < frames[d].time) printf("changes %s\n", frames[d].name);
}
void enter(const char *name) {
  if (calling) printf("call %d %s\n", calling, name);
  calling = 0;
  frames[++depth] = (__typeof__(*frames)){name, ++now};
}
void leave(void) {
  for (int k = 0; k < count; k++) if (objects[k].frame == depth) objects[k].frame = -1;
  depth--;
}
"""


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.steps = [f"f{k}" for k in range(FUNCTIONS) if k % 3]
        self.makers = [f"f{k}" for k in range(FUNCTIONS) if not k % 3]
        self.is_quiet = False

    def pick(self, *choices):
        """Takes one of some texts, or of some functions that make a text."""
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def unit(self):
        return self.random.randrange(FILES)

    def lasting_node(self):
        return self.pick("n", "h", "h", f"&g{self.unit()}", "&own", "P(n)->next", "P(h)->next")

    def node(self):
        return self.pick("&local", "&local", "h", "n", "local.next", self.lasting_node)

    def held_number(self, node):
        return self.pick(f"P({node})->ref", f"P({node})->in.y", f"P({node})->u.p")

    def member(self, node):
        return f"P({node})->" + self.pick("a", "b", "cells[fuel & 1]", "cells[0]", "in.x")

    def lasting_number(self):
        node = self.lasting_node()
        return self.pick("p", f"&k{self.unit()}", f"&{self.member(node)}", self.held_number(node))

    def number(self):
        node = self.node()
        return self.pick("&t", "q", f"&{self.member(node)}", self.held_number(node), "p")

    def place(self):
        if self.is_quiet:
            return self.pick("t", "*P(local.ref)", "*P(q)", self.member("&local"))
        return self.pick(f"*P({self.number()})", self.member(self.node()), f"k{self.unit()}")

    def value(self):
        read = self.pick(f"*P({self.number()})", self.member(self.node()))
        return self.pick("v", "7u", "t", read, read, f"v * 3 + {read}")

    def arguments(self):
        return f"({self.node()}, {self.number()}, {self.value()}, fuel - 1)"

    def call(self):
        step, maker = self.pick(*self.steps), self.pick(*self.makers)
        target = self.pick(step, step, f"P({self.node()})->run", "table[fuel & 1]")
        made = self.pick(f"t = {target}", f"v = {target}", f"h = {maker}")
        return f"if (fuel > 0) {{ CALLING; {made}{self.arguments()}; }}"

    def link(self):
        node, number = self.lasting_node(), self.lasting_number()
        return self.pick(
            f"P({self.node()})->next = {node};",
            f"{self.held_number(self.node())} = {number};",
            f"P({self.node()})->u.bits = (unsigned long){number};",
            f"P({self.node()})->run = {self.pick(*self.steps)};",
            f"*P({self.node()}) = *P({node});",
            f"P({self.node()})->in = P({node})->in;",
            f"memmove(P({self.node()}), P({node}), sizeof *n);",
        )

    def statement(self):
        write = f"SET({self.place()}, {self.value()} + {self.random.randrange(1, 10**6)});"
        own = self.pick(
            f"q = {self.number()};",
            f"local.ref = {self.number()};",
            f"if (fuel & 1) q = {self.number()};",
            f"v = {self.value()};",
        )
        if self.is_quiet:
            return self.pick(write, write, own, own, self.call)
        sink = f'printf("sink %d %u\\n", __LINE__, {self.value()});'
        allocation = (
            f'h = malloc(sizeof *h); BORN(*h, "heap", 0); *h = *P({self.pick("n", "&own")});'
        )
        return self.pick(write, write, own, sink, sink, allocation, self.link, self.call, self.call)

    def function(self, name):
        self.is_quiet = self.random.random() < 0.4
        body = [self.statement() for _ in range(self.random.randint(2, 8))]
        if not self.is_quiet and self.random.random() < 0.4:
            body.insert(0, "v = rand();")
        result = self.value() if name in self.steps else self.lasting_node()
        kind = self.result_type(name)
        return [
            f"__attribute__((noinline)) {kind} {name}{PARAMETERS} {{",
            f"unsigned t = 0, *q = &t; struct node *h = n, local = NODE(n, &t, {self.steps[0]});",
            'ENTER; BORN(t, "t", 1); BORN(local, "local", 1);',
            *body,
            f"{kind} result = {result}; LEAVE; return result; }}",
        ]

    def result_type(self, name):
        return "unsigned" if name in self.steps else "struct node *"

    def files(self, first_line):
        names = [f"f{k}" for k in range(FUNCTIONS)]
        shared = [f"{self.result_type(name)} {name}{PARAMETERS};" for name in names]
        shared += [f"extern struct node g{k}; extern unsigned k{k};" for k in range(FILES)]
        shared += [f"void start{k}(void);" for k in range(FILES)]
        files = {"program.h": "\n".join(shared)}
        for k in range(FILES):
            lines = [
                f"#line {first_line + 1000 * (k + 1)}",  # A line then tells its file.
                f"unsigned k{k};",
                f"struct node g{k} = NODE(&g{self.unit()}, &k{k}, {self.pick(*self.steps)});",
                f"static struct node own = NODE(&own, &own.b, {self.pick(*self.steps)});",
                f"static step *const table[] = {{{', '.join(self.random.sample(self.steps, 2))}}};",
                f'void start{k}(void) {{ BORN(k{k}, "k{k}", 0); BORN(g{k}, "g{k}", 0);',
                'BORN(own, "own", 0); }',
                *(line for name in names[k::FILES] for line in self.function(name)),
            ]
            files[f"unit{k}.c"] = "\n".join(lines)
        calls = [f"{self.pick(*names)}(&root, &number, 1, 3);" for _ in range(8)]
        files["main.c"] = "\n".join([
            "void begin(void) {",
            f"unsigned number = 0; struct node root = NODE(&root, &number, {self.steps[1]});",
            'BORN(number, "number", 0); BORN(root, "root", 0);',
            *(f"start{k}();" for k in range(FILES)),
            *calls,
            "}",
        ])  # fmt: skip
        return files


@dataclass
class Events:
    """Holds lines with the objects written or functions called, and the lines and functions hit."""

    writes: set = field(default_factory=set)
    calls: set = field(default_factory=set)
    flows: set = field(default_factory=set)
    changers: set = field(default_factory=set)


def write_programs(seeds, folder):
    """Puts several programs into the same files, under names of their own, to share the compiles.

    Each is still run alone, since `main` picks one by its argument.
    """
    files = {}
    for number, seed in enumerate(seeds):
        for name, text in Generator(seed).files(10_000 * number).items():
            start = HEADER if name == "program.h" else '#include "program.h"\n'
            files[name] = files.get(name, start) + GLOBAL_NAME.sub(rf"\g<0>_{number}", text) + "\n"
    cases = "".join(f"case {k}: begin_{k}(); break;\n" for k in range(len(seeds)))
    files["main.c"] += f"int main(int n, char **words) {{ switch (atoi(words[1])) {{{cases}}} }}\n"
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)


def happened(folder, count):
    program = folder / "recorded"
    command = ["gcc", "-w", "-DRECORD", *folder.glob("*.c"), "-xc", "-", "-o", program]
    subprocess.run(command, input=RECORDER, text=True, check=True)
    first, second = (
        "".join(
            subprocess.check_output([program, str(k)], env={"SOURCE": source}, text=True)
            for k in range(count)
        ).splitlines()
        for source in ("11", "1234567")
    )
    program.unlink()
    events = Events()
    for line, other in zip(first, second, strict=True):
        match line.split():
            case "write", place, name:
                events.writes.add((int(place), name))
            case "call", place, name:
                events.calls.add((int(place), name))
            case "sink", place, _ if line != other:
                events.flows.add(int(place))
            case "changes", name:
                events.changers.add(name)
    return events


def predicted(folder, **options):
    names = "seen_write", "seen_call", "seen_flow", "seen_change"
    tables = featlog.relations(folder, names, rules=RULES, jobs=1, strict=True, **options)
    writes, calls, flows, changers = (
        set(zip(*tables[name].to_pydict().values(), strict=True)) for name in names
    )
    return Events(writes, calls, {x for (x,) in flows}, {x for (x,) in changers})


def missed(real, found, stage):
    """Lists what happened and was not predicted. A later stage may drop stores and calls."""
    writes = {
        (line, name)
        for line, name in real.writes - found.writes
        if stage == "source" and (name not in ("t", "local") or (line, "") in found.writes)
    }
    calls = {
        (line, name)
        for line, name in real.calls - found.calls
        if stage == "source" or (line, "") in found.calls
    }
    lost = writes, calls, real.flows - found.flows, real.changers - found.changers
    return [each for group in lost for each in sorted(group)]
