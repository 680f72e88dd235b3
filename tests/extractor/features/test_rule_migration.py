"""Rule files that the first release wrote still open, with their values and their fingerprints."""

import pytest

import featlog
from featlog.extractor import load_library
from featlog.extractor.features.corrections import first_definitions
from featlog.extractor.features.rule_migration import FORMER_NAMES

CODE = """\
    void g(void);
    void f(int *a, int *b, int n) {
        for (int i = 0; i < n; i++) { if (a[b[i]]) a[0] = i * n; else g(); b[1] = i * n; }
    }
    """
STORED = """\
    // featlog select table.parquet
    // Format version 1.
    .once
    .include "featlog.dl"
    @[feature(rollup = [sum])]
    .decl carried(f: Function, n: number)
    carried(f, n) :- function(f), n = count : { block(h, f), recurrences.carried(_p, h) }.
    """
# From a table that the first release made with that file.
STORED_DIGEST = "ea2c8f2c97b1e0c4fab18d58a4b5ef99e39c8ee992497d611c12988134063e70"
SUM = "int f(int *a, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }"


def test_a_stored_file_keeps_its_values_and_its_fingerprint(write):
    table = featlog.extract(write("sum.c", SUM), rules=write("stored.dl", STORED))
    assert table.to_numpy().tolist() == [[2]]  # The loop carries `s` and `i`.
    assert table.fingerprint.rules == STORED_DIGEST


def test_each_former_helper_holds_the_tuples_of_its_successor(write):
    assert FORMER_NAMES.keys() <= first_definitions().keys()
    rules = write("all.dl", "".join(f".output {name}\n" for name in FORMER_NAMES))
    names = [*FORMER_NAMES, *FORMER_NAMES.values()]
    tables = featlog.relations(write("a.c", CODE), names, rules=rules, stage="source")
    for former, current in FORMER_NAMES.items():
        assert 0 < len(tables[former]) == len(tables[current])
        assert tables[former].schema == tables[current].schema


def test_the_library_itself_has_no_former_helper():
    assert not FORMER_NAMES.keys() & load_library().relations.keys()


@pytest.mark.filterwarnings("ignore:.*hides the library")
def test_a_users_relation_with_the_new_name_does_not_take_the_helpers_place(write):
    own = ".decl carried_phi(p: Phi, h: Block)\ncarried_phi(p, h) :- phi(p, h), entry_block(h).\n"
    rules = [write("stored.dl", STORED), write("own.dl", own)]
    assert featlog.extract(write("sum.c", SUM), rules=rules).to_numpy().tolist() == [[2]]


def test_other_commands_take_a_stored_file(write, cli, tmp_path):
    write("sum.c", f"{SUM}\nint one(void) {{ return 1; }}")
    write("stored.dl", STORED)
    assert cli("facts", "sum.c", "--rules", "stored.dl", "-o", "facts").status == 0
    assert "block(h, f), carried_phi(_p, h)" in (tmp_path / "facts" / "main.dl").read_text()
    chosen = ["--rules", "stored.dl", "--relation", "carried", "--relation", "block"]
    assert cli("generate", "sum.c", *chosen, "-o", "generated.dl").status == 0
