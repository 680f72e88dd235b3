"""A library that is loaded lazily means what it means when it is checked whole."""

from unittest.mock import patch

import pytest

from featlog.datalog import RuleError, evaluate, load_rules, program_of
from featlog.datalog.arrow_tables import rows_of
from featlog.datalog.library_cache import Shelf
from featlog.datalog.store import Store
from featlog.extractor.features.feature_catalog import LIBRARY, set_names, set_path
from featlog.rules import RULES_DIR

LIBRARY_TEXT = """\
    .decl wrong(x: number)
    wrong("text").
    .decl name(s: symbol)
    name("a. b"). name(cat("c", cat("d", ")."))).
    .comp Base<T> {
        .decl value(x: T) overridable
        value(1).
    }
    .comp Heir : Base<float> {
        .override value
        value(x) :- // a comment. With a full stop.
            x = 2.5 / 2.0.
    }
    .init heir = Heir
    .decl left, right(x: number)
    left(1).
    left(x), right(x) :- x = 2.
    left(3).
    """


def test_every_shipped_rule_is_sound_and_reads_the_same():
    paths = [LIBRARY, *map(set_path, set_names())]
    whole, lazy = (load_rules(paths, library=RULES_DIR, lazily=how) for how in (False, True))
    assert list(lazy.relations) == list(whole.relations)
    assert lazy.digest(whole.relations) == whole.digest(whole.relations)
    assert lazy.warnings == whole.warnings == ()


def test_no_shipped_rule_is_checked_before_it_is_needed():
    """One that is would be checked at every start, with all the rules that it depends on."""
    rules = load_rules([LIBRARY], library=RULES_DIR, lazily=True)
    assert list(program_of(rules).clauses) == []


def test_a_rule_is_checked_when_it_is_needed(write):
    path = write("library/all.dl", LIBRARY_TEXT)
    rules = load_rules([path], library=path.parent, lazily=True)
    results = evaluate(rules, {}, ["name", "heir.value", "left"])
    assert {key: sorted(rows_of(table)) for key, table in results.items()} == {
        "name": [("a. b",), ("cd).",)],
        "heir.value": [(1.25,)],
        "left": [(1,), (2,), (3,)],
    }
    with pytest.raises(RuleError, match=r"all\.dl:2:"):
        evaluate(rules, {}, ["wrong"])


def test_a_users_instance_of_a_component_is_checked_at_once(write):
    library = write("library/all.dl", LIBRARY_TEXT)
    own = write("own.dl", ".init words = Base<symbol>")
    with pytest.raises(RuleError, match=r"all\.dl:7:"):
        load_rules([library, own], library=library.parent, lazily=True)


def test_what_comes_from_the_shelf_is_what_was_checked(write, tmp_path):
    path = write("library/all.dl", LIBRARY_TEXT.replace('wrong("text")', "wrong(1)"))
    whole = load_rules([path], library=path.parent)

    def digest():
        shelf = Shelf(Store(tmp_path / "shelf", cap=10**6), path.parent)
        rules = load_rules([path], library=path.parent, lazily=True, shelf=shelf)
        evaluate(rules, {}, list(rules.relations))
        return rules.digest(rules.relations)

    assert digest() == whole.digest(whole.relations)
    (stored,) = (tmp_path / "shelf").iterdir()
    with patch("featlog.datalog.syntax.rule_parser.Parser", None):
        assert digest() == whole.digest(whole.relations)
    stored.write_bytes(stored.read_bytes().replace(b"2.5", b"3.5"))
    assert digest() == whole.digest(whole.relations)
    path.write_text(path.read_text().replace("2.5", "3.5"))
    assert digest() != whole.digest(whole.relations)
