"""Trip counts and strides are held to what generated loops do when they are compiled and run."""

import random
import subprocess
from dataclasses import dataclass

import pytest

import featlog

LOOPS = 500
MOST_TRIPS = 2000
RANGES = {
    "signed char": (-128, 127),
    "unsigned char": (0, 255),
    "short": (-(2**15), 2**15 - 1),
    "int": (-(2**31), 2**31 - 1),
    "unsigned": (0, 2**32 - 1),
    "long": (-(2**63) + 1, 2**63 - 1),
    "unsigned long": (0, 2**63 - 1),
}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "!=": "!=", "==": "=="}
UPSETS = [
    "if (trips == 2) break;",
    "if (trips == 2) continue;",
    "if (trips == 2) i += 1;",
    "if (trips == 2) bump(&i, sizeof i);",
    "if (trips == 2) goto out;",
    "if (trips == 2) goto next; next:;",
    "if (trips == 2) limit += 3;",
    "switch (trips) { case 2: break; }",
    "do { if (trips == 2) break; } while (0);",
    "{ int i = 5; i++; }",
    "(void)sizeof(char[(++i, 1)]);",
    "(void)sizeof(*(++i, (char (*)[trips])0));",
    "(void)(char (*)[(++i, 1)])0;",
    "(void)(char (*)[(++i, 1)]){0};",
    "{ typedef char row[(++i, 1)]; }",
    "{ struct { char a[(++i, 1)]; } s; }",
    "{ __typeof__(char[(++i, 1)]) a, b; }",
    "{ static char (*p)[(++i, 1)]; }",
    "(void)__builtin_offsetof(struct { char a[9]; }, a[(++i, 1)]);",
    "(void)sizeof(i++), (void)_Alignof(char[i++]);",
    "__real__ i = i + 1;",
    "__real__ limit += 1;",
    "bump(&__real__ i, sizeof i);",
    "{ void nudge(int *p) { i++; } int z __attribute__((cleanup(nudge))); }",
]
# `seen` notes the iterator at the top of each iteration, and stops a loop that runs away.
HARNESS = f"""
#include <setjmp.h>
#include <stdio.h>
static jmp_buf away;
long trips;
static unsigned long previous, stride, uneven;
void bump(void *p, int size) {{ ++*(char *)p; }}
void seen(unsigned long i, int size) {{
    unsigned long step = (long)((i - previous) << (64 - 8 * size)) >> (64 - 8 * size);
    uneven |= trips > 1 && step != stride;
    stride = step, previous = i;
    if (++trips > {MOST_TRIPS}) longjmp(away, 1);
}}
extern void (*const loops[])(void);
int main(void) {{
    for (volatile int k = 0; k < {LOOPS}; k++) {{
        trips = uneven = 0;
        if (!setjmp(away)) loops[k]();
        printf("%ld %ld %ld\\n", trips, stride, uneven);
    }}
}}
"""


@dataclass
class Generated:
    text: str
    is_plain: bool
    """Far from its type's limits and undisturbed, so its trip count must be found."""


def generate(rng):
    kind = rng.choice(list(RANGES))
    step = rng.choice([1, 1, 2, 3, 7]) * rng.choice([1, -1])
    is_plain = rng.random() < 0.4
    centre = 60 if is_plain else rng.choice([0, 0, *RANGES[kind]])
    start, bound = (
        max(-(2**63) + 1, min(2**63 - 1, centre + rng.randint(-20, 20))) for _ in range(2)
    )
    operator = rng.choice(list(MIRRORED))
    if is_plain:
        operator = rng.choice(["<", "<="] if step > 0 else [">", ">="])
    suffix = "" if is_plain else rng.choice(["", "", "u", "L"])
    limit = rng.choice([f"{bound}{suffix}", "limit", "limit + 1", f"({bound} + 0)"])

    sign, size = "+" if step > 0 else "-", abs(step)
    updates = [f"i {sign}= {size}", f"i = i {sign} {size}", f"i += {step}", f"i = {step} + i"]
    update = rng.choice(updates + [f"i{sign}{sign}", f"{sign}{sign}i"] * 3 * (size == 1))
    shape = rng.choice(["for", "for", "while", "do", "while test", "do test"])
    side = f"({update})" if shape.endswith("test") else "i"
    if not is_plain and rng.random() < 0.2:
        side = f"({rng.choice(list(RANGES))}){side}"
    test = rng.choice([f"{side} {operator} {limit}", f"{limit} {MIRRORED[operator]} {side}"])
    if not is_plain and rng.random() < 0.1:
        test = side
    body = "seen(i, sizeof i); " + ("" if is_plain or rng.random() < 0.4 else rng.choice(UPSETS))
    before = "" if is_plain else rng.choice(["", "", "", "i++;", "if (!trips) i = 3;"])
    loop = {
        "for": f"for (i = {start}; {test}; {update}) {{ {body} }}",
        "while": f"while ({test}) {{ {body} {update}; }}",
        "do": f"do {{ {body} {update}; }} while ({test});",
        "while test": f"while ({test}) {{ {body} }}",
        "do test": f"do {{ {body} }} while ({test});",
    }[shape]
    limit_kind = kind if is_plain else rng.choice(list(RANGES))
    return Generated(
        f"{limit_kind} limit = {bound}; {kind} i = {start}; {before} {loop} out:;", is_plain
    )


@pytest.mark.parametrize("seed", [1, 2])
def test_trip_counts_and_strides_are_those_of_a_run(seed, write):
    rng = random.Random(seed)
    loops = [generate(rng) for _ in range(LOOPS)]
    lines = ["extern long trips; void seen(unsigned long, int), bump(void *, int);"]
    lines += [f"static void f{k}(void) {{ {loop.text} }}" for k, loop in enumerate(loops)]
    lines.append(f"void (*const loops[])(void) = {{ {', '.join(f'f{k}' for k in range(LOOPS))} }};")
    path = write("loops.c", "\n".join(lines))
    subprocess.run(
        ["gcc", "-w", "-fwrapv", path, write("main.c", HARNESS), "-o", "run"], check=True
    )
    output = subprocess.run(["./run"], capture_output=True, text=True, check=True).stdout
    runs = [tuple(map(int, line.split())) for line in output.splitlines()]

    rows = featlog.extract(path, sets="loops", level="loop", strict=True).to_arrow().to_pylist()
    for loop, row, (trips, stride, uneven) in zip(loops, rows, runs, strict=True):
        count = min(row["trip_count"], MOST_TRIPS + 1)
        assert count in ([trips] if loop.is_plain else [trips, -1]), loop.text
        assert row["loop_step"] or not loop.is_plain, loop.text
        if row["loop_step"] and trips > 1:
            assert (row["loop_step"], row["unit_stride"], uneven) == (
                stride,
                abs(stride) == 1,
                0,
            ), loop.text
    odd = [row["trip_count"] for loop, row in zip(loops, rows, strict=True) if not loop.is_plain]
    assert {-1, 0, 1} < set(odd)


HIDDEN = [
    "for (G = 0; G < 10; G++) { int z __attribute__((cleanup(bump))) = 0; n++; }",
    "G = 0; { __attribute__((__cleanup__(bump))) int z; } for (; G < 10; G++) n++;",
    "for (G = 0; G < 10; G++) other_name++, n++;",
    "for (other_name = 0; other_name < 10; other_name++) G++, n++;",
    "for (G = 0; G < 10; G++) labelled[0]++, n++;",
    "for (G = 0; G < 10; G++) { extern int G; G++, n++; }",
    "int i = 0; (void)sizeof(int[i += 5]); for (; i < 10; i++) n++;",
    "int end = 10; __real__ end = 5; for (int i = 0; i < end; i++) n++;",
    "do { for (int i = 0; i < 10; i++, ({ if (i == 5) break; })) n++; } while (0);",
    "for (int i = 0; i < overridden; i++) n++;",
]


def test_a_write_that_the_text_does_not_show_gives_no_wrong_count(write):
    head = """\
        int G; static void bump(int *p) { G++; }
        extern int other_name __attribute__((alias("G"))), labelled[1] __asm__("G");
        __attribute__((weak)) const int overridden = 10;
        """
    functions = "".join(
        f"int f{k}() {{ int n = 0; {t} return n; }}\n" for k, t in enumerate(HIDDEN)
    )
    calls = "".join(f'__builtin_printf("%d ", f{k}());' for k in range(len(HIDDEN)))
    main = write("main.c", f"const int overridden = 5; int main() {{ {calls} }}")
    path = write("loops.c", head + functions)
    subprocess.run(["gcc", "-w", "-std=gnu17", path, main, "-o", "run"], check=True)
    runs = map(int, subprocess.run(["./run"], capture_output=True).stdout.split())
    counts = featlog.extract(path, sets="loops", level="loop", strict=True).to_arrow()["trip_count"]
    for text, trips, count in zip(HIDDEN, runs, counts.to_pylist(), strict=True):
        assert trips != 10 and count in (trips, -1), text
