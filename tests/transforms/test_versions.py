"""Keys, the text that is kept, the command, and a slice of the safety benchmark."""

import subprocess
from pathlib import Path

import pytest
import toolchains
import transform_checks

from featlog.extractor.project import Unit
from featlog.extractor.toolchain.gcc import Gcc
from featlog.transforms import TRANSFORMATIONS, load

DSP = toolchains.ROOT / "benchmarks" / "programs" / "dsp"
UNTOUCHED = """\
#include <assert.h>
#include <stdio.h>
#define N 8
static int a[N], t1;
int   other (int x) { return x /* as it was */ + N; }
"""
KERNEL = """\
int kernel(int m)
{
    int sum = 0; // the total
    assert(m > 0);
#ifdef NEVER
    sum = 99;
#endif
    /* Scale it. */
    for (int i = 0; i < N; i++)
        sum += a[i] + m * m;
    return sum + __LINE__;
}
int main(void) { printf("%d %d\\n", kernel(2), __LINE__); }
"""


def applied(path, sequence, cc="gcc"):
    version = load(Unit(Path(path).absolute(), Path.cwd(), ()), Gcc.find(cc))
    for label in sequence:
        version = version.apply(label)
    return version


def test_comments_macros_directives_and_line_numbers_survive(write):
    text = applied(write("x.c", UNTOUCHED + KERNEL), "h2").text
    assert text.startswith(UNTOUCHED)
    for kept in ("// the total", "assert(m > 0);", "#ifdef NEVER\n    sum = 99;\n#endif", "N - 1"):
        assert text.count(kept) == 1
    assert "/* Scale it. */\n    int t2 = m * m;" in text
    subprocess.run(["gcc", write("y.c", text), "-o", "y"], check=True)
    # 8 * 4, and the `return` is on line 16.
    assert subprocess.run(["./y"], capture_output=True).stdout == b"48 18\n"


def test_keys_merge_commuting_steps_and_remember_unrolling(write):
    loop = "for (int i = 0; i < 9; i++) a[i] = m * m;"
    code = f"int g, a[9];\nvoid f(int m) {{ g = m * 7 + m * 7; {loop} }}"
    original = applied(write("x.c", code), "")
    assert original.apply("h").apply("s").key == original.apply("s").apply("h").key != original.key
    assert original.apply("f") == original
    assert original.apply("f").text == code
    for first in "12":
        once = original.apply(first)
        assert once != original
        assert once.apply("4") == once
        assert "unrolled already" in once.apply("4").report[-1].message


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ('__asm__("");', "`asm`"),
        ("#pragma GCC ivdep", "pragma"),
        ("int inner(void) { return 1; }", "nested function"),
        ("n = n\n#if 1\n+ 1\n#endif\n;", "directive"),
        ("n = " + "n + " * 200 + "1;", "nests"),
    ],
)
def test_a_function_that_is_not_understood_is_left_with_a_reason(write, statement, reason):
    odd = f"int odd(int n) {{\n{statement}\nwhile (n > 9) n /= 2; return n; }}\n"
    version = applied(write("x.c", odd + "int f(int n) { while (n > 9) n /= 2; return n; }"), "2")
    unread, fired = version.report
    assert version.text.startswith(odd)
    assert (unread.function, fired.function, fired.fired) == ("odd", "f", True)
    assert reason in unread.message


def test_output_for_mips_compiles(write):
    cc = toolchains.compiler("mipsel")
    version = applied(DSP / "edge_detect.c", "intf2khsmcd", cc)
    assert {note.label for note in version.report if note.fired} >= set("intf2khs")
    command = [cc, "-fsyntax-only", "-Wall", "-Werror", "-iquote", DSP, write("x.c", version.text)]
    subprocess.run(command, check=True)


def test_the_command_writes_a_file_or_a_patch(cli, write):
    source = b"/* \xe9 */\r\nint f(void)\r\n{\r\n\tint x = N;\r\n\treturn x;\r\n}"
    write("x.c", source)
    done = cli("transform", "x.c", "--sequence", "cd4", "-o", "y.c", "--", "-DN=3")
    assert Path("y.c").read_bytes() == b"/* \xe9 */\r\nint f(void)\r\n{\r\n\treturn N;\r\n}"
    assert "x.c:5: c fired in `f`: replaced `x` by `N`" in done.err
    assert "x.c: 4 did not fire: there is no loop" in done.err
    cli("transform", "x.c", "--sequence", "cd", "--diff", "-o", "x.diff", "--", "-DN=3")
    subprocess.run(["git", "apply", "-p0", "--whitespace=nowarn", "x.diff"], check=True)
    assert Path("x.c").read_bytes() == Path("y.c").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["x.c", "--sequence", "4z"], "`z` is not a transformation"),
        (["x.c", "--sequence", "4", "-o", "./x.c"], "it is an input of this command"),
        (["none.c", "--sequence", "4"], "none.c: no such file"),
        (["x.c", "--sequence", "4"], "x.c:1:"),
    ],
)
def test_wrong_calls(cli, write, arguments, message):
    write("x.c", "int f( {")
    done = cli("transform", *arguments)
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert Path("x.c").read_text() == "int f( {"


def test_the_list_has_the_labels_of_the_paper(cli):
    labels = [row["label"] for row in cli("list", "transformations").rows]
    assert labels == list("1234fntksdhimc") == list(TRANSFORMATIONS)


@pytest.mark.parametrize(("corpus", "seed"), [("loops", 15), ("loops", 25), ("csmith", 4)])
def test_a_random_sequence_keeps_the_output(corpus, seed, tmp_path):
    outcome = transform_checks.check(corpus, seed, tmp_path)
    assert outcome.verdict == "same"
    assert outcome.fired
