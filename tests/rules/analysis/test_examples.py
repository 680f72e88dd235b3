"""The analyses that have no second implementation, on code small enough to work out by eye."""

import pytest
import rules_harness

CODE = """
struct pair { int a, b; };
union either { int i; float f; };
int g, h;
void use(int), other(int), keep(int *);
int peek(void) __attribute__((pure));
void die(void) __attribute__((noreturn));
void *malloc(__SIZE_TYPE__);

void two_pointers(int *p, int *q) {
    *p = 1; // pointers.p
    *q = 2; // pointers.q
    g = 3; // pointers.g
    h = 4; // pointers.h
}
int third;
void either_global(int c) {
    int *p = c ? &g : &h;
    *p = 1; // named.p
    g = 2; // named.g
    third = 3; // named.third
}
void restricted(int *restrict p, int *restrict q) {
    *p = 1; // restricted.p
    *q = 2; // restricted.q
}
void members(struct pair *p, struct pair *q) {
    p->a = 1; // members.pa
    q->b = 2; // members.qb
    q->a = 3; // members.qa
}
void overlaid(union either *p, union either *q) {
    p->i = 1; // overlaid.i
    q->f = 2; // overlaid.f
}
void offsets(int *p) {
    p[0] = 1; // offsets.first
    p[1] = 2; // offsets.second
    ((char *)p)[5] = 3; // offsets.byte
}
void walking(int *p, int n) {
    for (; n--; p++) {
        p[0] = 1; // walking.first
        p[1] = 2; // walking.second
    }
}
int private_array(int *p, int i, int j) {
    int own[8];
    own[i] = 1; // private.write
    *p = 2; // private.p
    return own[j]; // private.read
}
int escaping(int i) {
    int own[8];
    keep(own); // escaping.call
    return own[i]; // escaping.read
}
void fresh(int *(*get)(void)) {
    int *q = malloc(8);
    keep(q);
    int *p = get();
    *q = 1; // fresh.q
    *p = 2; // fresh.p
    g = 3; // fresh.g
}
int ordered(int *p, int *q) {
    int x = *p; // ordered.load
    *q = x; // ordered.store
    return peek(); // ordered.call
}
void exclusive(int *p, int *q, int c) {
    if (c)
        *p = 1; // exclusive.then
    else
        *q = 2; // exclusive.else
}
void carried(int *p, int *q, int n) {
    while (n--) {
        int x = *p; // carried.load
        *q = x + 1; // carried.store
    }
}

void guard(int c) {
    if (c) // guard.test
        die(); // guard.die
    use(0); // guard.rest
}
void forever(int *p) {
    for (;;) {
        if (peek()) // forever.test
            use(1); // forever.arm
        other(2); // forever.rest
    }
}
void diamond(int c) {
    if (c) // diamond.test
        use(1); // diamond.then
    else
        other(2); // diamond.else
    use(3); // diamond.join
}
void nest(int a, int b) {
    if (a) { // nest.outer
        other(0);
        if (b) // nest.inner
            use(1); // nest.arm
        other(2);
    }
    use(3); // nest.join
}
void cases(int c) {
    switch (c) { // cases.test
    case 1: use(1); break; // cases.one
    case 5: other(2); break;
    case 9: use(3); other(4); break;
    }
    use(5); // cases.join
}
void again(int n) {
    do
        use(n); // again.body
    while (--n);
}
void web(int a, int b) {
    int x = a * b; // web.x
    int y = a / b; // web.y
    int s = x ^ y; // web.s
    int t = x % y; // web.t
    use(s);
    use(t);
}
void twice(int a, int b, int c) {
    if (c) {
        int x = a * b; // twice.product
        int y = a - b; // twice.difference
        use(x), use(y);
    } else {
        int x = b * a; // twice.swapped
        int y = b - a; // twice.negated
        other(x), other(y);
    }
}
"""
PLACES = {
    number: line.partition("// ")[2]
    for number, line in enumerate(CODE.splitlines(), 1)
    if "// " in line
}


class Labelled:
    """Relations in terms of the labels in the comments. A block goes by its last label."""

    def __init__(self, found):
        self.found = found
        block_of = dict(found["instruction"])
        places = sorted(found["statement_location"])
        self.labels = {i: PLACES[n] for i, _, n, _ in places if n in PLACES and i in block_of}
        self.labels |= {block_of[i]: label for i, label in self.labels.items()}

    def __call__(self, relation, group):
        def short(value):
            label = self.labels.get(value, "")
            return label.removeprefix(f"{group}.") if label.startswith(f"{group}.") else None

        rows = (row if isinstance(row, tuple) else (row,) for row in self.found[relation])
        named = ([v if isinstance(v, str) else short(v) for v in row] for row in rows)
        return {" ".join(row) for row in named if None not in row}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    return Labelled(rules_harness.of_code(tmp_path_factory.mktemp("examples"), code=CODE))


@pytest.mark.parametrize(
    ("group", "expected"),
    [
        ("pointers", ["p q", "p g", "p h", "q g", "q h"]),
        ("named", ["p g"]),
        ("restricted", []),
        ("members", ["pa qa"]),
        ("overlaid", ["i f"]),
        ("offsets", ["second byte"]),
        ("walking", ["first second"]),
        ("private", ["write read"]),
        ("escaping", ["call read"]),
        ("fresh", ["q p", "p g"]),
    ],
)
def test_may_alias(rows, group, expected):
    found = {tuple(row.split()) for row in rows("may_alias", group)}
    pairs = {tuple(pair.split()) for pair in expected}
    assert {(a, b) for a, b in found if a != b} == pairs | {(b, a) for a, b in pairs}
    assert any(a == b for a, b in found)


def test_without_points_to_sets_pointers_reach_all_that_has_an_address(tmp_path):
    (tmp_path / "code.c").write_text(CODE)
    rows = Labelled(rules_harness.compiled(tmp_path, stage="source"))
    assert "p q" in rows("may_alias", "restricted")
    assert "call read" in rows("may_alias", "escaping")
    assert "write p" not in rows("may_alias", "private")


@pytest.mark.parametrize(
    ("group", "expected"),
    [
        ("ordered", {"load store anti", "store call flow"}),
        ("exclusive", set()),
        ("carried", {"load store anti", "store load flow", "store store output"}),
        ("members", {"pa qa output"}),
    ],
)
def test_memory_dependence(rows, group, expected):
    assert rows("memory_dependence", group) == expected


def test_stores_in_each_block(rows):
    counts = {rows.labels.get(b): n for _, b, n in rows.found["block_stores"]}
    assert (counts["pointers.h"], counts["ordered.call"], counts["guard.test"]) == (4, 1, 0)


def test_code_after_a_call_that_never_returns_depends_on_the_test(rows):
    assert rows("control_dependence", "guard") == {"test die", "test rest"}


def test_an_endless_loop_has_post_dominators(rows):
    assert rows("immediate_post_dominator", "forever") == {"rest test", "rest arm"}
    assert "test rest" not in rows("control_dependence", "forever")


def test_shapes(rows):
    assert rows("if_then_shape", "forever") == {"test arm rest"}
    assert rows("if_then_else_shape", "diamond") == {"test then else join"}
    assert rows("nested_if_shape", "nest") == {"outer inner join"}
    assert rows("single_block_loop", "again") == {"body"}
    assert rows("def_use_web", "web") == {"x y s t"}


def test_what_is_not_a_shape(rows):
    assert rows("if_then_shape", "diamond") == set()
    assert rows("if_then_shape", "cases") == set()
    assert rows("nested_if_shape", "diamond") == set()
    assert rows("single_block_loop", "forever") == set()
    assert rows("def_use_web", "twice") == set()


def test_only_commutative_operands_may_swap(rows):
    assert rows("same_expression", "twice") == {
        *("product product", "swapped product", "difference difference", "negated negated")
    }


def test_a_product_in_an_inner_loop_changes_only_with_its_factors(ask):
    code = """
        double f(int n, int p, double *a, double s) {
            for (int i = 0; i < n; i++)
                for (int j = 0; j < n; j++)
                    for (int k = 0; k < p; k++) s += a[i * p + k];
            return s;
        }
        """
    body = "subscript(_r, _, _o), non_affine(_, _o, _loop), natural_loop_depth(_loop, depth)"
    assert ask(code, body) == [("1",)]


def test_a_global_is_open_and_a_local_is_not(ask):
    code = "int g; void set(void) { g++; } int keep(int i) { int a[2]; a[i] = 1; return a[0]; }"
    body = "open_access(_i, mode), instruction_function(_i, _f), function_name(_f, name)"
    assert ask(code, body) == [("read", "set"), ("write", "set")]
