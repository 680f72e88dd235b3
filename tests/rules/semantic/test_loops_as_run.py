"""The loop columns are held to what generated loops do when they are compiled and run."""

import ctypes
import random
import subprocess
from itertools import pairwise, product

import pytest
import toolchains

import featlog

LOOPS = 150
MOST_TRIPS = 250
SIZE = 4096
# `SEEN` notes each iteration, and `AT` each address. Without `RUN` they leave no trace.
PRELUDE = f"""
int A[{SIZE}], B[{SIZE}], C[{SIZE}];
#ifdef RUN
long trips, values[{MOST_TRIPS}], places[{MOST_TRIPS}];
#define SEEN(i) if (trips == {MOST_TRIPS}) return; values[trips++] = (i);
#define AT(x) (places[trips - 1] = (x), 0)
#define DATA A[trips]
#else
#define SEEN(i)
#define AT(x) (x)
#define DATA (*(volatile int *)A)
#endif
"""
STEPS = ["1", "2", "3", "k", "k + 1"]
SUBSCRIPTS = [
    "i", "2 * i + 1", "n - i", "i * k", "-i - 1", "i << 2", "i * i", "i / 7", "i & 7", "i % 11",
    "(unsigned char)(40 * i)", "i + DATA",
]  # fmt: skip


def built(write, text):
    """The code, ready to be called."""
    subprocess.run(["gcc", "-w", "-DRUN", "-shared", "-fPIC", write("a.c", text)], check=True)
    return ctypes.CDLL(write("a.so", open("a.out", "rb").read()).absolute())


def features(cc, stage):
    options = {"cc": toolchains.compiler(cc), "stage": stage, "strict": True}
    return featlog.extract("a.c", sets="semantic", **options).to_arrow().to_pylist()


def counting_loop(rng):
    """With one exit, one variable and one array reference."""
    one, other = rng.sample(STEPS, 2)
    update = rng.choice(
        [
            f"i += {one};",
            f"i = i + {one};",
            f"i += {one}; C[0] = 1; i += {other};",
            f"if (DATA) {{ C[0] = 1; i += {one[0]}; continue; }} C[1] = 2; i += {one[0]};",
            f"if (DATA) {{ C[0] = 1; i += {one[0]}; }} else {{ i += {one[0]}; C[1] = 2; }}",
            f"if (DATA) {{ C[0] = 1; i += {one}; }} else i += {other};",
            "if (DATA) { i++; C[0] = i; i += 2; } else { i += 3; C[1] = 2; }",
            f"if (DATA) i += {one};",
            "i += 1 + DATA;",
            "i = 2 * i + 1;",
            "i = (unsigned char)(i + 100);",
        ]
    )
    bound = rng.choice(["260", "260", "n"])
    leave = rng.choice(
        [
            f"if (i >= {bound}) break;",
            f"if (!(i < {bound})) return;",
            f"if ({bound} < 3 * i - 2) break;",
            f"if (i >= {bound} && DATA) break;",
            f"if (DATA) {{ C[2] = 3; if (i >= {bound}) break; }}",
            f"if (i * i > {bound}) break;",
            f"if (i + 9 * DATA >= {bound}) break;",
        ]
    )
    kind, start = rng.choice(["int", "long", "unsigned"]), rng.choice(["0", "0", "5", "from"])
    body = f"SEEN(i) B[AT({rng.choice(SUBSCRIPTS)})] = 0; {leave} {update}"
    return f"(int from, int k, int n) {{ for ({kind} i = {start};;) {{ {body} }} }}"


def is_even(values):
    return len({(b - a) % 2**32 for a, b in pairwise(values)}) <= 1


@pytest.mark.parametrize(
    ("seed", "cc", "stage"),
    [(1, "gcc-12", "early"), (2, "gcc-12", "source"), (3, "newest", "early")],
)
def test_counts_and_strides_are_those_of_a_run(write, seed, cc, stage):
    rng = random.Random(seed)
    loops = [counting_loop(rng) for _ in range(LOOPS)]
    code = built(write, PRELUDE + "".join(f"void f{k}{text}\n" for k, text in enumerate(loops)))
    trips, data = ctypes.c_long.in_dll(code, "trips"), (ctypes.c_int * SIZE).in_dll(code, "A")
    values, places = ((ctypes.c_long * MOST_TRIPS).in_dll(code, n) for n in ("values", "places"))
    contents = [[rng.random() < share for _ in range(MOST_TRIPS + 1)] for share in (0.1, 0.5) * 3]
    seen = set()
    for number, (text, row) in enumerate(zip(loops, features(cc, stage), strict=True)):
        counts, steps_evenly, moves_evenly = {}, True, True
        for *arguments, content in product((0, 17), (5, 8), (100, 200), contents):
            trips.value, data[: len(content)] = 0, content
            getattr(code, f"f{number}")(*arguments)
            counts.setdefault(tuple(arguments), set()).add(trips.value)
            steps_evenly &= is_even(values[: trips.value])
            moves_evenly &= is_even(places[: trips.value])
        ignores_data = all(len(found) == 1 for found in counts.values())
        is_counted = steps_evenly and ignores_data and "i * i >" not in text
        truth = {
            "basic_induction_variables": steps_evenly,
            "counted_loops": is_counted,
            "constant_count_loops": is_counted and len(set().union(*counts.values())) == 1,
            "strided_accesses": moves_evenly,
            "scattered_accesses": not moves_evenly,
        }
        # A few trips show nothing, and a loop that is stopped has no count.
        if 6 <= max(map(max, counts.values())) < MOST_TRIPS:
            assert {name: row[name] for name in truth} == truth, text
            seen |= truth.items()
    assert len(seen) == 2 * len(truth)


UPDATES = [
    "s += X;", "s -= X;", "s = X + s;", "s *= X;", "s = X > s ? X : s;", "s = s < X ? X : s;",
    "s = X <= s ? X : s;", "if (X < s) s = X;", "if (s <= X) s = X;", "s = X - s;", "s = X;",
    "s = s * 2 + X;", "s = X > s ? X - 9 : s;", "if (X > s) s += X;", "s = s + s + X;",
]  # fmt: skip
FOR_INTEGERS = ["s ^= X;", "s |= X;", "s = s / 2 + X;"]
FOR_FLOATS = [
    "s = __builtin_fmax(s, X);",
    "s = __builtin_fmin(X, s);",
    "s = __builtin_fma(X, 3, s);",
]


def gathering_loop(rng):
    kind = rng.choice(["int", "long", "float", "double"])
    updates = UPDATES + (FOR_INTEGERS if kind in ("int", "long") else FOR_FLOATS)
    body = "".join(
        rng.choice(["{}", "{}", f"if (C[i] > {limit}) {{{{ {{}} }}}}"]).format(
            rng.choice(updates).replace("X", name)
        )
        for name, limit in [("x", 0), ("y", -3)][: rng.choice([1, 1, 2])]
    )
    loop = f"for (int i = 0; i < n; i++) {{ {kind} x = A[i], y = B[i]; {body} }}"
    return kind, f"(int n, int from) {{ {kind} s = from; {loop} return s; }}"


@pytest.mark.parametrize(("seed", "cc"), [(1, "gcc-12"), (2, "gcc-11"), (3, "newest")])
def test_a_reduction_is_what_the_order_of_the_iterations_does_not_change(write, seed, cc):
    rng = random.Random(seed)
    loops = [gathering_loop(rng) for _ in range(LOOPS)]
    code = built(write, PRELUDE + "".join(f"double f{k}{t}\n" for k, (_, t) in enumerate(loops)))
    arrays = [(ctypes.c_int * SIZE).in_dll(code, name) for name in "ABC"]
    found = set()
    for number, ((kind, text), row) in enumerate(zip(loops, features(cc, "early"), strict=True)):
        function = getattr(code, f"f{number}")
        function.restype = ctypes.c_double

        def result(items, start, function=function):
            for array, column in zip(arrays, zip(*items, strict=True), strict=True):
                array[: len(items)] = column
            return function(len(items), start)

        commutes = True
        for _ in range(200):
            items = [[rng.randint(-7, 7) for _ in arrays] for _ in range(3)]
            start = rng.randint(-7, 7)
            commutes &= result(items, start) == result(rng.sample(items, 3), start)
        is_float = kind in ("float", "double")
        columns = (row["integer_reductions"], row["float_reductions"], row["loop_recurrences"])
        assert columns == (commutes and not is_float, commutes and is_float, not commutes), text
        found.add(columns)
    assert len(found) == 3
