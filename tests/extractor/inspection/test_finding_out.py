"""An author can find a relation, and see why it holds or does not."""

import re

import pytest

from featlog.extractor.features.relation_search import MOST_NEEDED

CODE = """\
void writes(int *p) {
    *p = 1;
}
int reads(int *p) { return *p; }
"""
RULES = """\
.decl impure(f: Function)
impure(f) :- store(i), instruction_function(i, f).
@[feature] .decl pure(f: Function, n: number)
pure(f, 1) :- function(f), !impure(f).
"""


@pytest.fixture(autouse=True)
def files(write):
    write("a.c", CODE)
    write("my.dl", RULES)


@pytest.fixture
def found(cli):
    return lambda *words: [x["relation"] for x in cli("list", "relations", *words).rows]


def test_a_search_by_name_and_description(found):
    assert found("stores")[0] == "store(i: Instruction)"
    assert found("Natural", "loop")[0] == "natural_loop(header: Block)"
    assert "bb_edge(from: Block, to: Block)" in found("control-flow edges")
    assert found("impure", "--rules", "my.dl")[0] == "impure(f: Function)"


def test_a_search_by_type(found, cli):
    both = found("--type", "block", "--type", "Function")
    assert "real_block(b: Block, f: Function)" in both
    assert not {"function(f: Function)", "bb_edge(from: Block, to: Block)"} & set(both)
    assert any(each.startswith("statement_location(") for each in found("Instruction", "location"))
    assert "did you mean `Block`?" in cli("list", "relations", "--type", "Blok").err
    assert "none of the relations matches xyzzy" in cli("list", "relations", "xyzzy").err


def test_thirty_relations_are_most_needed():
    assert len(set(" ".join(MOST_NEEDED.values()).split())) == 30


@pytest.fixture
def explained(cli):
    return lambda *words: cli("explain", "a.c", "--rules", "my.dl", *words).out


def test_below_a_negation_that_fails(explained):
    text = explained("pure", "--function", "writes")
    assert "since impure(writes) holds" in text
    assert "a.c:2 | *p = 1;" in text
    assert "a.c:2" not in explained("pure", "--function", "writes", "--depth", "1")


def test_below_a_negation_that_holds(explained):
    text = explained("pure", "--function", "reads").partition("!impure(reads)\n")[2]
    assert "my.dl:2" in text
    assert "`store(i)` matches nothing, after `instruction_function(i, f)` left" in text


def test_any_relation(explained):
    assert explained("impure").startswith("impure(writes)\n  by the rule at my.dl:2\n")
    assert "a.c:2 | *p = 1;" in explained("impure")
    assert explained("impure", "--function", "reads").startswith("`impure` has no tuple in reads.")
    assert re.findall(r"a.c:\d", explained("load", "--function", "reads")) == ["a.c:4"]
    assert explained("load", "--line", "2") == "`load` has no tuple on line 2.\n"
    assert explained("function_name", "--function", "reads") == 'function_name(reads, "reads")\n'


def test_a_search_finds_the_parts_of_a_component(found):
    assert "Flow.reaches(o: Operand)" in found("reaches")
    parts = {each.partition("(")[0] for each in found("Flow")}
    assert parts >= {"Flow.source", "Flow.barrier", "Flow.reaches"} and "Flow.stops" not in parts
