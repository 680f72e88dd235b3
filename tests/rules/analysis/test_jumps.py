"""A loop that something can leave early has no count, in the source or in the compiled code."""

import pytest

import featlog

EACH = "for (int i = 0; i < 8; i++)"
PRELUDE = """
    #include <setjmp.h>
    #include <stdlib.h>
    extern jmp_buf away;
    void other(int), visit(void (*)(int));
    _Noreturn void fail(void);
    void stop(void) __attribute__((noreturn));
    __attribute__((noinline)) void check(int x) { if (x) longjmp(away, 1); }
    __attribute__((noinline)) void check_twice(int x) { check(x); check(x + 1); }
    __attribute__((noinline)) void harmless(int x) { other(x); }
    void second_name(int) __attribute__((alias("check")));
    """
LOOPS = {
    "returns": (f"{EACH} other(i);", 8),
    "returns_in_unit": (f"{EACH} harmless(i);", 8),
    "jumps_after": (f"{EACH} other(i); check(*a);", 8),
    "breaks": (f"{EACH} if (a[i]) break;", -1),
    "jumps": (f"{EACH} if (a[i]) longjmp(away, 1);", -1),
    "callee_jumps": (f"{EACH} check_twice(a[i]);", -1),
    "alias_jumps": (f"{EACH} second_name(a[i]);", -1),
    "hands_on": (f"{EACH} visit(check);", -1),
    "lands": (f"if (setjmp(away)) return; {EACH} other(i);", -1),
    "fails": (f"{EACH} if (a[i]) fail();", -1),
    "stops": (f"{EACH} if (a[i]) stop();", -1),
    "exits": (f"{EACH} if (a[i]) exit(1);", -1),
}
NESTED = "__label__ out; __attribute__((noinline)) void quit(int x) { if (x) goto out; }"
GNU_LOOPS = {"nested_goto": (f"{NESTED} {EACH} quit(a[i]); out:;", -1)}


def counts(path, name="known_repeats", **options):
    sets = "loops" if name == "trip_count" else "natural_loops"
    rows = featlog.extract(path, sets=sets, level=sets[:-1], **options).to_arrow().to_pylist()
    return {row["function"].partition("(")[0]: row[name] for row in rows}


@pytest.mark.parametrize(
    ("name", "cc", "stage"),
    [
        ("trip_count", "gcc", "early"),
        ("known_repeats", "gcc", "source"),
        ("known_repeats", "gcc", "early"),
        ("known_repeats", "clang", "source"),
        ("known_repeats", "clang", "early"),
    ],
)
def test_jumps_in_c(write, name, cc, stage):
    loops = LOOPS | (GNU_LOOPS if cc == "gcc" else {})
    code = "\n".join(f"void {f}(volatile int *a) {{ {body} }}" for f, (body, _) in loops.items())
    found = counts(write("a.c", PRELUDE + code), name, cc=cc, stage=stage)
    # GCC finds no loop where every call has an edge to the `setjmp`.
    assert {"lands": -1} | found == {f: count for f, (_, count) in loops.items()}


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_exceptions(write, cc):
    code = f"""
        void unknown(int), safe(int) noexcept;
        __attribute__((noinline)) void check(int x) {{ if (x) throw x; }}
        void returns() {{ {EACH} safe(i); }}
        void throws(int *a) {{ {EACH} if (a[i]) throw 1; }}
        void callee_throws(int *a) {{ {EACH} check(a[i]); }}
        void may_throw() {{ {EACH} unknown(i); }}
        void catches() {{ try {{ {EACH} unknown(i); }} catch (int) {{ }} }}
        """
    unknown = dict.fromkeys(["throws", "callee_throws", "may_throw", "catches"], -1)
    assert counts(write("a.cc", code), cc=cc) == {"returns": 8, **unknown}


def test_a_trip_count_is_the_same_beside_a_feature_of_the_compiled_code(write, both_ways):
    code = f"{PRELUDE} void fails(volatile int *a) {{ {LOOPS['fails'][0]} }}"
    rules = """
        @[feature]
        .decl blocks(l: Loop, n: number)
        blocks(l, n) :- source_loop(l, _), n = count : { block_number(_, _) }.
        """
    assert counts(write("a.c", code), "trip_count", rules=[write("a.dl", rules)]) == {"fails": -1}
