"""A snippet reads only the include folders, has limits, and is compiled once."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from featlog.extractor.running import runner
from featlog.extractor.running.deadline import Stalled, within_cpu_time
from featlog.extractor.snippets import snippet_reading as reading

NEGATES = "int f(int x) { return -x; }"


@pytest.fixture
def run(cli, write):
    def on_snippets(snippets, *more):
        table = write("t.jsonl", "".join(json.dumps({"code": x}) + "\n" for x in snippets).encode())
        return cli(
            "extract", table, "--code-column", "code", "--set", "opcodes", "--language", "c", *more
        )

    return on_snippets


def test_no_file_outside_the_include_folders_is_read(run, write):
    private = write(
        "private.h", "int secret_word(int x) { return -x; }\n#error secret_word\n"
    ).resolve()
    write("include/shared.h", "#define OP ~\n")
    spellings = [
        f'#include "{private}"',
        f"#include <{private}>",
        '#include "private.h"',
        '#include "../private.h"',
        "#include <../private.h>",
        f'#define P "{private}"\n#include P',
        f'#inc\\\nlude "{private}"',
        f'%:include "{private}"',
        f'# /* */ include "{private}"',
        f'/* */ #include "{private}"',
        f'#import "{private}"',
        f'#include_next "{private}"',
        f'#line 1 "{private}"',
        f'#if __has_include("{private}")\nint seen(int x) {{ return -x; }}\n#endif',
    ]
    body = "\nint f(int x) { return ~x; }\n"
    allowed = '#include "shared.h"\nint f(int x) { return OP x; }'
    result = run([*(each + body for each in spellings), allowed], "--", "-Iinclude")
    assert "secret_word" not in result.out + result.err
    counts = [(row["op_not.sum"], row["op_negate.sum"]) for row in result.rows]
    assert counts == [("1", "0")] * (len(spellings) + 1)
    assert result.rows[-1]["quality"] == "exact"


QUESTIONS = [
    '#if __has_include("@")\n#define SEEN\n#endif',
    '#define P "@"\n#if __has_include(P)\n#define SEEN\n#endif',
    '#define J(a, b) a##b\n#if J(__has_, include)("@")\n#define SEEN\n#endif',
    "#if __CONCAT(__has_include, _next)(<@>)\n#define SEEN\n#endif",
    '#if __has_inc\\\nlude /* */ ("@")\n#define SEEN\n#endif',
    '#ifdef __has_embed\n#define E __has_embed\n#if E("@")\n#define SEEN\n#endif\n#endif',
    '#pragma GCC /* */ dependency "@"',
    '_Pragma("GCC dependency \\"@\\"")',
    "#define J(a, b) a##b\n#define S(x) #x\n#define T(x) S(x)\n"
    'J(_Pra, gma)(T(GCC J(depen, dency) "@"))',
    '#pragma pop_macro("__has_include")\n#define H __has_include\n#if H("@")\n#define SEEN\n#endif',
    'static const char bytes[] = {\n#embed "@"\n};',
    # Taking out a stray word or brace would leave a directive.
    '} #include "@"',
    'EXPORTED #include "@"',
    # A header that is allowed can be led astray.
    '#define WANTED "@"\n#include "includes.h"',
    '#define WANTED "..@/../../include/empty.h"\n#include "includes.h"',
    '#define WANTED "@"\n#include "asks.h"',
]


def test_no_row_tells_whether_a_file_exists(run, write):
    write("include/includes.h", "#include WANTED\n")
    write("include/asks.h", "#if __has_include(WANTED)\n#define SEEN\n#endif\n")
    write("include/empty.h", "")
    body = "\nint f(int x) {\n#ifdef SEEN\nx = -x;\n#endif\nreturn ~x; }\n"
    file = Path.cwd() / "private" / "inner" / "file.h"
    snippets = [
        question.replace("..@", "../private/inner").replace("@", str(file)) + body
        for question in QUESTIONS
    ]
    without = run(snippets, "--no-cache", "--", "-Iinclude")
    write("private/inner/file.h", "#define SEEN\n")
    assert run(snippets, "--no-cache", "--", "-Iinclude") == without
    assert {row["op_negate.sum"] for row in without.rows} <= {"0", ""}
    assert [row["op_not.sum"] for row in without.rows[:10]] == ["1"] * 10


def test_a_snippet_and_its_first_headers_may_ask_about_the_include_folders(run, write):
    write("include/there.h", "")
    choice = "#if __has_include(<{}.h>)\n#define OP -\n#else\n#define OP ~\n#endif\n"
    write("include/asks.h", choice.format("there"))
    heads = [choice.format("there"), "/* A */\n#include <asks.h>\n", choice.format("absent")]
    rows = run([head + "int f(int x) { return OP x; }" for head in heads], "--", "-Iinclude").rows
    assert [(row["quality"], row["op_negate.sum"]) for row in rows] == [
        ("exact", "1"),
        ("exact", "1"),
        ("exact", "0"),
    ]


def test_a_snippet_sees_neither_its_folder_nor_the_time(run, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1000000000")
    texts = {
        "__FILE__": "snippet",
        "__builtin_FILE()": "snippet",
        "__BASE_FILE__": "unit",
        "__DATE__ __TIME__": "Jan  1 197000:00:00",
        "__TIMESTAMP__": "Thu Jan  1 00:00:00 1970",
    }
    code = 'int f(int x) {{ return __builtin_strcmp({}, "{}") ? ~x : -x; }}'
    rows = run([code.format(*each) for each in texts.items()]).rows
    assert [(row["op_negate.sum"], row["op_not.sum"]) for row in rows] == [("1", "0")] * len(texts)


def test_waiting_does_not_count_against_the_limit_but_ends():
    def wait(seconds):
        return subprocess.run(["sleep", str(seconds)]).returncode

    assert within_cpu_time(wait, 0.3, 0.9) == 0
    with pytest.raises(Stalled):
        within_cpu_time(wait, 0.1, 600)


def test_a_snippet_that_takes_too_long_is_stopped_and_the_rest_go_on(run):
    doubling = "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(60))
    endless = f"#define A0\n{doubling}int f(int x) {{ A60 return x; }}"
    result = run([endless, NEGATES], "--file-time-limit", "3")
    slow, quick = result.rows
    assert (slow["op_return.sum"], quick["op_negate.sum"]) == ("", "1")
    assert slow["problem"] == "was stopped at the limit of 3 s of CPU time"


@pytest.fixture
def compiled(monkeypatch):
    """The texts that were not found in the cache."""
    texts = []

    def read(self, function, job):
        if b"interrupt" in job.text and "interrupted" not in texts:
            texts.append("interrupted")
            raise KeyboardInterrupt
        texts.append(job.text.decode())
        return reading.read_snippet(job)

    monkeypatch.setattr(runner.Runner, "_call_apart", read)
    return texts


def test_an_interrupted_run_resumes_and_the_cache_goes_by_content(run, compiled):
    snippets = [NEGATES, "int interrupt(void) { return g(); }", "not code"]
    assert run(snippets).status == 130
    whole = run(snippets)
    assert compiled.count(NEGATES) == 1
    assert whole.rows == run(snippets, "--no-cache").rows
    compiled.clear()
    assert run(snippets[::-1]).rows == whole.rows[::-1]
    assert compiled == []
    run([NEGATES], "--", "-DX=1")
    assert compiled == [NEGATES]


def test_a_changed_header_is_read_again(run, write):
    counts = []
    for age, operator in ((100, "~"), (50, "-")):
        header = write("include/op.h", f"#define OP {operator}\n")
        for path in (header, header.parent):
            os.utime(path, (0, Path.cwd().stat().st_mtime - age))
        (row,) = run(['#include "op.h"\nint f(int x) { return OP x; }'], "--", "-Iinclude").rows
        counts.append((row["op_not.sum"], row["op_negate.sum"]))
    assert counts == [("1", "0"), ("0", "1")]
