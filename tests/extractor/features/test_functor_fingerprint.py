"""Tables that different functors made do not join."""

import runpy

import pytest

import featlog

RULES = """\
    .include "featlog.dl"
    .functor weigh(x: number): number
    /// A weight.
    @[feature]
    .decl weight(f: Function, n: number)
    weight(f, @weigh(1)) :- function(f).
    """
FIRST = """\
    TABLE, seen = {1: 2}, {}
    def scale(x): return x * 3
    def weigh(x):
        seen[x] = seen.get(x, 0) + 1
        return scale(TABLE[x])
    def unused(x): return 1
    """


@pytest.fixture
def table_with(write):
    write("a.c", "void a(void) {}\n")
    write("r.dl", RULES)

    def table(text, name):
        functors = runpy.run_path(str(write(f"{name}.py", text)))
        featlog.extract("a.c", rules="r.dl", functors=functors)
        featlog.extract("a.c", rules="r.dl", functors=functors).save(f"{name}.parquet")
        return featlog.FeatureTable.load(f"{name}.parquet")

    return table


@pytest.mark.parametrize(("old", "new"), [("x * 3", "x + 3"), ("{1: 2}", "{1: 5}")])
def test_a_change_in_a_helper_or_its_data_is_seen(table_with, old, new):
    with pytest.raises(featlog.FeatlogError, match="functors"):
        table_with(FIRST, "a").check_compatible(table_with(FIRST.replace(old, new), "b"))


def test_comments_caches_and_unused_functions_do_not_count(table_with):
    other = FIRST.replace("return 1", "return 2").replace("x * 3", "x*3  # thrice")
    other = other.replace("2}, {}", "2}, {7: 7}")
    assert table_with(FIRST, "a").fingerprint == table_with(other, "b").fingerprint
