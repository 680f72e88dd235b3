"""A snippet reads only the include folders, has limits, and is compiled once."""

import json
import os
from pathlib import Path

import pytest

from featlog.extractor.running import snippet_runner
from featlog.extractor.snippets import reading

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


def test_a_snippet_that_takes_too_long_is_stopped_and_the_rest_go_on(run):
    doubling = "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(60))
    endless = f"#define A0\n{doubling}int f(int x) {{ A60 return x; }}"
    result = run([endless, NEGATES], "--file-time-limit", "3")
    slow, quick = result.rows
    assert (slow["op_return.sum"], quick["op_negate.sum"]) == ("", "1")
    assert slow["problem"] == "was stopped at the limit of 3 s"


@pytest.fixture
def compiled(monkeypatch):
    """The texts that were not found in the cache."""
    texts = []

    def read(self, job):
        if b"interrupt" in job.text and "interrupted" not in texts:
            texts.append("interrupted")
            raise KeyboardInterrupt
        texts.append(job.text.decode())
        return reading.read_snippet(job)

    monkeypatch.setattr(snippet_runner.SnippetRunner, "_read", read)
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
