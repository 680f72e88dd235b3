"""Sizes, layouts, conversions and constants are held to GCC's own, for each target."""

import subprocess

import pytest
import toolchains

from featlog.datalog.arrow_tables import rows_of
from featlog.extractor import Extractor, Options
from featlog.extractor.facts.linking import link
from featlog.extractor.features.feature_catalog import load_library
from featlog.extractor.frontends import layout_for

DECLARATIONS = """
struct plain { char c; double d; short s; };
struct bits { char c; int a : 3, : 0, b : 30, d : 5; long long e : 40; char tail; };
struct __attribute__((packed)) tight { char c; long l; int b : 12; };
struct member { char c; int i __attribute__((aligned(16))); short s __attribute__((packed)); };
struct padded { char c; int : 4; };
struct flexible { short n; _Alignas(8) char c; long long rest[]; };
struct outer { char c; union { int i; struct { char x; long double y; }; }; struct plain p[3]; };
#pragma pack(push, 2)
struct two { char c; long l; };
#pragma pack(pop)
struct after { char c; long l; };
typedef struct later later_t;
struct later { later_t *next; char name[sizeof(later_t *) + 1]; };
typedef int word __attribute__((mode(HI)));
typedef float quad __attribute__((__vector_size__(4 * sizeof(float))));
typedef char wide __attribute__((aligned(8)));
enum colour { RED = -1, GREEN, BLUE = GREEN + 'a' } colour;
enum __attribute__((packed)) tiny { ONE = 1, MANY = 200 };
enum big { HUGE = 1LL << 40 };
extern int table[];
int table[] = { 1, 2, [9] = 3, 4 };
struct plain elided[] = { 1, 2.0, 3, 4, 5.0, 6, 7 };
char words[][4] = { "a", "bc", "def" }, text[] = "ab\\n\\x41\\101é", *pointers[] = { "a", "b" };
const char *const name; unsigned char byte; float real; struct bits bits; long (*call)(int);
"""
EXPRESSIONS = r"""
sizeof(struct plain); sizeof(struct bits); sizeof(struct tight); sizeof(struct member)
sizeof(struct padded); sizeof(struct flexible); sizeof(struct outer); sizeof(struct two)
sizeof(struct after); sizeof(later_t); _Alignof(struct plain); _Alignof(long long); _Alignof(wide)
__builtin_offsetof(struct outer, y); __builtin_offsetof(struct outer, p[2].s)
__builtin_offsetof(struct bits, tail); sizeof(word); sizeof(quad); sizeof(_Complex float)
sizeof(enum tiny); sizeof colour; sizeof(enum big); sizeof HUGE; BLUE; (enum tiny)257
sizeof table / sizeof *table; sizeof elided; sizeof words; sizeof text; sizeof pointers
sizeof L"ab" "c"; sizeof u"😀"; sizeof (short[]){ 1, 2, 3 }; sizeof(byte + byte); sizeof(real * 2)
sizeof(0, text); sizeof(name - name); sizeof call(1); sizeof(byte ? real : 1.0); sizeof 'a'
sizeof 2147483648; sizeof 0xffffffff; -1 < 0u; -1L < 0u; -7 / 2; -7 % 2; -8 >> 1; ~0u >> 4
(char)200; '\377'; 'ab'; 017 + 0x1f + 0b11; (int)2.9 + (int)-2.9; (_Bool)0.5; 0 ? 1 : -2; 3 ?: 4
1u - 2; (unsigned char)-1 << 4; 0 && 1 / 0; 1 || 1 / 0; !5 + !0
_Generic(name, char *: 1, const char *: 2); _Generic(text, char *: 1, default: 2)
_Generic(byte + 0, int: 1, unsigned: 2)
_Generic((char)0, signed char: 1, unsigned char: 2, char: 3)
_Generic(1L + 1u, long: 1, unsigned long: 2); _Generic(1LL + 1ul, long long: 1, default: 2)
_Generic(bits.a + 0, int: 1, default: 2); _Generic(colour, int: 1, default: 2)
_Generic(call, long (*)(long): 1, long (*)(int): 2); _Generic(1 ? name : (void *)0, const char *: 1)
_Generic(&words[0], char (*)[3]: 1, char (*)[4]: 2); _Generic(real * 1.0iF, _Complex float: 1)
_Generic(__builtin_strlen(name), __SIZE_TYPE__: 1); _Generic(__builtin_fabsf(real), float: 1)
_Generic(__atomic_load_n(&byte, 0), unsigned char: 1); __builtin_types_compatible_p(int[], int[3])
__builtin_types_compatible_p(const int, int); __builtin_types_compatible_p(long, long long)
"""
TARGETS = [
    *((name, []) for name in ("gcc-12", "newest", *toolchains.CROSS)),
    ("gcc-12", ["-m32"]),
    ("gcc-12", ["-funsigned-char", "-fshort-enums", "-fshort-wchar"]),
]


@pytest.fixture(scope="module")
def layout():
    return layout_for(load_library(), ["constant_value", "syntax_child"])


@pytest.mark.parametrize(("name", "flags"), TARGETS)
def test_constants_have_the_values_that_gcc_gives_them(name, flags, layout, write):
    expressions = [part for line in EXPRESSIONS.strip().split("\n") for part in line.split("; ")]
    code = f"{DECLARATIONS} void use(int, ...); void f(void) {{ use({', '.join(expressions)}); }}"
    cc = toolchains.compiler(name)
    sources = Extractor([write("constants.c", code)], Options(cc=cc, flags=flags))
    units = list(sources.compile(layout))
    assert sources.problems == []
    facts = link(sources.programs, units, layout).facts
    values = dict(rows_of(facts["constant_value"]))
    arguments = sorted(row[2:] for row in rows_of(facts["syntax_child"]) if row[1] == "argument")
    ours = dict(zip(expressions, (values.get(node) for _, node in arguments), strict=True))
    assert [expression for expression, value in ours.items() if value is None] == []

    checks = "".join(f'_Static_assert(({e}) == {value}LL, "");\n' for e, value in ours.items())
    check = write("check.c", DECLARATIONS + checks)
    done = subprocess.run([cc, *flags, "-w", "-fsyntax-only", check], capture_output=True)
    assert done.stderr.decode() == ""


def test_names_resolve_by_scope(ask):
    code = """
        long x;
        void f(char x) {
            x++;
            for (short x = 0; x;) { extern long x; x--; }
        }
    """
    body = (
        "names_variable(_n, _v), node_location(_n, _, line), source_variable(_v, _, storage), "
        "declared_type(_v, _t), type_width(_t, bits)"
    )
    assert ask(code, body) == [("4", "parameter", "8"), ("5", "extern", "64"), ("5", "local", "16")]


def test_a_declaration_has_its_scope_and_members_have_their_types(ask):
    code = """
        typedef struct node { struct node *next; unsigned flag : 2; } node;
        void f(node a) { for (node b;;) { node c; } }
    """
    scopes = ask(code, "declares(_, v, _s), node_kind(_s, kind)")
    assert scopes == [("a", "function"), ("b", "for"), ("c", "block")]
    fields = ask(code, "declared_type(_, _t), type_field(_t, position, name, t)")
    assert fields == [("1", "next", "struct node *"), ("2", "flag", "integer:2")]


def test_a_type_generic_call_goes_to_the_function_for_its_operands(ask):
    code = """
        #include <tgmath.h>
        double f(float x, int n, long double _Complex z) { return sqrt(x) + pow(x, n) + fabs(z); }
    """
    assert ask(code, "source_callee(_, f)") == [("cabsl",), ("pow",), ("sqrtf",)]
