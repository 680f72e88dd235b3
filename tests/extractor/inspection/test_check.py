"""`featlog check` lists all that is wrong with a rule file, and other commands warn alike."""

import json

import pytest

from featlog.rules import RULES_DIR

HEAD = '.include "featlog.dl"\n@[feature]\n.decl x(f: Function, n: number)\n'


@pytest.fixture
def findings(cli, write):
    def of(text):
        result = cli("check", write("my.dl", text), "--json")
        found = json.loads(result.out)
        assert result.status == (2 if any(x["severity"] == "error" for x in found) else 0)
        return [(x["line"], x["column"], x["severity"], x["message"]) for x in found]

    return of


def test_the_shipped_library_has_no_warning(cli):
    folders = [RULES_DIR, *(path for path in RULES_DIR.rglob("[!_]*") if path.is_dir())]
    files = [file for folder in folders for file in folder.glob("*.dl") if file.stem != "rollup"]
    assert cli("check", *files) == (0, "", "")


@pytest.mark.parametrize(
    ("body", "lone"),
    [
        ("function(f), n = count : { instruction_function(i, fn), load(i) }", ["fn"]),
        ("function(f), n = count : { instruction_function(i, f), load(i) }", []),
        ("function(f), n = count : { block(b, f), bb_edge(b, _to) }", []),
        ("function(f), n = count : { block(b, f) } + count : { block(b, f) }", ["b", "b"]),
        ("function(f), n = max k : { block_stores(f, _, k) }", []),
        ("function_location(f, file, n, _)", ["file"]),
        ("function_location(f, file, n, _). // allow: single-use", []),
    ],
)
def test_a_variable_that_occurs_once(findings, body, lone):
    expected = [f"the variable `{name}` occurs only once" for name in lone]
    assert [x[3] for x in findings(f"{HEAD}x(f, n) :- {body}.")] == expected


@pytest.mark.parametrize(
    ("body", "unrelated"),
    [
        ("function(f), block_stores(_, _, n)", "block_stores"),
        ("function_location(f, _, a, _), block_stores(_, _, b), n = a + b", "block_stores"),
        ("function(f), n = count : { block(_b, f), load(_i) }", "load"),
        ("function_location(f, _, n, _), block_stores(_, _, n + 1)", None),
        ("function_location(f, _, a, _), block_stores(_, _, n), n < a", None),
        ("function(f), n = count : { function(_) }", None),
        ("function(f), program(p), n = strlen(p)", None),
        ("function(f), total(n)", None),
        ("function(f), weight(n)", None),
        ("function(f), block_stores(_, _, n). // allow: cross-product", None),
    ],
)
def test_atoms_that_share_no_variable(findings, body, unrelated):
    small = """
        /// A total.
        .decl total(n: number)
        total(n) :- n = count : { load(_) }.
        /// A table.
        .decl weight(n: number)
        weight(3).
    """
    said = [x[3].partition(" shares no")[0] for x in findings(f"{HEAD}x(f, n) :- {body}.\n{small}")]
    assert said == ([f"`{unrelated}`"] if unrelated else [])


HELPERS = f"""{HEAD}x(f, 1) :- used(f).
.decl used(f: Function)
used(f) :- function(f).
.decl circling(f: Function)
circling(f) :- function(f) ; circling(f).
/// Others may want this.
.decl offered(f: Function)
offered(f) :- function(f).
"""


def test_a_helper_that_nothing_uses(findings, cli, write):
    assert findings(HELPERS) == [(7, 7, "warning", "nothing uses `circling`")]
    write("a.c", "int f(void) { return 0; }")
    for command in (["extract", "a.c"], ["query", "a.c", "used(f)"], ["list", "relations"]):
        assert "nothing uses `circling`" in cli(*command, "--rules", "my.dl").err
    assert cli("query", "a.c", "circling(f)", "--rules", "my.dl") == (0, "f\nf\n", "")


def test_all_errors_come_at_once_and_none_causes_another(findings):
    text = f"""{HEAD}x(f, n) :- functon(f), blok(_, f), n = 1.
.decl broken(f: Function n: number)
broken(f, 1) :- function(f).
.decl untyped(f: Fucntion)
x(f, 2) :- untyped(f), broken(f, _), helper(f).
x(f, 3) :- function(f), function_name(f, 'main').
x(f, "four") :- function(f).
x(f, 5) :- function(f)
x(f, 6) :- function_name(f, name).
.decl helper(f: Function)
@[feature(rollup = [summ])]
.decl y(f: Function, n: number)
"""
    found = findings(text)
    errors = [line for line, _, severity, _ in found if severity == "error"]
    assert errors == [4, 4, 5, 7, 9, 10, 11, 15]
    assert [line for line, _, severity, _ in found if severity == "warning"] == [12, 15]


def test_a_missing_include_is_one_error(findings):
    found = findings(f'.include "gone.dl"\n{HEAD}x(f, 1) :- from_there(f).')
    assert found == [(1, 10, "error", "cannot find `gone.dl`")]


def test_a_file_that_is_not_there(cli, write):
    result = cli("check", "gone.dl")
    assert result.status == 2
    assert "cannot read the rule file gone.dl" in result.out


def test_no_half_typed_file_ends_in_a_traceback(findings):
    text = f"""{HEAD}.type T = [a: Function, b: T]
.comp C<K> {{
    .decl r(k: K) choice-domain k
    r(k) :- function(k), 0 < count : {{ block(_, k) }}. /* why */
}}
.init c = C<Function>
x(f, as(to_number(@sqrt(2.0)), number)) :- c.r(f), function_name(f, "f").
"""
    assert findings(text) == []
    cut = [findings(text[:end]) for end in range(30, len(text), 17)]
    assert sum(map(bool, cut)) > len(cut) / 2


def test_a_misspelt_kind_of_parse_node(cli, write):
    said = cli(
        "check",
        write("my.dl", f'{HEAD}x(f, 1) :- parse_function(n, f), parse_kind(n, "if_statment").'),
    )
    assert "did you mean `if_statement`?" in said.out


def test_a_feature_without_rules(findings):
    assert findings(HEAD) == [(3, 7, "warning", "the feature `x` has no rules")]
    assert findings(HEAD + ".input x") == []
    for broken in ("x(f, 1) :- functio(f).", "x(f, 1) :- function(f"):
        assert [each[2] for each in findings(HEAD + broken)] == ["error"]
