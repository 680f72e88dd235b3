"""Functions of any size in several shapes, and how many tuples the rules derive for them."""

import random
import tempfile
from collections.abc import Callable
from pathlib import Path

from featlog.datalog import Database, evaluate
from featlog.datalog.ruleset import program_of
from featlog.extractor import Extractor
from featlog.extractor.facts.fact_columns import Batch
from featlog.extractor.features.feature_catalog import Catalog
from featlog.extractor.frontends import layout_for


def switch_machine(blocks: int) -> str:
    states, chance = blocks // 3, random.Random(1)
    cases = "".join(
        f"case {k}: if (c == {chance.randrange(256)}) {{ sum += {k + 1}; state = {k + 1}; }}\n"
        f"else {{ out[{k}] = sum; state = {chance.randrange(states)}; }} break;\n"
        for k in range(states)
    )
    return (
        "int run(unsigned char *p, int *out) {\nint state = 0, sum = 0, c;\n"
        f"while ((c = *p++)) switch (state) {{\n{cases}}}\nreturn sum;\n}}\n"
    )


def goto_machine(blocks: int) -> str:
    """Each state jumps to the next or to any other, so the graph is irreducible."""
    states, chance = blocks * 3 // 8, random.Random(1)
    body = "".join(
        f"s{k}: if (*p++ == {chance.randrange(256)}) {{ sum += {k + 1}; goto s{k + 1}; }}\n"
        f"out[{k}] = sum; goto s{chance.randrange(states)};\n"
        for k in range(states)
    )
    return f"int run(unsigned char *p, int *out) {{\nint sum = 0;\n{body}s{states}: return sum;\n}}"


def nested_machine(blocks: int) -> str:
    """Each state jumps to the next or to an earlier one, so the loops nest deeply."""
    states, chance = blocks // 3, random.Random(1)
    body = "".join(
        f"s{k}: if (*p++ != {chance.randrange(256)}) {{ out[{k}] = sum; "
        f"goto s{chance.randrange(k + 1)}; }}\nsum += {k + 1};\n"
        for k in range(states)
    )
    return f"int run(unsigned char *p, int *out) {{\nint sum = 0;\n{body}return sum;\n}}"


def if_sequence(blocks: int) -> str:
    body = "".join(f"if (p[{k}] > a) sum += use(sum);\n" for k in range(blocks // 2))
    return f"int use(int);\nint run(int *p, int a) {{\nint sum = 0;\n{body}return sum;\n}}\n"


def long_block(instructions: int) -> str:
    body = "".join(f"a = a * {2 * k + 3} + b; b ^= a >> 7;\n" for k in range(instructions // 4))
    return f"unsigned run(unsigned a, unsigned b) {{\n{body}return a + b;\n}}\n"


def many_accesses(accesses: int) -> str:
    body = "".join(f"p[{k}] = q[{k}] + n;\n" for k in range(accesses // 2))
    return f"void run(int *p, int *q, int n) {{\nwhile (n--) {{\n{body}}}\n}}\n"


SHAPES: dict[str, Callable[[int], str]] = {
    "switch": switch_machine,
    "goto": goto_machine,
    "nested": nested_machine,
    "ifs": if_sequence,
    "block": long_block,
    "memory": many_accesses,
}


def feature_keys(catalog: Catalog) -> list[str]:
    return [feature.relation.key for feature in catalog.features]


def facts_for(code: str, catalog: Catalog, copies: int = 1) -> Database:
    layout = layout_for(catalog.rules, feature_keys(catalog))
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "run.c").write_text(code)
        sources = Extractor([scratch])
        units = [unit.result.facts for unit in sources.compile(layout)]
    if sources.problems:
        raise RuntimeError(sources.problems[0])
    batch = Batch(layout)
    for facts in filter(None, units * copies):
        batch.add(facts)
    return batch.tables()


def count_tuples(facts: Database, catalog: Catalog) -> int:
    rules = catalog.rules
    needed = [k for k in program_of(rules).needed_by(feature_keys(catalog)) if k in rules.relations]
    return sum(table.num_rows for table in evaluate(rules, facts, needed).values())
