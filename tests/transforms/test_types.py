"""A rewrite keeps the type of every expression, and reads a file however it was saved."""

import subprocess
from pathlib import Path

import pytest

from featlog.transforms import TRANSFORMATIONS

PRELUDE = """\
int printf(const char *, ...);
static double half(double x) { return x / 2; }
static int cells[64] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
struct bits { unsigned low : 3; unsigned long wide : 40; int flag : 1; } bits = {1, -1, -1};
enum sign { PLUS };
typedef __attribute__((ms_abi)) long foreign(long, long);
static __attribute__((ms_abi)) long less(long a, long b) { return a - b; }
"""
# Each is the body of `long f(int n, int m)`, which is called with 2 and 3.
BODIES = [
    "double (*g)() = half; double (*p)(double); p = g; return p(5 * n);",
    "double (*g)() = half, (**q)() = &g; double (**p)(double) = q; return (*p)(5 * n);",
    "double (*g)() = half, (*p)(double) = half; return (n ? g : p)(5 * n);",
    "long (*g)(long, long) = (void *)less; foreign *p = (void *)0; p = g; return p(m, n);",
    "int (*q)[] = (void *)cells; int (*p)[4] = q; return p[1][n];",
    "int (*q)[n] = (void *)cells; int (*p)[m]; p = q; return p[1][0] + p[1][0];",
    "int (*q)[] = (void *)cells, (*p)[4] = (void *)cells; return (n ? q : p)[1][0];",
    "long r = 0; while (m--) r += (bits.low - 2 < 0) + (bits.low - 2) / 2; return r;",
    "long r = bits.wide + 1 == 0; r += 2 * (bits.wide + 1 == 0); return r;",
    "return (n ? bits.low : bits.low) - 2 < 0;",
    "enum sign e = PLUS; unsigned u = e; int k = e; return (u - 1 > 0) + 2 * (k - 1 > 0);",
    "long big = 1; unsigned char c = 300; return (big << 40) + c + sizeof(c + 0);",
    "float x = 0.1; double y = x; return (y == 0.1) + 2 * (x == 0.1);",
    "_Bool b = n; int k = b; return b + k;",
    "int zero = 0; return (char *)((n ? cells : (void *)(long)zero) + 1) - (char *)cells;",
]
LOOP = "int f(int n)\n{\n    int s = 0; // the sum\n    while (n--) s += n * N;\n    return s;\n}\n"
SAVED = {
    "CR": (f"#define N 3\n{LOOP}".replace("\n", "\r").encode(), []),
    "CR LF": (f"#define N 3\n{LOOP}".replace("\n", "\r\n").encode(), []),
    "mixed": (f"#define N \\\r3\r\n// note\r{LOOP}".encode(), []),
    "byte-order mark": (f"\ufeff#define N 3\n{LOOP}".encode(), []),
    "Latin-1": (f"#define N 3 // \xe9\n{LOOP}".encode("latin-1"), ["-finput-charset=latin1"]),
    "form feed": (f"\f#define N 3\n\f\n{LOOP}\f".encode(), []),
    "spaces after a backslash": (f"#define N \\ \n3\n{LOOP}".encode(), []),
    "split tokens": (
        LOOP.replace("while", "whi\\\nle").replace("+=", "+\\\n=").encode(),
        ["-DN=3"],
    ),
    "digraphs": (f"%:define N 3\n{LOOP}".replace("{", "<%").replace("}", "%>").encode(), []),
    "trigraphs": (f"??=define N 3\n{LOOP}".replace("{", "??<").encode(), ["-std=c99"]),
    "null character": (LOOP.replace("while", "\0while").encode(), ["-DN=3"]),
    "escaped name": (
        LOOP.replace("s ", "s\\u00e9 ").replace("s;", "s\\u00e9;").encode(),
        ["-DN=3"],
    ),
    "no last line end": (f"#define N 3\n{LOOP}".strip().encode(), []),
    "response file": (LOOP.encode(), ["@flags"]),
}


def printed(source):
    subprocess.run(["gcc", "-w", "-O1", source, "-o", "program"], check=True)
    return subprocess.run(["./program"], capture_output=True, check=True).stdout.split()


@pytest.mark.parametrize("sequence", [*TRANSFORMATIONS, "icsh"])
def test_types_that_are_compatible_but_not_the_same_are_kept(cli, write, sequence):
    functions = "".join(f"long f{k}(int n, int m) {{ {text} }}\n" for k, text in enumerate(BODIES))
    calls = "".join(f'printf("%ld ", f{k}(2, 3));' for k in range(len(BODIES)))
    write("a.c", f"{PRELUDE}{functions}int main(void) {{ {calls} }}\n")
    result = cli("transform", "a.c", "--sequence", sequence, "-o", "b.c")
    assert result.status == 0 and "nothing can fire" not in result.err
    assert dict(zip(BODIES, printed("b.c"), strict=True)) == dict(
        zip(BODIES, printed("a.c"), strict=True)
    )


@pytest.mark.parametrize(
    "declaration",
    [
        "typedef int __attribute__((aligned(1))) other;",
        "typedef int __attribute__((may_alias)) other;",
    ],
)
@pytest.mark.parametrize("place", ["{} int f(int *q) {{", "int f(int *q) {{ {}"])
def test_a_pointer_keeps_the_attributes_of_its_type(cli, write, declaration, place):
    code = place.format(declaration) + " other *p = q; return *p; }"
    assert cli("transform", write("a.c", code), "--sequence", "c").out == code


def test_a_pointer_of_the_same_type_is_still_propagated(cli, write):
    code = "typedef int op(int); int f(op *g, int (*a)[4])"
    code += "{ op *p = g; int (*b)[4] = a; return p(**b); }"
    assert "return g(**a);" in cli("transform", write("a.c", code), "--sequence", "c").out


@pytest.mark.parametrize("how", SAVED)
def test_a_file_is_read_however_it_was_saved(cli, write, how):
    text, flags = SAVED[how]
    write("flags", "-DN=3")
    line = cli("extract", write("a.c", text), "--set=loops", "--level=loop", "--", *flags).rows[0][
        "line"
    ]
    result = cli("transform", "a.c", "--sequence", "2", "-o", "b.c", "--", *flags)
    assert f"a.c:{line}: 2 fired" in result.err
    write("main.c", '#include "b.c"\nint main(void) { return f(5) != 30; }\n')
    subprocess.run(["gcc", "-w", *flags, "main.c"], check=True)
    assert subprocess.run(["./a.out"]).returncode == 0
    assert (b"\n" in Path("b.c").read_bytes()) == (how != "CR")


def test_preprocessed_text_is_rewritten_as_it_stands(cli, write):
    write("a.i", '# 1 "a.c"\n' + LOOP.replace("N", "unix").replace("int n", "int n, int unix"))
    assert "2 fired" in cli("transform", "a.i", "--sequence", "2").err
