"""The sets `opcodes` and `structure`."""

import zlib

import numpy as np
import pytest

import featlog

PRIME = 46337
SETS = ["opcodes", "structure"]
PARTS = ("data_flow", "control_flow", "constants", "syntax", "syntax_words")
CODE = """\
    #include <assert.h>
    #include <stdio.h>
    struct BOX { int FIELD; };
    int GLOBAL;
    static int HELPER(int LEFT) { return LEFT * 7; }
    int sum(struct BOX *ITEMS, int COUNT) {
        int TOTAL = 0;
        assert(COUNT > 0);
        for (int INDEX = 0; INDEX < COUNT; INDEX++) {
            TOTAL += HELPER(ITEMS[INDEX].FIELD) + GLOBAL;
            puts("Added one");
        }
        return TOTAL;
    }
    """


def counts(table, function):
    row = table.to_numpy()[[key[1] for key in table.keys].index(function)]
    return {column: value for column, value in zip(table.columns, row, strict=True) if value}


def part_of(column):
    return column.rpartition("_")[0]


def test_opcodes_are_counted(write):
    write("a.c", "double g(int);\ndouble f(int *p, int k) { *p = k * k; return g(k) + 0.5; }\n")
    assert counts(featlog.extract("a.c", sets="opcodes"), "f") == {
        "op_multiply": 1,
        "op_store": 1,
        "op_call": 1,
        "op_add": 1,
        "op_return": 1,
        "type_int32": 2,
        "type_float64": 3,
    }


def test_a_word_goes_to_the_slot_of_its_crc(write):
    write("a.c", 'void g(char *);\nvoid f(void) { for (;;) g("No way"); }\n')
    found = counts(featlog.extract("a.c", sets="structure"), "f")
    hashes = [zlib.crc32(word) % PRIME for word in (b"no", b"way")]
    hashes += [(each * 31 + 1 + 19) % PRIME for each in hashes]  # in one loop
    assert {x for x in found if part_of(x) == "syntax_words"} == {
        f"syntax_words_{each % 2048}" for each in hashes
    }


@pytest.mark.parametrize("suffix", ["c", "cc"])
def test_names_and_layout_do_not_matter(write, suffix):
    renamed = CODE
    for k, name in enumerate(
        ["BOX", "FIELD", "GLOBAL", "HELPER", "LEFT", "ITEMS", "COUNT", "TOTAL", "INDEX"]
    ):
        renamed = renamed.replace(name, "zyxwvutsr"[k] * 2)
    write(f"a.{suffix}", CODE)
    write(f"other.{suffix}", "    // A comment.\n" + renamed.replace(" + ", "+"))
    first, second = (featlog.extract(f"{x}.{suffix}", sets=SETS) for x in ("a", "other"))
    assert first.to_numpy().any(axis=1).all()
    np.testing.assert_array_equal(first.to_numpy(), second.to_numpy())


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("* 7", "* 9", {"data_flow", "control_flow", "constants", "syntax"}),
        ("Added one", "Added two", set(PARTS)),
        ("puts(", "perror(", {"data_flow", "control_flow", "syntax"}),
    ],
)
def test_constants_strings_and_callees_matter(write, old, new, changed):
    paths = write("a.c", CODE), write("b.c", CODE.replace(old, new))
    table = featlog.extract(paths, sets="structure", level="program")
    differing = np.array(table.columns)[np.not_equal(*table.to_numpy())]
    assert set(map(part_of, differing)) == changed


@pytest.mark.parametrize("level", ["loop", "natural_loop", "block", "call", "instruction"])
def test_every_level_has_a_part_of_what_its_function_has(write, level):
    whole = featlog.extract(write("a.c", CODE), sets=SETS)
    parts = featlog.extract("a.c", sets=SETS, level=level)
    assert parts.columns == whole.columns
    rows, function = parts.to_numpy()[[key[1] == "sum" for key in parts.keys]], whole.to_numpy()[1]
    assert (rows <= function).all()
    assert set(PARTS) <= set(map(part_of, np.array(parts.columns)[rows.any(axis=0)]))
    if level == "block":
        compiled = [not column.startswith("syntax") for column in parts.columns]
        np.testing.assert_array_equal(rows.sum(axis=0)[compiled], function[compiled])


def test_syntax_is_empty_without_c_or_cxx_source(write):
    write("a.f90", "subroutine twice(x)\n  real :: x\n  x = 2 * x\nend subroutine\n")
    with pytest.warns(featlog.FeatlogWarning, match="tree-sitter are empty"):
        table = featlog.extract("a.f90", sets="structure")
    assert list(np.isnan(table.to_numpy()[0])) == [x.startswith("syntax") for x in table.columns]


def test_explain_leads_from_a_slot_to_its_line(cli, write):
    slot = zlib.crc32(b"added") % PRIME % 2048
    result = cli("explain", write("a.c", CODE), f"syntax_words_{slot}", "--function", "sum")
    assert "a.c:11" in result.out
