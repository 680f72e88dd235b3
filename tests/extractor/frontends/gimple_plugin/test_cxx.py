"""The rows and facts of C++, each worked out from the source."""

from functools import partial

import pytest
import toolchains

import featlog
from featlog.extractor.inspection.function_names import functions_called


@pytest.fixture
def facts(ask):
    return partial(ask, name="asked.cc")


@pytest.mark.parametrize("cc", toolchains.NATIVE)
@pytest.mark.parametrize("stage", ["source", "early", "optimized"])
def test_rows_are_what_the_user_wrote(cli, write, cc, stage):
    code = """\
        #include <utility>
        void use(int);
        namespace n {
        struct Base { virtual ~Base(); };
        struct Heir : virtual Base {
            Heir(int x) { use(x); }
            ~Heir() { use(0); }
            int operator[](int k) const { return k; }
            void unused() { use(1); }
        };
        struct Implicit : Heir { using Heir::Heir; };
        template <class T> T same(T x) { return std::move(x); }
        template <class T> T never(T x) { return x; }
        }
        extern "C" int plain() { n::Implicit i(1); return n::same(1) + n::same('a'); }
        static void (*hook)(int) = [](int x) { use(x); };
        void twins() { { struct L { void f() {} }; } { struct L { void f() {} }; } hook(0); }
        """
    options = ["--cc", toolchains.compiler(cc), "--stage", stage, "--", "-Os"]
    result = cli("extract", write("a.cc", code), *options)
    assert result.status == 0, result.err
    names = [(row["function"], int(row["line"])) for row in result.rows]
    lambdas = [name for name, line in names if line == 16]
    assert len(lambdas) == 1
    assert lambdas[0].endswith("{lambda(int)#1}::operator()(int) const")
    assert [pair for pair in names if pair[1] != 16] == [
        ("n::Heir::Heir(int)", 6),
        ("n::Heir::~Heir()", 7),
        ("n::Heir::operator[](int) const", 8),
        ("n::Heir::unused()", 9),
        ("char n::same<char>(char)", 12),
        ("int n::same<int>(int)", 12),
        ("plain", 15),
        ("twins()", 17),
        ("twins()::L::f()", 17),
        ("twins()::L::f() #2", 17),
    ]
    assert all(row["ft1_basic_blocks"] for row in result.rows)


def test_an_inline_function_of_many_units_has_one_row_and_calls_lead_to_it(cli, write):
    write(
        "p/h.h",
        "struct S { S(); __attribute__((noinline)) static int get() { return v; } static int v; };",
    )
    for name in "ab":
        write(f"p/{name}.cc", f'#include "h.h"\nint {name}() {{ S s; return S::get(); }}')
    write("p/s.cc", '#include "h.h"\nS::S() { v++; }')
    rows = [row["function"] for row in cli("extract", "p").rows]
    assert rows == ["a()", "b()", "S::get()", "S::S()"]
    edges = cli("query", "p", "program_call_edge(f, g)").rows
    assert sorted((row["f"], row["g"]) for row in edges) == [
        (f, g) for f in ("a()", "b()") for g in ("S::S()", "S::get()")
    ]


def test_a_constructor_has_the_linkage_name_of_each_clone(facts):
    found = facts("struct S { S(); }; S::S() {}", "function(f), linkage_name(f, name)")
    assert found == [("S::S()", "_ZN1SC1Ev"), ("S::S()", "_ZN1SC2Ev")]


def test_classes_have_bases_and_tables(facts):
    code = """\
        struct A { virtual A *copy(); virtual void pure() = 0; };
        struct B { virtual void b(); };
        struct C final : B, virtual A { C *copy() override; void pure() final; };
        template <class T> struct Unused {};
        """
    assert facts(code, "user_class(t), type_name(t, _)") == [(f"struct {x}",) for x in "ABC"]
    body = "base_class(t, n, b), (virtual_base(t, b), v = 1; !virtual_base(t, b), v = 0)"
    assert facts(code, body + ", final_class(t)") == [
        ("struct C", "1", "struct B", "0"),
        ("struct C", "2", "struct A", "1"),
    ]
    body = 'type_name(_c, "C"), vtable_entry(_c, base, slot, f), base != _c'
    assert facts(code, body) == [
        ("struct A", "0", "C::copy()"),
        ("struct A", "1", "C::pure()"),
        ("struct B", "0", "B::b()"),
    ]
    body = 'member_flag(f, flag), flag != "virtual"'
    assert facts(code, body) == [("A::pure()", "pure_virtual"), ("C::pure()", "final")]


def test_exception_regions(facts):
    code = """\
        void risky(), other(), quiet() noexcept;
        struct Guard { ~Guard(); };
        void f() {
            Guard guard;
            try { risky(); } catch (int) { quiet(); } catch (char *) { quiet(); }
            other();
        }
        void g() noexcept { risky(); }
        """
    body = """may_throw(_i), direct_call(_i, callee), instruction_region(_i, _r),
        exception_region(_r, f, kind)"""
    assert facts(code, body) == [
        ("other()", "f()", "cleanup"),
        ("risky()", "f()", "try"),
        ("risky()", "g()", "must_not_throw"),
    ]
    body = """region_handler(_r, n), handler_type(_r, n, t), handler_start(_r, n, _b),
        exception_block(_b)"""
    assert facts(code, body) == [("1", "int"), ("2", "char *")]
    body = 'exception_region(_r, _, "try"), region_parent(_r, parent)'
    assert facts(code, body + ", region_landing(_r, _b), landing_pad(_b)") == [("cleanup region",)]


def test_a_load_that_threw_is_not_available_in_its_handler(facts):
    code = "int f(int a, int b) { try { return a / b; } catch (...) { return a / b + 1; } }"
    options = ("--stage", "source", "--", "-fnon-call-exceptions")
    assert facts(code, 'operation(i, "divide"), redundant_instruction(i)', *options) == []
    assert len(facts(code, 'operation(i, "divide"), throws_to(i, _)', *options)) == 2


def test_flags_of_the_language_count_at_a_fixed_stage(facts):
    code = "#if !__cpp_rtti && __cpp_char8_t && !__cpp_exceptions\nvoid f() {}\n#endif"
    flags = ("--", "-fno-rtti", "-fchar8_t", "-fno-exceptions")
    assert facts(code, "function(f)", *flags) == [("f()",)]


def test_an_unused_function_that_gcc_refuses_costs_only_its_cells(cli, write):
    code = """\
        #include <immintrin.h>
        struct Lanes {
            void wide(float *p) { _mm256_storeu_ps(p, _mm256_setzero_ps()); }
            int fine() { return 1; }
        };
        """
    result = cli("extract", write("a.cc", code))
    cells = [(row["function"], row["ft1_basic_blocks"]) for row in result.rows]
    assert (result.status, cells) == (1, [("Lanes::wide(float*)", ""), ("Lanes::fine()", "3")])
    assert "no values for `Lanes::wide(float*)`" in result.err
    assert "target specific option mismatch" in result.err


@pytest.mark.parametrize(
    ("asked", "places"),
    [
        ("area", [0, 1]), ("Circle::area", [0]), ("geo::Circle::area() const", [0]),
        ("operator<", [2]), ("operator()", [4]), ("max", [3]), ("int", []), ("rea", []),
        ("norm", [5]), ("~Circle", [6]),
    ],
)  # fmt: skip
def test_functions_are_found_by_short_names(asked, places):
    names = [
        "geo::Circle::area() const",
        "area[abi:cxx11](std::function<int (int)>)",
        "geo::operator<(geo::Circle const&, geo::Circle const&)",
        "std::pair<int, int> max<int>(int)",
        "max(char)::{lambda(int)#1}::operator()(int) const",
        "vectors::norm",
        "geo::Circle::~Circle()",
    ]
    assert functions_called(asked, names) == {names[place] for place in places}


def test_code_in_strings():
    text = "struct S { int f() { return 1; } };"
    for code, options in [
        (featlog.Code(text, language="C++"), {}),
        (featlog.Code(text, "x.cpp"), {}),
        (featlog.Code(text), {"language": "c++"}),
    ]:
        assert featlog.extract(code, **options).keys[0][1] == "S::f()"
    fortran = featlog.Code("subroutine s\nend", language="fortran")
    assert featlog.extract(fortran).keys == [("<code>", "s", 1)]
    extractor = featlog.FeatureExtractor(input="code", language="c++")
    assert extractor.fit_transform([text])[0, 0] == 3
