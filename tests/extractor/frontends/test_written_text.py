"""The roles, keywords and punctuation of the parse tree, and the facts about a function's text."""

import hashlib

import pytest

from featlog.extractor.facts.function_naming import name_parts

BOTH = pytest.mark.parametrize("name", ["a.c", "a.cpp"])
ROLES = "parse_child(_p, _, _c), parse_kind(_p, {!r}), parse_role(_c, role), parse_kind(_c, kind)"


def roles(ask, code, parent, name):
    return ask(code, ROLES.format(parent).replace("'", '"'), name=name)


@BOTH
def test_a_loops_condition_is_told_from_its_step(ask, name):
    code = "int g(void); void f(int x) { for (%s) x++; }"
    body = ("body", "update_expression")
    for head, role in ((";g();", "condition"), (";;g()", "update"), ("g();;", "initializer")):
        assert roles(ask, code % head, "for_statement", name) == [body, (role, "call_expression")]


@BOTH
def test_a_role_passes_through_what_has_no_node(ask, name):
    code = "int f(int *a) { if ((a[1])) return 1; else f(a); return 0; }"
    assert roles(ask, code, "if_statement", name) == [
        ("alternative", "call_expression"),
        ("condition", "subscript_expression"),
        ("consequence", "return_statement"),
    ]
    assert roles(ask, code, "subscript_expression", name) == [
        ("argument", "identifier"),
        ("index", "number_literal"),
    ]
    assert [role for role, _ in roles(ask, code, "call_expression", name)] == [
        "arguments",
        "function",
    ]


def test_the_declaration_in_a_condition_is_not_the_condition(ask):
    code = "int f(int x) { if (int y = x; y) return 1; return 0; }"
    assert [role for role, _ in roles(ask, code, "if_statement", "a.cpp")] == [
        "condition",
        "consequence",
        "initializer",
    ]


@BOTH
def test_keywords_and_punctuation_lie_between_the_children(ask, name):
    code = "void f(int x) { if (x) x++; else { } }"
    body = 'parse_kind(_n, "if_statement"), parse_{}(_n, position, children, text)'
    assert ask(code, body.format("keyword"), name=name) == [("1", "0", "if"), ("5", "2", "else")]
    assert ask(code, body.format("punctuation"), name=name) == [
        ("2", "0", "("),
        ("3", "1", ")"),
        ("4", "2", ";"),
    ]


COMMENTED = """\
// Far away.

int x; // About x.
/* Two
   lines. */
static int
f(int a) /* a */
{
#if A // why
    const char *s = "// no /* comment"; // one
#endif
    return a;
} // end
// Next.
int g(void) { return f(1); }
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_comments_and_lines(ask, ending):
    code = b"\xef\xbb\xbf" + COMMENTED.replace("\n", ending).encode()
    assert ask(code, "function_comment(f, place, first, last, text)") == [
        ("f", "above", "4", "5", "/* Two   lines. */"),  # `ask` joins the lines.
        ("f", "inside", "10", "10", "// one"),
        ("f", "inside", "13", "13", "// end"),
        ("f", "inside", "7", "7", "/* a */"),
        ("f", "inside", "9", "9", "// why"),
        ("g", "above", "14", "14", "// Next."),
    ]
    assert ask(code, "function_first_line(f, first), function_last_line(f, last)") == [
        ("f", "6", "13"),
        ("g", "15", "15"),
    ]


def test_the_hash_is_that_of_the_bodys_tokens(ask):
    code = "int f(int a){return a+1;}\nlong g(char a)\n{ /* same */ return a\n+ 1; }"
    digest = hashlib.sha256(b"{ return a + 1 ; }").hexdigest()[:16]
    assert ask(code, "function_body_hash(f, hash)") == [("f", digest), ("g", digest)]


def test_each_arm_of_a_condition_may_open_the_same_brace(ask):
    code = """\
        #ifdef OLD
        int f(a) int a; {
        #else
        int f(int a) {
        #endif
        #if 0
            it's { not code
        #elif defined X
            if (a) {
        #else
            if (!a) {
        #endif
                return 1;
            }
            return 0;
        }
        int g(a, b) int a; char *b; { return 2; }
        """
    assert ask(code, "function_last_line(f, line)") == [("f", "16"), ("g", "17")]


def test_functions_on_one_line_get_their_own_texts(ask):
    code = "int f(int) {return 1;} int f(char) { return [] { return 2; }() + [] { return 3; }(); }"
    body = 'token(_f, _, "number", n), function_location(_f, _, _, _column), _column > 20'
    assert ask(code, f"{body}, k = count : {{ token(_f, _, _, _) }}", name="a.cpp") == [
        ("2", "28"),
        ("2", "7"),
        ("3", "28"),
        ("3", "7"),
    ]


def test_a_macro_may_name_a_function_but_not_take_the_next_ones_text(ask):
    code = """\
        #define GETTER(x) int get_##x(void) { return 0; }
        #define TEST(x) void test_##x(void)
        GETTER(a)
        int plain(void) { return 1; }
        TEST(b) {
        }
        #define NAME(x) x##_8
        int NAME(get)(int a, int b) { return a; }
        """
    assert ask(code, "function_last_line(f, line)") == [
        ("get_8", "8"),
        ("plain", "4"),
        ("test_b", "6"),
    ]


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_a_name_is_a_macro_only_while_it_is_defined(ask, write, cc):
    write("m.h", "#define TWICE(x) (2 * (x))\n#ifdef NEVER\n#define late 1\n#endif\n")
    code = """\
        #include <stdio.h>
        #include "m.h"
        int f(int late, int TWICE) { fopen("", ""); fflush(stderr); return TWICE(late) + TWICE; }
        #define late 3
        int g(void) {
            int a = late + FLAG;
        #undef late
            int late = EOF;
            return a + late;
        }
        """
    body = "macro_token(f, _p, kind), token(f, _p, _, name), token_line(f, _p, line)"
    assert ask(code, body, "--cc", cc, "--", "-DFLAG=1") == [
        ("f", "function", "TWICE", "3"),
        ("g", "object", "EOF", "8"),
        ("g", "object", "FLAG", "6"),
        ("g", "object", "late", "6"),
    ]


@pytest.mark.parametrize(
    ("name", "scope", "short"),
    [
        ("main", "", "main"),
        ("ns::Stack<std::pair<int, int> >::top() const &", "ns::Stack", "top"),
        ("std::vector<int, std::allocator<int> > ns::make<int>(int (*)(char))", "ns", "make"),
        ("(anonymous namespace)::A::~A()", "A", "~A"),
        ("A::name[abi:cxx11]() const", "A", "name"),
        ("A::operator()(int)", "A", "operator()"),
        ("A::operator<(A const&)", "A", "operator<"),
        ("bool operator< <int>(B<int>, B<int>)", "", "operator<"),
        ("O& operator<< <int>(O&, B<int>)", "", "operator<<"),
        ("A::operator->()", "A", "operator->"),
        ("A::operator new[](unsigned long)", "A", "operator new[]"),
        ("A::operator ns::B const*() const", "A", "operator ns::B const*"),
        ("decltype ({parm#1}<(1)) less<int>(int)", "", "less"),
        ("A::run(int)::{lambda(char)#2}::operator()(char) const", "A::run", "lambda"),
        ("f()::Local::get()", "f::Local", "get"),
        ("solver::step", "solver", "step"),
    ],
)
def test_a_name_is_taken_apart(name, scope, short):
    parts = name_parts(name)
    assert (parts.scope, parts.short) == (scope, short)
