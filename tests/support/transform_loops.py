"""Random programs whose loops tempt a transformation into a mistake.

They are free of undefined behaviour, but only just: `*maybe`, `/ d` and `big + 1` are valid only
when `n > 0`, the pointers alias each other and the globals, and counters run to their limits.
"""

import random
from dataclasses import dataclass, replace

FUNCTIONS = 10

_PRELUDE = """\
#include <limits.h>
#include <stdio.h>

#define SIZE 8
#define TWICE(v) ((v) + (v))
#define LOOSE x + y
#define MIX(v) do { sum = sum * 31u + (v); } while (0)

static unsigned a[SIZE], b[SIZE], grid[4][SIZE], g, calls;
static volatile unsigned port;
static int limit;
static struct { unsigned low : 3, whole; unsigned char bytes[SIZE]; } record;

static unsigned bump(void) { g += 3; a[1] ^= g; return ++calls; }
"""
_PARAMETERS = "unsigned *p, unsigned *q, const unsigned *maybe, int n, int m, int d, int big"
_LOCALS = """\
unsigned sum = 1, x = g, y = a[2], z = 7, seen = 0, own[SIZE] = {1, 2, 3};
unsigned *alias = &seen;
unsigned char small = 250;
float real = 0.1f, scale = (float)m / 3;
int flag = 0, i = 0, j = 0, k = 0;"""
_MAIN = """
int main(void)
{
    static const int sizes[] = {INT_MIN, -2, 0, 1, 2, 3, 4, 5, 7, 8};
    for (unsigned f = 0; f < sizeof tests / sizeof *tests; f++) {
        unsigned hash = 0;
        for (int round = 0; round < 30; round++) {
            int n = sizes[round % 10], runs = n > 0;
            for (unsigned s = 0; s < SIZE; s++)
                a[s] = s * 77u + round, b[s] = grid[s % 4][s] = s * s + f;
            limit = round % 7;
            unsigned *q = round < 10 ? b : a, *maybe = round % 3 ? &g : &a[3];
            hash += tests[f](a, q, runs ? maybe : 0, n, round % 6, runs * 3, runs ? 9 : INT_MAX);
            for (unsigned s = 0; s < SIZE; s++)
                hash = hash * 33u + a[s] + 3u * b[s] + grid[s % 4][s] + record.bytes[s];
            hash = hash * 33u + g + calls + port + record.low + record.whole;
        }
        printf("%u %u\\n", f, hash);
    }
    return 0;
}
"""
# `@` is the counter. The flag says whether `n > 0` holds in the body.
_RANGES = [
    ("int", "@ = 0; @ < n; @++", True),
    ("int", "@ = 0; @ < n; @++", True),
    ("int", "@ = 1; @ <= n; @ += 2", True),
    ("int", "@ = n; @ > 0; @--", True),
    ("int", "@ = 5; @ > (n < -3 ? -3 : n); @ -= 2", False),
    ("int", "@ = 0; @ < SIZE; @++", False),
    ("int", "@ = 0; @ < 3; ++@", False),
    ("int", "@ = 2; @ <= 6; @ = @ + 1", False),
    ("int", "@ = 7; @ >= -2; @ -= 3", False),
    ("int", "@ = 4; @ < 4; @++", False),
    ("int", "@ = 0; @ < m; @++", False),
    ("int", "@ = -2; m >= @; @++", False),
    ("int", "@ = 0; @ < limit; @++", False),
    ("int", "@ = INT_MAX - 5; @ < INT_MAX; @++", False),
    ("int", "@ = INT_MAX - (int)(x & 7); @ < INT_MAX; @++", False),
    ("int", "@ = INT_MIN; @ < INT_MIN + (int)(z & 3); @++", False),
    ("int", "@ = INT_MIN + 6; @ > INT_MIN; @--", False),
    ("int", "@ = 0; @ != 5; @++", False),
    ("int", "@ = 0; @ < (y & 7); @++", False),
    ("unsigned", "@ = 0; @ < (q[1] & 7); @++", False),
    ("unsigned", "@ = z & 7; @ > 0; @--", False),
    ("unsigned", "@ = 5; @ < 6; @--", False),
    ("unsigned", "@ = UINT_MAX - 4; @ < UINT_MAX; @++", False),
    ("unsigned char", "@ = 253; @ != 3; @++", False),
    ("long", "@ = 0; @ < n; @++", True),
    ("long", "@ = -3; @ < m; @ += 2", False),
]


@dataclass(frozen=True)
class _Place:
    counters: tuple[str, ...] = ()
    depth: int = 0
    has_input: bool = False
    """Whether `n > 0` is known."""


def program(seed: int) -> str:
    writer = _Writer(random.Random(seed))
    functions = [writer.function(f"f{number}") for number in range(FUNCTIONS)]
    names = ", ".join(f"f{number}" for number in range(FUNCTIONS))
    table = f"static unsigned (*const tests[])({_PARAMETERS}) = {{{names}}};\n"
    return "\n".join([_PRELUDE, *functions, table + _MAIN])


def _braced(head: str, rows: list[str]) -> list[str]:
    return [f"{head} {{".lstrip(), *(f"    {row}" for row in rows), "}"]


class _Writer:
    def __init__(self, generator: random.Random) -> None:
        self._random = generator
        self._pick = generator.choice
        self._recent: list[tuple[str, _Place]] = []
        self._labels = 0
        self._wildness = 0.0

    def function(self, name: str) -> str:
        self._wildness = self._pick([0.0, 0.1, 0.3])
        self._recent = []
        place = _Place()
        body = [*self._block(place), *self._loop(place), *self._block(place)]
        results = self._random.sample(["x", "y", "z", "i", "j", "k", "flag", "small", "own[1]"], 6)
        ending = [
            "done:",
            "MIX(seen + (unsigned)(long long)(real * 1024));",
            *(f"MIX((unsigned){result});" for result in results),
            "return sum;",
        ]
        head = f"static unsigned {name}({_PARAMETERS})"
        return "\n".join(_braced(head, [*_LOCALS.split("\n"), *body, *ending])) + "\n"

    def _block(self, place: _Place) -> list[str]:
        return [row for _ in range(self._pick([1, 1, 2, 3])) for row in self._statement(place)]

    def _loop(self, place: _Place) -> list[str]:
        of, header, has_input = self._pick(_RANGES)
        counter = "ijk"[len(place.counters)]
        inner = _Place((*place.counters, counter), place.depth + 1, place.has_input or has_input)
        nests = len(inner.counters) < 3 and self._random.random() < 0.4
        if nests:
            before, after = (self._simple(inner) * self._pick([0, 1]) for _ in range(2))
            body = before + self._loop(inner) + after
        else:
            body = self._block(inner)
        header = header.replace("@", counter)
        declared = f"{of} " if of != "int" or self._random.random() < 0.5 else ""
        if self._random.random() < 0.85:
            return _braced(f"for ({declared}{header})", body)
        fuel = f"fuel{place.depth}"
        if self._random.random() < 0.5:
            return _braced(
                "",
                [
                    f"int {fuel} = m;",
                    *_braced(
                        f"while ({fuel}-- > 0)", self._block(replace(place, depth=place.depth + 1))
                    ),
                ],
            )
        *rows, _ = _braced("do", self._block(replace(place, depth=place.depth + 1)))
        return _braced("", [f"int {fuel} = m;", *rows, f"}} while (--{fuel} > 0);"])

    def _statement(self, place: _Place) -> list[str]:
        roll, deeper = self._random.random(), replace(place, depth=place.depth + 1)
        if roll < self._wildness:
            return self._hazard(deeper)
        if place.depth > 3 or self._random.random() < 0.6:
            return self._simple(place)
        kind = self._pick(["if", "if", "guard", "chain", "shadow", "loop"])
        if kind == "loop" and len(place.counters) < 3:
            return self._loop(place)
        if kind == "guard":
            test = self._pick(["n > 0", "d", "maybe"])
            return _braced(f"if ({test})", self._block(replace(deeper, has_input=True)))
        if kind == "shadow":
            name = self._pick(["x", "y", "z", "g"])
            value = self._pick(["sum", "5", "b[2]", "small"])
            return _braced("", [f"unsigned {name} = {value};", *self._block(deeper)])
        test = self._test(place)
        rows = _braced(f"if ({test})", self._block(deeper) + ["flag = 1;"] * (kind == "chain"))
        if self._random.random() < 0.5:
            rows += _braced("else", ["flag = 0;"] * (kind == "chain") + self._block(deeper))
        if kind == "chain":
            rows += _braced(f"if ({self._pick(['flag', '!flag', test])})", self._block(deeper))
        return rows

    def _hazard(self, place: _Place) -> list[str]:
        test, self._labels = self._test(place), self._labels + 1
        label, simple = f"skip{self._labels}", self._simple(place)
        choices = [
            ["x += bump();"],
            ["port += y;"],
            ["y ^= port;"],
            ["m -= m > 0;"],
            ["limit -= limit > 0;"],
            [f"if ({test})", "    goto done;"],
            [f"if ({test})", "    return sum + x;"],
            _braced("", ["static unsigned count;", "sum += count++;"]),
            [f"if ({test})", f"    goto {label};", *simple, f"{label}:", *self._simple(place)],
            _braced(
                "switch (x & 3)",
                [
                    "case 0:",
                    *simple,
                    "case 1:",
                    *self._simple(place),
                    "break;",
                    "default:",
                    *self._simple(place),
                ],
            ),
        ]
        if place.counters:
            choices += [[f"if ({test})", f"    {jump};"] for jump in ("break", "continue") * 2]
        return self._pick(choices)

    def _simple(self, place: _Place) -> list[str]:
        value, index = self._value(place, 2), self._index(place)
        first, second = self._random.sample(["x", "y", "z"], 2)
        target = self._pick([
            "x", "y", "g", "small", "*alias", "record.low", "record.whole", "p[3]", f"p[{index}]",
            f"q[{index}]", f"b[{index}]", f"own[{index}]", f"grid[z & 3][{index}]",
            f"record.bytes[{index}]",
        ])  # fmt: skip
        return [self._pick([
            f"sum = sum * 31u + {value};", f"sum = sum * 31u + {value};", f"MIX({value});",
            f"{target} = {value};", f"{target} = {value};", f"{target} += {value};",
            f"{first} = {second};", f"{first} = {self._random.randrange(9)};", f"{first} = small;",
            f"sum += ({first}++, {value});",
            f"real = real * 0.5f + scale * 0.3f + (float)({value} & 15);",
        ])]  # fmt: skip

    def _test(self, place: _Place) -> str:
        value = self._value(place, 1)
        return self._pick([f"{value} & 1", f"{value} > 9u", "m > 2", "flag", f"m & 1 && {value}"])

    def _index(self, place: _Place) -> str:
        return f"{self._pick([*place.counters * 3, 'x', 'z', 'm'])} & 7"

    def _value(self, place: _Place, depth: int) -> str:
        """Of type `unsigned`. It often repeats an earlier one."""
        usable = [text for text, made in self._recent if place.has_input >= made.has_input]
        if usable and self._random.random() < 0.3:
            return self._pick(usable[-3:])
        if depth == 0 or self._random.random() < 0.2:
            index = self._index(place)
            leaves = ["x", "y", "z", "g", "seen", "3u", "p[3]", "q[3]", "a[1]", "record.whole"]
            leaves += [f"{array}[{index}]" for array in ("p", "a", "own", "grid[m & 3]")]
            leaves += [f"(unsigned){counter}" for counter in place.counters * 2]
            leaves += ["TWICE(z)", "(LOOSE * 2u)", "(record.low + 0u)"]
            if place.has_input:
                leaves += ["*maybe", "(unsigned)(90 / d)", "(unsigned)(big + 1)", "(1u << big)"] * 2
            return self._pick(leaves)
        left, right = self._value(place, depth - 1), self._value(place, depth - 1)
        text = f"({left} {self._pick('+-*^')} {right})"
        if self._random.random() < 0.15:
            text = f"({self._test(place) if depth > 1 else 'm > 2'} ? {left} : {right})"
        if len(text) < 80:
            self._recent.append((text, place))
        return text
