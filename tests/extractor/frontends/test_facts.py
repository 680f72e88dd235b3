"""The facts that the oracle's features do not reach, each worked out from the C."""

import pytest
import toolchains


@pytest.fixture(params=toolchains.NATIVE)
def facts(request, ask, both_ways):
    cc = toolchains.compiler(request.param)
    return lambda code, body, *options: ask(code, body, "--cc", cc, *options)


def test_edges_have_flags_probabilities_and_counts(facts):
    code = "void g(void); void f(int x) { if (__builtin_expect(x, 0)) g(); }"
    body = """edge_flag(_a, _b, flag), contains("value", flag), edge_probability(_a, _b, p),
        edge_count(_a, _b, _n), block_count(_a, _m), percent = (100 * _n + _m / 2) / _m"""
    assert facts(code, body) == [("false_value", "0.9", "90"), ("true_value", "0.1", "10")]


def test_switch_cases_lead_to_their_blocks(facts):
    code = """\
        void a(void), b(void), c(void);
        void f(int x) {
            switch (x) { case -2: a(); break; case 3 ... 5: b(); break; default: c(); }
        }
        """
    body = """(switch_case(_, low, high, _b); switch_default(_, _b), low = 0, high = 0),
        instruction(_i, _b), direct_call(_i, callee)"""
    assert facts(code, body) == [("-2", "-2", "a"), ("0", "0", "c"), ("3", "5", "b")]


def test_types_are_resolved(facts):
    code = """\
        typedef unsigned short word; typedef word *words;
        struct node { struct node *next; word grid[2][3]; unsigned bits : 5; };
        struct node head; words all;
        void *f(void) { all = 0; return &head; }
        """
    body = 'variable_name(_v, "head"), variable_type(_v, _t), type_field(_t, n, name, t)'
    assert facts(code, body + ", type_width(t, bits)") == [
        ("1", "next", "struct node *", "64"),
        ("2", "grid", "array of array of short unsigned int", "96"),
        ("3", "bits", "integer:5", "5"),
    ]


def test_constants_have_values_and_widths(facts):
    code = """\
        char c; unsigned long u; __int128 w; double d; const char *s;
        void f(void) { c = -3; u = -1; w = 7; d = 2.5; s = "a, >\\"\\n"; }
        """
    body = "integer_value(_o, value), constant_width(_o, bits)"
    assert facts(code, body) == [("-1", "64"), ("-3", "8"), ("7", "128")]
    assert facts(code, "float_value(_, x), string_value(_, s)") == [("2.5", r"a, >\"\n")]


def test_variables_have_storage_and_places(facts):
    code = """\
        extern int outside; static int inside;
        void keep(int *);
        void f(int given) {
            static int lasting; int own = given;
            keep(&outside); keep(&inside); keep(&lasting); keep(&own);
        }
        """
    assert facts(code, "variable(v, storage), variable_location(v, _, line, _)") == [
        ("given", "parameter", "3"),
        ("inside", "static", "1"),
        ("lasting", "static", "4"),
        ("outside", "extern", "1"),
        ("own", "local", "4"),
    ]


def test_points_to_sets_and_virtual_operands(facts):
    code = """\
        int a, b, c;
        int f(int k) {
            int *p = k ? &a : &b;
            *p = 1;
            return c;
        }
        """
    assert facts(code, "points_to(_, v)") == [("a",), ("b",)]
    body = """store(_s), virtual_definition(_s, _m), virtual_use(_l, _m), load(_l),
        statement_location(_s, file, stored, _), statement_location(_l, _, loaded, _)"""
    assert facts(code, body) == [("asked.c", "4", "5")]


def test_a_call_leads_to_the_definition_in_its_unit(facts):
    code = """\
        int outside(const char *, ...);
        __attribute__((noinline)) static int inside(int x) { return outside("", x); }
        int f(int x) { return inside(x) + 1; }
        """
    assert facts(code, "direct_call(_, g), function(g), static_function(g)") == [("inside",)]
    body = "direct_call(_, g), !function(g), variadic_function(g), return_type(g, t)"
    assert facts(code, body) == [("outside", "int")]


def test_ssa_names_of_homonyms_get_their_own_types(facts):
    code = """\
        double real(void); char *text(void); void use_real(double), use_text(char *);
        void f(void) {
            { double x = real(); use_real(x * x); }
            { char *x = text(); use_text(x + 1); }
        }
        """
    body = """direct_call(_i, callee), result_operand(_i, _o), operand_variable(_o, v),
        variable_type(v, t)"""
    assert facts(code, body) == [("real", "x", "double"), ("text", "x", "char *")]


@pytest.mark.parametrize("stage", ["source", "early"])
def test_volatile_accesses(facts, stage):
    code = """\
        typedef volatile int port;
        struct device { port status; int plain; volatile char bytes[4]; };
        port global, ports[2]; int *volatile moving; port *steady;
        int f(port *p, struct device *d, volatile struct device *all, int *q, int n) {
            volatile int local[2];
            return global
                + ports[n]
                + local[n]
                + p[2]
                + *(port *)q
                + d->status
                + d->bytes[n]
                + all->plain
                + (moving != 0)
                + (steady != 0)
                + d->plain
                + q[1];
        }
        """
    body = "load(_i), !volatile_access(_i), statement_location(_i, _, line, _)"
    assert facts(code, body, "--stage", stage) == [("15",), ("16",), ("17",)]


def test_attributes_are_those_that_were_declared(facts):
    code = """\
        _Noreturn void stop(void);
        __attribute__((noinline, cold, section(".pure, hot)"))) void rare(void) { stop(); }
        __attribute__((pure, hot)) int reads(int *restrict p, int *restrict *q) { return *p + **q; }
        __attribute__((const)) int square(int x) { return x * x; }
        static inline __attribute__((always_inline)) int next(int x) { return x + 1; }
        int *restrict shared;
        int inferred(int x) { return next(x) + *shared; }
        """
    assert facts(code, "function_attribute(f, a)") == [
        ("next", "always_inline"),
        ("rare", "cold"),
        ("rare", "noinline"),
        ("reads", "hot"),
        ("reads", "pure"),
        ("square", "const"),
        ("stop", "noreturn"),
    ]
    assert facts(code, "restrict_variable(v)") == [("p",), ("shared",)]


def test_only_the_plugin_knows_what_is_inline(cli, write, both_ways):
    rule = """\
        .include "featlog.dl"
        @[feature] .decl is_inline(f: Function, n: number)
        is_inline(f, 1) :- inline_function(f).
        """
    code = write("a.c", "static inline void f(void) {}\nvoid g(void) {}")
    result = cli("extract", code, "--rules", write("inline.dl", rule))
    cells = [row["is_inline"] for row in result.rows]
    assert cells == (["1", "0"] if both_ways == "plugin" else ["", ""])
    assert ("need the GCC plugin are empty" in result.err) == (both_ways == "dumps")


def test_linkage_names(facts):
    code = 'int f(void) __asm__("other"); int f(void) { return 0; } int g(void) { return 1; }'
    assert facts(code, "function(f), linkage_name(f, name)") == [("f", "other"), ("g", "g")]
