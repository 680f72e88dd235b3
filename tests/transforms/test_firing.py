"""Where each transformation must fire, and where it must not. All cases share one file."""

import subprocess

import pytest

from featlog.extractor.project import Unit
from featlog.extractor.toolchain.gcc import Gcc
from featlog.transforms import TRANSFORMATIONS, load

EACH = "for (int i = 0; i < n; i++)"
ROWS, COLUMNS = "for (int i = 0; i < 3; i++)", "for (int j = 0; j < 4; j++)"
STATIC = f"{EACH} {{ static int count; r += count++; }}"
ENTERED = "int i = 0; if (m) goto in; for (; i < n; i++) { r += a[0] * m; in: r++; }"

# The label, a function's body, and what the body must then contain.
FIRING = [
    ("1", f"{EACH} r += a[i];", "#pragma GCC unroll 1"),
    ("2", f"{EACH} r += a[i];", "r += a[i]; r += a[i + 1]; }"),
    ("2", "while (n-- > 0) { if (n == m) break; r += n; }", "if (n-- <= 0) break;"),
    ("3", f"{ROWS} r += a[i];", "r += a[0]; r += a[1]; r += a[2];"),
    ("3", f"{EACH} {{ if (i == m) continue; r += i; }}", "r += i; i++; if (i == m)"),
    ("4", "for (int i = 0; i < SIZE; i++) r += a[i];", "i < SIZE - 3; i += 4"),
    ("4", "for (unsigned i = n; i > (unsigned)m; i--) r += a[i];", "i >= 3 && i - 3 >"),
    ("f", f"{ROWS} {COLUMNS} r = r * 2 + i - j;", "int i = n1 / 4; int j = n1 % 4;"),
    ("f", f"{EACH} for (int j = i; j < m; j++) r += j;", "for (int j = i;;)"),
    ("n", "for (int i = 7; i > 0; i -= 2) r += a[i];", "n1 < 4; n1++) r += a[7 - n1 * 2];"),
    ("n", "for (r = m; r < n; r += 2) if (r == 3) break;", "for (n1 = 0; n1 < trips1; n1++)"),
    ("t", f"{ROWS} {{ int s = i; {COLUMNS} s += j; r += s; }}", "if (j == 3) r += s;"),
    ("t", f"{EACH} {{ r++; for (int j = 0; j < m; j++) r += j; }}", "if (0 < m) {"),
    ("k", f"{EACH} r += a[i + 1];", "int *a_base1 = a;"),
    ("s", "r = n * m + 1; g = n * m;", "int t1 = n * m; r = t1 + 1; g = t1;"),
    ("s", "r = a[n]; b[0] = 1; r += a[n];", "int t1 = a[n];"),
    ("d", "r = n * 2; r = m;", "int r = 0; r = m;"),
    ("d", "if (SIZE < 0) g++; else g--;", "int r = 0; g--;"),
    ("d", "int unused = n; return m; g++;", "return m; }"),
    ("h", f"{EACH} r += 12 / n;", "if (0 < n) { int t1 = 12 / n;"),
    ("h", "for (r = 2; r < n; r++) g += m * n;", "else { r = 2; }"),
    ("h", f"{EACH} p[i] += *only;", "int t1 = *only;"),
    ("i", "r = 1 + (n > m ? n : m);", "if (n > m) r = 1 + n; else r = 1 + m;"),
    ("i", "int f; if (n) f = 1; else f = 0; if (f) g++;", "if (n) { f = 1; g++; }"),
    ("m", f"{EACH} if (m) r += i; else r--;", f"if (m) {{ {EACH} r += i; }} else {{ {EACH} r--;"),
    ("c", "int x = n; r = x + m;", "r = n + m;"),
    ("c", f"int x = 5; {EACH} r += x;", "r += 5;"),
]
# The label, a function's body, and part of the reason. None if there is not even a candidate.
REFUSED = [
    ("1", ENTERED, "label"),
    ("1", "for (;;) if (r++ > n) break;", "without a test"),
    ("2", STATIC, "static variable"),
    ("3", ENTERED, "label"),
    ("4", STATIC, "static variable"),
    ("f", f"{ROWS} {COLUMNS} {{ if (j == m) break; r++; }}", "`break`"),
    ("f", f"{ROWS} {{ r++; {COLUMNS} r += j; }}", "not perfect"),
    ("f", f"{ROWS} {COLUMNS} r += i++;", "changes `i`"),
    ("n", "for (int i = 1; i < g; i++) p[0]--;", "bound may change"),
    ("n", "for (unsigned i = 1; i <= (unsigned)n; i++) r++;", "wrap"),
    ("t", f"{ROWS} {{ r++; for (int j = 0; j < i; j++) r += j; }}", "may not run"),
    ("t", f"{ROWS} {{ {COLUMNS} if (j == m) break; r++; }}", "may skip"),
    ("k", f"int own[8] = {{0}}; {EACH} r += own[i];", "no static array"),
    ("s", "r = a[0] * m; *p = 9; r += a[0] * m;", "may change"),
    ("s", "r = g * m; touch(); r += g * m;", "may change"),
    ("s", "r = port * m; r += port * m;", None),
    ("s", "r = n && 9 / n; g = m && n && 9 / n;", None),
    ("s", "r = n * m; { int n = 2; r += n * m; }", None),
    ("d", "int unused = touch();", "has effects"),
    ("d", "g = 1; port = 2; port;", None),
    ("d", "int x; int *q = &x; x = n; r = *q;", None),
    ("d", "int x = 0; again: r += x; x = 1; if (r < n) goto again;", None),
    ("h", f"{EACH} p[i] = a[1] + 1;", "nothing"),
    ("h", f"{EACH} if (m) r += 12 / m;", "could fail"),
    ("h", f"{EACH} {{ touch(); r += m * n; }}", "could fail"),
    ("h", f"{EACH} r += port;", "nothing"),
    ("h", f"float x = 0.1f; {EACH} x = x + 0.3f + 0.7f; r = x;", "nothing"),
    ("i", "r = touch() + (n ? 1 : 2);", "a call"),
    ("i", "if (n) n--; else g++; if (n > m) r++;", "does not decide"),
    ("m", f"{EACH} if (a[0]) p[i] = 0;", "may change"),
    ("m", f"{EACH} if (i > 99) if (12 / m) r++;", "could fail"),
    ("m", f"{EACH} if (m) {{ static int count; r += count++; }}", "static variable"),
    ("c", "int x = g; touch(); r = x;", "may change unseen"),
    ("c", "char x = n; r = x;", "converts"),
    ("c", "int x = n; n++; r = x;", None),
    ("c", "int x = n; { int n = 3; r = x + (n += m); }", None),
]
PRELUDE = """\
#include <stdio.h>
#define SIZE 8
static int a[16], b[16], g;
static volatile int port;
static int touch(void) { return ++g; }
"""
MAIN = """
int main(void)
{
    for (unsigned f = 0; f < sizeof cases / sizeof *cases; f++)
        for (int round = 0; round < 32; round++) {
            for (int i = 0; i < 16; i++)
                a[i] = b[i] = i * 3 + 1;
            g = 2;
            int result = cases[f](round % 8, round / 8, a, b);
            printf("%u %d %d %d %d\\n", f, result, g, a[0] + a[1] + a[2], b[0]);
        }
}
"""
CASES = FIRING + REFUSED


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    parameters = "(int n, int m, int *p, int *restrict only)"
    functions = [
        f"static int case{k}{parameters}\n{{\n    int r = 0;\n    {body}\n    return r;\n}}\n"
        for k, (_, body, _) in enumerate(CASES)
    ]
    names = ", ".join(f"case{k}" for k in range(len(CASES)))
    table = f"static int (*cases[]){parameters} = {{{names}}};"
    (folder / "cases.c").write_text("".join([PRELUDE, *functions, table, MAIN]))
    return load(Unit(folder / "cases.c", folder, ()), Gcc.find("gcc"))


def body_of(version, number):
    text = version.text.partition(f"static int case{number}(")[2].partition("\n}\n")[0]
    return " ".join(f"{text} }}".split())


def output(text, folder):
    (folder / "x.c").write_text(text)
    checks = ["-fsanitize=undefined", "-fno-sanitize-recover=all"]
    subprocess.run(["gcc", "-w", *checks, "x.c", "-o", "x"], cwd=folder, check=True)
    return subprocess.run([folder / "x"], capture_output=True, check=True).stdout


def test_every_transformation_has_both_kinds_of_case(original):
    assert original.report == ()
    assert {case[0] for case in FIRING} == {case[0] for case in REFUSED} == set(TRANSFORMATIONS)


@pytest.mark.parametrize("number", range(len(FIRING)))
def test_it_fires(original, number):
    label, _, expected = CASES[number]
    version = original.apply(label)
    assert expected in body_of(version, number)
    assert any(note.fired for note in version.report if note.function == f"case{number}")


@pytest.mark.parametrize("number", range(len(FIRING), len(CASES)))
def test_it_refuses(original, number):
    label, body, reason = CASES[number]
    version = original.apply(label)
    notes = [note for note in version.report if note.function == f"case{number}"]
    # `r = 0` itself is a copy that `c` may propagate.
    assert [note for note in notes if note.fired and "`r`" not in note.message] == [], body
    assert label == "c" or body_of(version, number) == body_of(original, number)
    assert reason is None or any(reason in note.message for note in notes)


def test_the_cases_behave_as_before(original, tmp_path):
    expected = output(original.text, tmp_path)
    for sequence in ("tmi3hs", "fnk4cd", "h21"):
        version = original
        for label in sequence:
            version = version.apply(label)
        assert output(version.text, tmp_path) == expected, sequence
