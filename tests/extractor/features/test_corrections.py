"""What was stored before a correction still works, with a note that names the columns."""

import pickle
import re
from dataclasses import replace
from pathlib import Path

import pytest

import featlog
from featlog import FeatlogWarning, FeatureTable
from featlog.datalog import load_rules
from featlog.extractor.features.corrections import lasting_digest

CODE = featlog.Code("int f(int *a) { int s = 0; for (int i = 0; i < 9; i++) s += a[i]; return s; }")
OWN_RULES = """\
    .include "featlog.dl"
    @[feature(rollup = [sum])]
    .decl counters(f: Function, n: number)
    counters(f, n) :- function(f), n = count : { block(h, f), induction_phi(_p, h) }.
    @[feature(rollup = [sum])]
    .decl blocks(f: Function, n: number)
    blocks(f, n) :- function(f), n = count : { block(_, f) }.
    """
# From tables that the first release wrote.
FIRST_DIGESTS = {
    "milepost": "69a131dced65fbc9cfb9678251ef52819888e3fdfa7f4c0d7f7350bc811e2b31",
    "ctuning": "2861fbeef9f88f800d26c7db938d66d48af98c6cc77cae6e38123690795d8fb5",
    "semantic": "c5467e3fe8e0cc6d8ec576f39495256cacb8db397a2520a9b778356527dde076",
    "loops": "20e4cb01742bd06ddfe2d23c944490a3e514cfe8d3ef1feed8370c70097a506f",
    "own.dl": "aae7391caf08eccd600c10a9d9113052105adbd30e09d5adcdadc92fa2216955",
}


def without_revisions(table):
    return FeatureTable(table.to_arrow(), table.level, table.fingerprint)


def named_in(caught):
    [warning] = caught
    return set(
        re.findall(r"[\w.]+", str(warning.message).partition("may change")[2].split("any")[0])
    )


@pytest.mark.parametrize("name", FIRST_DIGESTS)
def test_the_fingerprint_is_that_of_the_first_release(write, name):
    options = {"rules": write(name, OWN_RULES)} if name.endswith(".dl") else {"sets": name}
    assert featlog.extract(CODE, **options).fingerprint.rules == FIRST_DIGESTS[name]


def test_rewriting_the_library_changes_no_digest_but_rewriting_ones_own_rules_does(write):
    def digest(library, own="x(n) :- block(n, _), newer(n)."):
        write("library/all.dl", f".decl block(b: number, f: number)\n{library}")
        text = f'.include "all.dl"\n.decl x(n: number)\n{own}'
        return lasting_digest(load_rules([write("my.dl", text)], library=Path("library")), ["x"])

    plain = ".decl newer(n: number)\nnewer(1)."
    rewritten = "block(1, 2).\n@[level] .decl newer(m: number)\nnewer(m) :- m = 1."
    assert digest(plain) == digest(rewritten) != digest(plain, "x(n) :- newer(n).")


@pytest.mark.parametrize("extension", ["parquet", "npz", "jsonl"])
def test_an_old_table_joins_a_new_one_with_a_note(write, extension):
    new = featlog.extract(CODE, rules=write("own.dl", OWN_RULES), level="file")
    without_revisions(new).save(f"old.{extension}")
    new.save(f"new.{extension}")
    old, new = (FeatureTable.load(f"{age}.{extension}") for age in ("old", "new"))
    with pytest.warns(FeatlogWarning) as caught:
        both = FeatureTable.concat([new, old, old])
    assert (len(both), named_in(caught)) == (3, {"counters.sum"})
    with pytest.warns(FeatlogWarning, match="counters"):
        both.check_compatible(new)


@pytest.mark.filterwarnings("error")
def test_columns_that_were_not_corrected_get_no_note():
    table = featlog.extract(CODE, stage="source")
    table.check_compatible(without_revisions(table))
    early = featlog.extract(CODE)
    early.check_compatible(early)
    with pytest.warns(FeatlogWarning, match="any column where GCC inlines"):
        early.check_compatible(without_revisions(early))


def test_a_pipeline_that_was_fitted_before_still_transforms(write):
    fitted = featlog.FeatureExtractor(rules=write("own.dl", OWN_RULES)).fit([CODE])
    fitted._signature = replace(fitted._signature)
    del vars(fitted._signature)["revisions"]
    with pytest.warns(FeatlogWarning) as caught:
        assert pickle.loads(pickle.dumps(fitted)).transform([CODE])[0, 0] == 1
    assert named_in(caught) == {"counters.sum"}
