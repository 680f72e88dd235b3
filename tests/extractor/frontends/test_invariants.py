import re
from pathlib import Path

import pytest
import rules_harness
import toolchains

from featlog.datalog import evaluate
from featlog.datalog.arrow_tables import rows_of
from featlog.extractor import Extractor, Options
from featlog.extractor.facts.linking import link
from featlog.extractor.features.feature_catalog import load_library
from featlog.extractor.frontends import layout_for

PROGRAMS = toolchains.ROOT / "tests" / "oracle" / "programs"
LANGUAGES = PROGRAMS.with_name("languages")
INVARIANTS = Path(__file__).with_name("invariants.dl")


@pytest.mark.parametrize("stage", ["early", "source"])
@pytest.mark.parametrize("cc", toolchains.NATIVE)
def test_invariants_hold(cli, cc, stage, both_ways):
    options = ("--cc", toolchains.compiler(cc), "--stage", stage, "-j", 1)
    paths = [PROGRAMS, *[LANGUAGES] * (both_ways == "plugin")]
    result = cli("query", *paths, "broken(what, f)", "--rules", INVARIANTS, *options)
    assert (result.status, result.out) == (0, "what,f\n")


def test_no_relation_of_the_schema_starts_with_a_number():
    rules = load_library()
    layout = layout_for(rules, [key for key, each in rules.relations.items() if each.is_input])
    assert {each.kinds[0] for each in layout.values()} == {"entity", "symbol"}


def test_every_fact_of_the_schema_is_stated_and_none_twice(both_ways, write):
    layout = rules_harness.layout_of_one_build(load_library())
    paths = [PROGRAMS, write("restrict.c", "int get(int *restrict p) { return *p; }")]
    paths.append(write("stop.c", "_Noreturn void stop(void); void go(void) { stop(); }"))
    paths.append(write("weak.c", "__attribute__((weak)) void hook(void) {}"))
    stated = set()
    if both_ways == "plugin":
        paths.append(LANGUAGES)
    else:
        lacking = (
            "objects.dl",
            "exceptions.dl",
            "symbols.dl",
            "plugin/declarations.dl",
            "inline.dl",
            "throwing.dl",
        )
        stated = {name for name, each in layout.items() if str(each.file).endswith(lacking)}
        stated |= {"reference_type", "lambda_tokens"}  # C has neither.
    stated |= {name for name in layout if name.startswith("llvm_") or name == "function_module"}
    for options in ({}, {"stage": "optimized", "flags": ["-O2"]}):
        sources = Extractor(paths, Options(jobs=1, **options))
        units = list(sources.compile(layout))
        for name, table in link(sources.programs, units, layout).facts.items():
            assert len(set(rows_of(table))) == table.num_rows, name
            stated.add(name)
    assert stated == set(layout)


def without(facts, relation):
    return {name: table for name, table in facts.items() if name != relation}


def moved(facts, relation, column, to):
    """With a column that holds another's values."""
    table = facts[relation]
    return {**facts, relation: table.set_column(column, "moved", table.column(to))}


def test_each_invariant_fires_on_damaged_facts():
    rules = load_library([INVARIANTS])
    facts = Extractor([PROGRAMS], Options(jobs=1)).linked(rules, ["broken"]).facts
    lost = """block_number function function_location return_type bb_edge phi_argument opcode
        statement call_type operand_type operand_variable default_definition variable"""
    damaged = [without(facts, relation) for relation in lost.split()]
    damaged += [moved(facts, "block", 1, 0), moved(facts, "variable_function", 1, 0)]
    damaged.append({**facts, "block": facts["block"].slice(1)[::2]})
    fired = {
        row[0] for each in damaged for row in rows_of(evaluate(rules, each, ["broken"])["broken"])
    }
    assert fired == set(re.findall(r'broken\("(.*?)"', INVARIANTS.read_text()))


@pytest.mark.parametrize("cc", ["gcc-11", "newest"])
def test_columns_hold_only_the_values_that_the_schema_lists(cc, both_ways):
    rules = load_library()
    listing = [each for each in rules.relations.values() if "values" in each.annotations]
    keys = [each.key for each in listing] + ["known_opcode", "known_operand_kind"]
    for stage in ("source", "optimized"):
        options = Options(["-O3"] * (stage != "source"), toolchains.compiler(cc), stage, jobs=1)
        paths = [PROGRAMS, *[LANGUAGES] * (both_ways == "plugin")]
        tables = Extractor(paths, options).relations(rules, keys)
        for relation in listing:
            for column, listed in relation.annotations["values"].items():
                allowed = tables[listed][0].to_pylist() if isinstance(listed, str) else listed
                assert set(tables[relation.key][column].to_pylist()) - set(allowed) == set()
