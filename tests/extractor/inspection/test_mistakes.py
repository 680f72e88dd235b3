"""What an author is told about a rule that matches nothing."""

import json
from pathlib import Path

import pyarrow.parquet
import pytest

CODE = "int g(int);\nint f(int x) { return g(x * 3) + 1; }\n"
FEATURE = "@[feature] .decl x(f: Function, n: number)\n"


@pytest.fixture(autouse=True)
def code(write):
    write("a.c", CODE)


@pytest.mark.parametrize(
    ("body", "hint"),
    [
        ('opcode(i, "mul_expr")', "did you mean `mult_expr`?"),
        ('instruction(i, _), !operation(i, "mul")', "did you mean `multiply`?"),
        ('instruction_kind(i, k), k = "Call"', "did you mean `call`?"),
        ('operand(i, r, _, _), r != "results"', "did you mean `result`?"),
        ('memory_access(i, "load", _)', 'it can be "read", "write"'),
        ('instruction(i, _), 0 < count : { node_kind(_, "whlie") }', "did you mean `while`?"),
        ("instruction_function(i, g), is_leaf(g, 0)", "it can be 1"),
        ("opcode(i, c), wanted(c)", "did you mean `plus_expr`?"),
    ],
)
def test_a_constant_that_a_column_never_holds(cli, write, body, hint):
    text = (
        f'{FEATURE}x(f, 1) :- instruction_function(i, f), {body}.\n.include "features/semantic.dl"'
    )
    text += '\n/// Codes.\n.decl wanted(code: symbol)\nwanted("mult_expr"). wanted("pluss_expr").'
    result = cli("extract", "a.c", "--rules", write("my.dl", text))
    assert (result.status, result.err.count("warning")) == (0, 1)
    assert result.err.startswith("my.dl:") and f"hint: {hint}\n" in result.err


@pytest.mark.parametrize(
    "body",
    [
        'opcode(_, "vec_perm_expr")',
        'function_name(_, "nowhere")',
        'opcode(_, c), match("mul.*", c)',
        "wanted(w), (node_kind(_, w) ; node_operator(_, w))",
    ],
)
def test_a_constant_that_is_only_absent_gets_no_warning(cli, write, body):
    text = f"{FEATURE}x(f, 1) :- function(f), {body}. // allow: cross-product\n"
    text += '/// Words.\n.decl wanted(w: symbol)\nwanted("+").'
    assert cli("extract", "a.c", "--rules", write("my.dl", text + ' wanted("if").')).err == ""


def test_a_query_is_warned_too(cli):
    assert "did you mean `mult_expr`?" in cli("query", "a.c", 'opcode(i, "mul_expr")').err


@pytest.mark.parametrize("engine", ["auto", "prolog"])
@pytest.mark.parametrize(
    ("rule", "said"),
    [
        (
            "x(f, n) :- function(f), n = count : { store(i), instruction_function(i, f) }.",
            # The product, the call, the sum and the return.
            "`store(i)` matches nothing, after `instruction_function(i, f)` left 4 candidates",
        ),
        ("x(f, 1) :- static_function(f), function(f).", "`static_function(f)` matches nothing"),
        (
            "x(f, n) :- function(f), n = max k : { block(b, f), block_size(b, k), k > 9 }.",
            "`k > 9` matches nothing, after `block_size(b, k)` left 1 candidate",
        ),
        (
            "x(f, 1) :- function(f), !call_edge(f, _).",
            "`!call_edge(f, _)` matches nothing, after `function(f)` left 1 candidate",
        ),
        (
            'x(f, 1) :- function_name(g, "g"), f = g.',
            '`function_name(g, "g")` matches nothing|`f = g` matches nothing',
        ),
    ],
)
def test_explain_says_why_a_value_is_zero(cli, write, engine, rule, said):
    options = ("--rules", write("my.dl", FEATURE + rule), "--engine", engine)
    lines = cli("explain", "a.c", "x", *options).out.splitlines()
    assert lines[0] == "x = 0 for f (a.c:2)"
    [miss] = [line.strip() for line in lines if "matches nothing" in line]
    assert miss.startswith(tuple(said.split("|")))


READERS = {
    "csv": lambda path: Path(path).read_text().splitlines()[1:],
    "jsonl": lambda path: [
        ",".join(map(str, json.loads(x).values())) for x in Path(path).read_text().splitlines()
    ],
    "parquet": lambda path: [
        ",".join(map(str, x.values())) for x in pyarrow.parquet.read_table(path).to_pylist()
    ],
}


@pytest.mark.parametrize("extension", READERS)
def test_a_query_writes_a_file(cli, extension):
    body = "call_edge(f, g), function_location(f, _, line, _)"
    result = cli("query", "a.c", body, "-o", f"out.{extension}")
    assert (result.status, result.out, READERS[extension](f"out.{extension}")) == (0, "", ["f,g,2"])


@pytest.mark.parametrize(
    ("body", "file", "cause"),
    [("function(f)", "out.npz", "use one of .csv"), ("function(_)", "out.csv", "yes or no")],
)
def test_a_query_that_cannot_be_written(cli, body, file, cause):
    result = cli("query", "a.c", body, "-o", file)
    assert (result.status, cause in result.err, Path(file).exists()) == (2, True, False)
