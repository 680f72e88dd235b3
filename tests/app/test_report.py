import base64
import hashlib
import json
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from sklearn.decomposition import PCA

from featlog._report.findings import distribution
from featlog.extractor.inspection.source_excerpts import definition
from featlog.learner import landscape

RULES = """\
    /// Blocks, <i>all</i> of them.
    @[feature] .decl blocks(f: Function, n: number)
    blocks(f, n) :- function(f), n = count : { block(_, f) }.
    @[feature] .decl calls(f: Function, n: number)
    calls(f, n) :- function(f), n = count : { call(i), instruction_function(i, f) }.
    @[feature] .decl one(f: Function, n: number)
    one(f, 1) :- function(f).
    """
TRAP = "</script></pre><img src=x>{{ 1 }}"


def function(name, statement, times):
    return f"void {name}(int *a)\n{{\n" + f"    {statement}\n" * times + "}\n"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self._section = [], {}, None
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag in ("section", "script") or dict(attributes).get("id") == "problems":
            self._section = dict(attributes).get("id", tag)

    def handle_data(self, data):
        self.texts[self._section] = self.texts.get(self._section, "") + data


def test_the_page_finds_what_was_planted_and_keeps_text_as_text(cli, write):
    small = "".join(function(f"small{n}", "g();", n) for n in range(1, 5))
    twins = function("castor", "g();", 6) + function("pollux", f"h(); // {TRAP}", 6)
    giant = function("giant", "if (*a) g();", 70)
    write("src/<b>.c", f"void g(void), h(void);\n{small}{twins}{giant}")
    write("src/broken.c", "int broken(")
    result = cli("report", "src", "--rules", write("my.dl", RULES), "-o", "r.html")
    assert result.status == 1

    page = Page("r.html")
    assert "src/broken.c" in page.texts["problems"]
    assert re.findall(r"(\w+) distance \d", page.texts["outliers"]) == ["giant"]
    assert "The first 60 of 73 lines" in page.texts["outliers"]
    assert "castor and pollux equal in every feature" in page.texts["twins"]
    assert function("pollux", f"h(); // {TRAP}", 6).strip() in page.texts["twins"]
    for text in ("Blocks, <i>all</i> of them.", "Median 4, highest in giant", "Always 1"):
        assert text in page.texts["features"]
    rows = [found["data-row"] for tag, found in page.tags if tag == "circle" and "class" in found]
    listings = json.loads(page.texts["listings"])
    assert len(rows) == 7 and {listings[row][0] for row in rows} == {"src/<b>.c"}

    assert not any(tag in ("img", "link") or "src" in found for tag, found in page.tags)
    assert all(found["href"].startswith("#") for _, found in page.tags if "href" in found)
    # A browser runs the script only if the page's policy has its digest.
    script = re.search(r"<script>(.*?)</script>", Path("r.html").read_text(), re.DOTALL)[1]
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    assert any(digest in found.get("content", "") for _, found in page.tags)


def test_the_page_has_short_names_highlighted_code_and_the_projects_name(cli, write, monkeypatch):
    code = """\
        void g(const char *);
        namespace util { template <class T> struct Stack { void push(T) { g("<"); } }; }
        void run(util::Stack<long> s) { if (sizeof s) s.push(1); }
        """
    write("shapes/src/a.cc", code)
    rules = write("my.dl", RULES).absolute()
    monkeypatch.chdir("shapes/src")
    assert cli("report", ".", "--rules", rules, "--stage", "source", "-o", "r.html").status == 0
    page, text = Page("r.html"), Path("r.html").read_text()
    assert "<title>shapes</title>" in text
    _, name, _, _, markup, full_name = json.loads(page.texts["listings"])["0"]
    assert (name, full_name) == ("Stack::push", "util::Stack<long>::push(long)")
    assert '<span class="k">void</span>' in markup
    assert '<span class="s">&#34;&lt;&#34;</span>' in markup


def test_one_function_or_none(cli, write):
    rules = write("my.dl", RULES)
    assert cli("report", write("a.c", "void f() {}"), "--rules", rules, "-o", "r.html").status == 0
    assert "nothing to map" in Page("r.html").texts["map"]
    result = cli("report", write("b.c", "int x;"), "--rules", rules, "-o", "r.html")
    assert (result.status, "no function" in result.err) == (2, True)


def test_the_map_is_scikit_learns_pca():
    scaled = landscape.standardised(np.random.default_rng(0).poisson([1, 5, 50], (40, 3)) * 1.0)
    plane, pca = landscape.principal_plane(scaled), PCA(2).fit(scaled)
    np.testing.assert_allclose(np.abs(plane.points), np.abs(pca.transform(scaled)), atol=1e-9)
    np.testing.assert_allclose(plane.shares, pca.explained_variance_ratio_)


@pytest.mark.parametrize(
    "values", [[0, 1, 1, 3], [0, 0, 1, 2, 7, 100_000], [-2.5, 0.1, 0.1, 9.75], [4, 4], [1e18, 0, 1]]
)
def test_each_bar_counts_the_values_in_its_range(values):
    found = distribution(np.array([*values, np.nan, np.inf]))
    assert found.unknown == 2 and sum(bar.functions for bar in found.bars) == len(values)
    for bar in found.bars:
        assert bar.functions == sum(bar.low <= value <= bar.high for value in values)


@pytest.mark.parametrize(
    ("kept", "rest"),
    [
        (["f(a)", "int a; {", "  puts(\"}\"); /* } */ a = '}';", "#define END }", "}"], ["int x;"]),
        (["DEFINE_GETTER(x)"], ["int x;"]),
    ],
)
def test_a_listing_ends_with_its_function(kept, rest):
    assert definition([*kept, *rest], "a.c") == kept
