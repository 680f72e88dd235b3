"""Bodies as they are cut from real projects give the values of the same code, written plainly."""

import subprocess
import warnings

import pandas as pd
import pytest

import featlog

AREA = """static int area(rect_t *r, int k) {
  if (r->w < 0) {
    report(k, "negative");
    return -1;
  }
  return r->w * r->h;
}
"""
REFRESH = "void Panel::refresh() {\n  if (dirty)\n    changed(3);\n  repaint();\n}\n"

BEFORE = [
    "}", "};", "#endif", "#else", "#ifdef CONFIG_AREA", " * More.\n */", "  return 0;\n}",
    "EXPORT_SYMBOL(other);", "} while (0)", "\tlast, 3);", "{", "Here is the code:", "...",
]  # fmt: skip
AFTER = [
    "}", "#endif", "#if 0", "/**", "static int", "int next(int x)", "int next(int x) {",
    "static void next(struct a *a,", 'MODULE_LICENSE("GPL");', "static const struct ops ops = {",
]  # fmt: skip
SAME_AS_AREA = [
    *(f"{line}\n{AREA}" for line in BEFORE),
    *(f"{AREA}{line}\n" for line in AFTER),
    f"#ifdef CONFIG_AREA\n{AREA}#endif\n",
    f"```c\n{AREA}```",
    f"It's this (see below):\n\n```C\n{AREA}```\n\nThat's all; thanks.\n".replace("\n", "\r\n"),
    f"~~~\n{AREA}~~~\n",
    f"{AREA}```\n",
    AREA.replace("int k", "int k THREAD_DC").replace("(k,", "(k THREAD_CC,"),
    AREA.replace("(k,", "(aTHX_ k,"),
    AREA.replace("static int", "static __init int __must_check"),
    AREA.replace("return -1", "return (__force int) -1"),
    AREA.replace("return r", "return MUSTTAIL r"),
    AREA.replace("(r->w < 0)", "(unlikely(r->w < 0))"),
    AREA.replace("(r->w < 0)", "G_UNLIKELY (r->w < 0)"),
    AREA.replace("(r->w < 0)", "(!ABSL_PREDICT_TRUE(r->w >= 0))"),
    AREA.replace("(r->w < 0)", "(r->w < 0) UNLIKELY"),
]
SAME_AS_REFRESH = [
    REFRESH.replace("changed", "emit changed"),
    REFRESH.replace("changed", "Q_EMIT changed"),
    REFRESH.replace("(dirty)", "(Q_LIKELY(dirty))"),
    f"public:\n{REFRESH}}} // namespace ui\n",
    f"class Other : Base {{\npublic:\n{REFRESH}void next() {{\n  first();\n",
    f"namespace ui {{\n{REFRESH}template <class T>\n",
    f"```cpp\n{REFRESH}```\n",
]
# Each has one division, which must survive whatever is done to make the rest compile.
IN_C = [
    "static __always_inline int f(thing *t, int x) { return x / 7; }",
    "int f(int x) { return container_of(x / 7, typeof(*p), a.b); }",
    "int f(int x) { switch (x) { case A | B: case A: case B: return x / 7; } return 0; }",
    'void f(int x) { if (x) SKIP(return, "no"); g(x / 7); }',
    "#define GET(n) p->member_##n\nint f(thing *p, int x) { return GET(a) + x / 7; }",
    "void f(int x) { g(x / 7); h(x,",
]
IN_CXX = [
    "template <typename T>\nT f(T a, int x) { g(x / 7); return a; }",
    "template <class... A> void f(int x, A &&...a) { g(x / 7, std::forward<A>(a)...); }",
    "template <class T, int N> void Box<T, N>::f(int x) { T a[N]; g(a, x / 7); }",
    "template <class T> T id(T a) { return a; }\n"
    "template <class T> int f(int x) { return id<T>(x / 7); }",
    "void A::f(int x) { Q_D(A); foreach (const QString &s, d->all) g(s, x / 7); }",
    'void A::f(int x) { open({"a", {1, 2}}, x / 7); delete d->p; switch (d->kind()) {} }',
    "void A::f(int x) { if (auto *p = d->find()) p->set(std::min(x / 7, p->most())); }",
    'void A::f(int x) { Lock held(mutex()); held.keep(); LOG("x " << x / 7); }',
    "INLINED A::A(int x) try { g(x / 7, 1_KB); } catch (...) { throw; }",
    "A::operator Size() const { int x = rand(); return Size(x / 7); }",
]


def extracted(snippets, **options):
    with warnings.catch_warnings(action="ignore", category=featlog.FeatlogWarning):
        frame = pd.DataFrame({"code": snippets})
        table = featlog.extract(frame, code_column="code", sets="opcodes", jobs=1, **options)
    return table.to_pandas().set_axis(snippets)


@pytest.mark.parametrize(
    ("plain", "variants", "language"),
    [(AREA, SAME_AS_AREA, "c"), (REFRESH, SAME_AS_REFRESH, None)],
    ids=["C", "C++"],
)
def test_what_is_no_code_changes_no_value(plain, variants, language):
    values = extracted([plain, *variants], language=language).filter(like=".sum")
    assert values.loc[plain, "op_branch.sum"] == 1
    assert [text for text in variants if not values.loc[text].equals(values.loc[plain])] == []


def test_a_repair_keeps_the_code():
    rows = pd.concat([extracted(IN_C, language="c"), extracted(IN_CXX, language="c++")])
    assert rows["problem"][rows["op_divide.sum"].fillna(0) != 1].to_dict() == {}


def test_a_line_keeps_its_number():
    code = f"Look:\n```c\n}}\n{AREA.replace('return -1', 'break')}```\n"
    with warnings.catch_warnings(action="ignore", category=featlog.FeatlogWarning):
        table = featlog.extract(
            pd.DataFrame({"code": [code]}), code_column="code", sets="structure", language="c"
        )
    assert table.keys[0][1].startswith("does not compile: line 7: break statement")


def test_the_declarations_that_were_made_up_complete_the_snippet():
    snippets = [AREA, "int f(void) { return 0; }"]
    fresh, cached = (extracted(snippets, language="c", declarations=True) for _ in range(2))
    assert list(fresh.columns[:3]) == ["quality", "problem", "declarations"]
    assert fresh.equals(cached)
    made_up, none = fresh["declarations"]
    assert none == ""
    strict = ["gcc", "-std=gnu17", "-Werror=implicit", "-fsyntax-only", "-xc", "-"]
    subprocess.run(strict, input=made_up + AREA, text=True, check=True)
