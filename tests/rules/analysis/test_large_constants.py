"""Constants near the limits of their types, held to what the code does when it is run."""

import random
import subprocess

import pytest
import toolchains

import featlog

LOOPS = 250
MOST_TRIPS = 3000
BITS = {
    "unsigned char": 8, "signed char": 8, "unsigned short": 16, "int": 32, "unsigned": 32,
    "long": 64, "unsigned long": 64,
}  # fmt: skip
HARNESS = f"""
#include <setjmp.h>
#include <stdio.h>
static jmp_buf away;
static long trips;
void seen(unsigned long i) {{ if (++trips > {MOST_TRIPS}) longjmp(away, 1); }}
extern void (*const loops[])(void);
int main(void) {{
    for (volatile int k = 0; k < {LOOPS}; k++) {{
        trips = 0;
        if (!setjmp(away)) loops[k]();
        printf("%ld\\n", trips);
    }}
}}
"""


def plain_loop(rng):
    """One that crosses the middle of an unsigned type without wrapping, so it has a count."""
    kind = rng.choice(["unsigned", "unsigned long"])
    unit = 2 ** (BITS[kind] - rng.choice([5, 8]))
    size, step = 2 ** BITS[kind], unit * rng.randint(1, 3)
    low, high = rng.randint(step, size // 2), rng.randint(size // 2, size - step - 1)
    start, test, update = rng.choice(
        [
            (low, f"i {rng.choice(['<', '<='])} {high}u", f"i += {step}u"),
            (high, f"{low}u {rng.choice(['<', '<='])} i", f"i -= {step}u"),
            (high, f"i != {high + 7}u", "i++"),
        ]
    )
    return f"for ({kind} i = {start}u; {test}; {update}) seen(i);"


def odd_loop(rng):
    kind, other = rng.choice(list(BITS)), rng.choice(list(BITS))
    size = 2 ** BITS[kind]
    unit = rng.choice([1, 1, size // 16, size // 128])
    centre = rng.choice([0, size // 2, size // 4])
    start, bound = ((centre + unit * rng.randint(-9, 9)) % size for _ in range(2))
    step = unit * rng.choice([1, 2, 3, -1, -2]) % size
    side = rng.choice(["i"] * 5 + [f"({other})i", f"({other})i + 3", "~i", "-i", "i * 3", "i << 1"])
    limit = rng.choice([f"({kind}){bound}u", f"({other}){bound}u", "limit"])
    test = rng.sample([side, limit], 2)
    operator = rng.choice(["<", "<=", ">", ">=", "!="])
    update = rng.choice([f"i += ({kind}){step}u", f"i -= ({kind}){size - step}u"])
    return (
        f"{rng.choice([kind, other])} limit = {bound}u; "
        f"for ({kind} i = {start}u; {test[0]} {operator} {test[1]}; {update}) seen(i);"
    )


def run_loops(write, seed):
    """The text of each loop, and how often its body ran. Those with even numbers are plain."""
    rng = random.Random(seed)
    loops = [odd_loop(rng) if k % 2 else plain_loop(rng) for k in range(LOOPS)]
    lines = ["void seen(unsigned long);"]
    lines += [f"void f{k}(void) {{ {loop} }}" for k, loop in enumerate(loops)]
    lines.append(f"void (*const loops[])(void) = {{ {', '.join(f'f{k}' for k in range(LOOPS))} }};")
    files = write("loops.c", "\n".join(lines)), write("main.c", HARNESS)
    subprocess.run(["gcc", "-w", "-fwrapv", *files, "-o", "run"], check=True)
    output = subprocess.run(["./run"], capture_output=True, text=True, check=True).stdout
    return loops, list(map(int, output.split()))


def column(path, name, level, sets, **options):
    table = featlog.extract(path, sets=sets, level=level, **options).to_arrow()
    return dict(zip(table["function"].to_pylist(), table[name].to_pylist(), strict=True))


def repeats(path, **options):
    return column(path, "known_repeats", "natural_loop", "natural_loops", **options)


@pytest.mark.parametrize(
    ("seed", "cc", "stage", "has_plugin"),
    [
        (1, "gcc-12", "source", True),
        (2, "gcc-12", "early", False),
        (3, "newest", "early", True),
        (4, "clang", "source", True),
    ],
)
def test_known_repeats_are_those_of_a_run(write, monkeypatch, seed, cc, stage, has_plugin):
    if not has_plugin:
        monkeypatch.setenv("FEATLOG_NO_PLUGIN", "1")
    loops, runs = run_loops(write, seed)
    found = repeats("loops.c", cc=toolchains.compiler(cc), stage=stage, flags="-fwrapv -w")
    for name, count in found.items():
        k = int(name[1:])
        assert min(count, MOST_TRIPS + 1) in (runs[k], -1 if k % 2 else runs[k]), loops[k]
    assert sum(count >= 0 for count in found.values()) > LOOPS * 0.6


def test_trip_counts_are_those_of_a_run(write):
    loops, runs = run_loops(write, 5)
    found = column("loops.c", "trip_count", "loop", "loops")
    for k, loop in enumerate(loops):
        is_sure = k % 2 == 0 and "long" not in loop
        assert min(found[f"f{k}"], MOST_TRIPS + 1) in (runs[k], runs[k] if is_sure else -1), loop


COMPILERS = pytest.mark.parametrize("cc", ["gcc-12", "clang"])


@COMPILERS
@pytest.mark.parametrize("engine", ["numpy", "duckdb", "prolog"])
def test_counts_and_steps_too_large_to_run(ask, cc, engine):
    code = """
        void g(unsigned long);
        void all(void) { for (unsigned i = 0; i < 0xFFFFFFFFu; i++) g(i); }
        void wide(void) { for (unsigned long i = 0; i < 0xF000000000000000u; i += 1ul << 40) g(i); }
        void endless(void) { for (unsigned i = 0; i < 0xFFFFFFFFu; i += 2) g(i); }
        void relative(unsigned n) { for (unsigned i = n; i < n + 0xF0000000u; i++) g(i); }
        """
    rule = "constant_repeats(_h, n), block(_h, _f), function_name(_f, f)"
    found = ask(code, rule, "--cc", cc, "--stage", "source", "--engine", engine)
    assert {name: int(n) for n, name in found} == {"all": 2**32 - 1, "wide": 15 * 2**20}


@COMPILERS
def test_a_step_of_more_than_32_bits_is_a_constant(ask, cc):
    code = "void g(long); void f(long n) { for (long i = 0; i < n; i += 1L << 40) g(i); }"
    assert ask(code, "induction_step(_, k)", "--cc", cc) == [(str(2**40),)]


@COMPILERS
@pytest.mark.parametrize(
    ("loop", "constant"),
    [
        ("for (unsigned i = 0xF0000000u; i < n; i++) a[i] = 0;", 0xF0000000),
        ("for (unsigned i = 0xFFFFFFF0u; i < 0xFFFFFFF8u; i++) a[i] = 0;", 0xFFFFFFF0),
        ("for (unsigned i = 0; i < n; i++) if (i) a[i - 1] = 0;", -1),
    ],
)
def test_the_first_subscript_has_the_sign_of_its_type(ask, cc, loop, constant):
    body = "subscript(_o, 0, _x), affine_constant(_h, _x, k), affine_stride(_h, _x, _h, step)"
    code = f"void f(char *a, unsigned n) {{ {loop} }}"
    assert ask(code, body, "--cc", cc, "--stage", "source") == [(str(constant), "1")]


@COMPILERS
@pytest.mark.parametrize(
    ("kind", "middle"), [("unsigned", 2**31), ("unsigned long", 2**63), ("long", 0)]
)
def test_the_density_of_a_switch_across_the_middle_of_its_type(write, cc, kind, middle):
    suffix = "u" if middle else ""
    cases = "".join(f"case {middle + k}{suffix}: g({k}); break;" for k in (-4, -1, 1, 3))
    path = write("a.c", f"void g(int); void f({kind} x) {{ switch (x) {{ {cases} }} }}")
    found = column(path, "mean_switch_density", "function", "semantic", cc=cc, stage="source")
    assert found == {"f": 0.5}


@COMPILERS
def test_dividing_by_the_greatest_unsigned_number_cannot_trap(write, cc):
    code = "unsigned long f(unsigned long x, int c) { if (c) x %= -1ul; return x; }"
    options = {"cc": cc, "stage": "source"}
    found = column(write("a.c", code), "convertible_branches", "function", "semantic", **options)
    assert found == {"f": 1}


def test_a_table_with_the_greatest_step_loads_from_npz(write):
    code = "void f(char *p, long n) { for (long i = 0; i < n; i += -1ul / 2) p[i]++; }"
    featlog.extract(write("a.c", code), sets="natural_loops", level="natural_loop").save("t.npz")
    loaded = featlog.FeatureTable.load("t.npz").to_arrow()
    assert loaded["largest_step"].to_pylist() == [pytest.approx(2**63)]
