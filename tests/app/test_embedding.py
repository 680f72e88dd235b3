"""`embed fit`, `similar` and `featlog.Embedding`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import featlog

CODE = """\
    int total(int *a, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }
    int sign(int x) { return (x > 0) - (x < 0); }
    long wide(int *v, int k) { long t = 0; for (int j = 0; j < k; j++) t += v[j]; return t; }
    int add_up(int *v, int k) { int t = 0; for (int j = 0; j < k; j++) t += v[j]; return t; }
    """
TASKS = {
    "leap": "int f(int y) { SHOW return y % 4 == 0 && y % 100 != 0; }",
    "digits": "int f(int n) { int k = 0; SHOW while (n) n /= 10, k++; return k; }",
    "upper": "void f(char *s) { SHOW for (; *s; s++) if (*s >= 'a') *s -= 32; }",
}
STYLES = ("", "g();", 'puts("start"); fflush(stdout);')


@pytest.fixture
def fitted(write):
    table = featlog.extract(write("a.c", CODE), sets="structure")
    model = featlog.Embedding.fit(table)
    model.save("code.embedding")
    return model, table


def test_similar_lists_the_nearest_first(cli, write):
    rows = cli("similar", write("a.c", CODE), "--to", "total").rows
    assert [row["function"] for row in rows] == ["add_up", "wide", "sign"]
    assert float(rows[0]["similarity"]) == 1
    assert cli("similar", "a.c", "--to", "a.c:1", "--top", "1").rows == rows[:1]


def test_similar_names_what_it_can_not_find(cli, write):
    write("a.c", CODE)
    write("b.c", "static int sign(int x) { return x < 0; }\n")
    assert "`total`" in cli("similar", "a.c", "--to", "totl").err
    assert "choose with FILE:LINE" in cli("similar", ".", "--to", "sign").err
    assert cli("similar", ".", "--to", "b.c:sign").rows[0]["function"] == "sign"


def test_a_stored_embedding_gives_the_same_vectors_everywhere(cli, fitted):
    model, table = fitted
    vectors = model.transform(table)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-5)
    np.testing.assert_array_equal(
        featlog.Embedding.load("code.embedding").transform(table), vectors
    )
    embedded = featlog.extract("a.c", embedding="code.embedding")
    assert (embedded.columns, embedded.keys) == (model.columns, table.keys)
    np.testing.assert_array_equal(embedded.to_numpy(), vectors)
    rows = cli("similar", "a.c", "--to", "total", "--embedding", "code.embedding").rows
    assert [row["function"] for row in rows] == ["add_up", "wide", "sign"]
    with np.load("code.embedding", allow_pickle=False) as stored:
        assert all(stored[name].size for name in stored)


def test_labels_bring_snippets_together_and_a_failed_one_stays_empty(cli, write):
    rows = [(task, code.replace("SHOW", x)) for task, code in TASKS.items() for x in STYLES]
    pd.DataFrame([*rows, ("leap", "")], columns=["task", "code"]).to_csv("t.csv", index=False)
    words = "t.csv", "--code-column", "code"
    cli("embed", "fit", *words, "--label", "task", "--dimensions", "2", "-o", "tasks.embedding")
    cli("extract", *words, "--embedding", "tasks.embedding", "-o", "t.parquet")
    *vectors, failed = featlog.FeatureTable.load("t.parquet").to_numpy()
    assert np.isnan(failed).all()
    same_task = np.kron(np.eye(3), np.ones((3, 3)))
    np.testing.assert_array_equal(np.inner(vectors, vectors) > 0.9, same_task)
    functions = featlog.extract(write("a.c", CODE), embedding="tasks.embedding")
    assert functions.to_numpy().shape == (4, 2)


def test_a_saved_table_can_be_fitted(cli, fitted):
    model, table = fitted
    table.save("t.npz")
    assert cli("embed", "fit", "t.npz", "-o", "again.embedding").status == 0
    again = featlog.Embedding.load("again.embedding")
    np.testing.assert_array_equal(again.transform(table), model.transform(table))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("extract a.c --embedding a.c", "is not an embedding"),
        ("extract a.c --embedding cut.embedding", "is damaged"),
        ("extract a.c --embedding none", "No such file"),
        ("extract a.c --embedding code.embedding --stage source", "for the stage `early`"),
        ("embed fit a.c -o x --dimensions 0", "from 1 to 2048"),
        ("embed fit a.c -o x --label functon", "`function`"),
        ("embed fit a.c -o x --label function", "two labels"),
        ("embed fit a.c -o x --level program", "at least 2 rows"),
    ],
)
def test_wrong_calls_are_refused(cli, fitted, words, message):
    Path("cut.embedding").write_bytes(Path("code.embedding").read_bytes()[:5000])
    result = cli(*words.split())
    assert result.status == 2
    assert message in result.err


def test_a_table_of_other_columns_is_refused(fitted):
    with pytest.raises(featlog.FeatlogError, match="which this table lacks"):
        fitted[0].transform(featlog.extract("a.c"))
