"""`featlog generate`, and the rules that it writes."""

from pathlib import Path
from statistics import mean, pvariance

import pytest
from patterns_code import CODE, columns_of

import featlog
from featlog.extractor import Extractor
from featlog.extractor.facts.fact_schema import stays_in_unit
from featlog.extractor.features.feature_catalog import load_catalog, load_library
from featlog.patterns.feature_generation import generate
from featlog.patterns.generated_rules import text_of_generated
from featlog.patterns.measures import measurements
from featlog.patterns.search_settings import GenerationSettings
from featlog.patterns.vocabulary import Vocabulary


def test_the_papers_stores_in_blocks(cli, write):
    write("a.c", CODE + "void fill(int *p, int c) { p[0] = p[2] = p[5] = c; if (c) p[9] = 1; }")
    relations = ["--relation", "store", "--relation", "instruction"]
    assert cli("generate", "a.c", *relations, "--max-joins", "1", "-o", "a.dl").status == 0
    rows = cli("extract", "a.c", "--rules", "a.dl").rows
    vectors = [pytest.approx(column) for column in columns_of(rows).values()]

    query = "real_block(b, f), n = count : { store(i), instruction(i, b) }"
    blocks = cli("query", "a.c", query).rows
    counts = [[int(b["n"]) for b in blocks if b["f"] == row["function"]] for row in rows]
    for statistic in (sum, mean, pvariance, max, lambda each: sum(map(bool, each))):
        assert vectors.count(list(map(statistic, counts))) == 1
    assert all(len(set(column)) > 1 for column in columns_of(rows).values())
    assert all(vectors.count(column) == 1 for column in columns_of(rows).values())


def test_the_schema_gives_rules_with_the_values_that_the_search_saw(write):
    source = write("a.c", CODE + "double scale(double x, float *y) { return x * 2.5 + *y / 0.1; }")
    vocabulary, settings = Vocabulary(load_library(), (), ()), GenerationSettings(max_features=600)
    facts = vocabulary.read(Extractor([source]))
    generated = generate(facts, settings)
    assert (len(generated.features), generated.stopped_by) == (600, "--max-features 600")
    generated.features = generated.features[::11]
    path = write("a.dl", text_of_generated(vocabulary, generated, settings, "p", ["generate"]))

    catalog = load_catalog(files=[path])
    written, by_prolog = (
        featlog.extract(source, rules=path, engine=name).to_numpy().T.tolist()
        for name in ("auto", "prolog")
    )
    assert written == by_prolog
    for ((query, variables, _), measure), column in zip(generated.features, written, strict=True):
        rows = query.rows(10**6)
        functions = facts.homes[rows[query.anchor]]
        placed = functions[functions >= 0], {v: rows[v][functions >= 0] for v in variables}
        sizes = {0, len(measure.variables) + len(measure.keys)}
        seen = dict(pair for size in sizes for pair in measurements(facts, query, *placed, size))
        assert column == pytest.approx(seen[measure].tolist())
    assert not catalog.rules.warnings
    assert all(stays_in_unit(catalog.rules, f.relations) and f.rollups for f in catalog.features)


def test_limits_on_joins_repeats_and_arity(write):
    code = CODE + "void t(int x) { if (x) report(1); if (x > 2) report(2); if (x > 5) report(3); }"
    facts = Vocabulary(load_library(), (), ["bb_edge"]).read(Extractor([write("a.c", code)]))
    for limits, atoms, arity in [
        ({"max_joins": 0}, 1, 2),
        ({"max_joins": 2, "max_repeats": 1}, 1, 2),
        ({"max_joins": 1, "max_repeats": 3}, 2, 3),
        ({"max_joins": 2, "max_repeats": 3, "max_arity": 3}, 3, 3),
    ]:
        found = [relation for relation, _ in generate(facts, GenerationSettings(**limits)).features]
        assert max(len(relation.query.atoms) for relation in found) == atoms
        assert max(len(relation.variables) for relation in found) == arity


def test_a_users_relation_is_copied(cli, write):
    own = write(
        "own.dl",
        """
        .include "featlog.dl"
        .decl weight(b: Block, kind: symbol, w: float)
        weight(b, "a \\"big\\" one", to_float(n) / 2.0) :- block_size(b, n), n > 2.
        weight(b, "small", 0.25) :- block_size(b, n), n <= 2.
        """,
    )
    arguments = ["generate", write("a.c", CODE), "--rules", own, "--relation", "weight"]
    assert cli(*arguments, "--max-features", "20", "-o", "one.dl").status == 0
    own.unlink()
    rows = cli("extract", "a.c", "--rules", "one.dl").rows
    blocks = cli("query", "a.c", "real_block(b, f), block_size(b, n)").rows
    sizes = [[int(b["n"]) for b in blocks if b["f"] == row["function"]] for row in rows]
    expected = [sum(n / 2 if n > 2 else 0.25 for n in each) for each in sizes]
    assert columns_of(rows)["gen_weight_b_c_x__sum_x"] == expected


@pytest.mark.parametrize(
    ("code", "relation", "message"),
    [
        (CODE, "bb_egde", "did you mean `bb_edge`?"),
        (CODE, "type_kind", "no column of `type_kind` can be tied to a function"),
        ("void f(void) {}", "bb_edge", "every feature is constant on 1 function"),
        ("int x;", "bb_edge", "there is no function"),
    ],
    ids=["unknown", "untied", "constant", "empty"],
)
def test_wrong_calls(cli, write, code, relation, message):
    result = cli("generate", write("a.c", code), "--relation", relation, "-o", "a.dl")
    assert (result.status, Path("a.dl").exists()) == (2, False)
    assert message in result.err
