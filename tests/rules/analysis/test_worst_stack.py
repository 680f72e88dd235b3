"""A run never uses more stack than `worst_stack` says, and an empty cell has its reason."""

import machine_oracle
import painted_stacks
import pytest
import toolchains

import featlog

pytestmark = pytest.mark.filterwarnings("ignore::featlog.FeatlogWarning")

M4 = ("-O2", "-mcpu=cortex-m4", "-mthumb")
OBSTACLES = "stack_obstacle(_f, cause, name), function_name(_f, function)"


def stacks(path, *flags, cc="cortex-m"):
    table = featlog.extract(path, sets="machine", flags=flags, cc=toolchains.compiler(cc))
    return {row["function"]: row["worst_stack_bytes"] for row in table.to_arrow().to_pylist()}


def frames(source):
    build = machine_oracle.plain_build(toolchains.compiler("cortex-m"), M4, source, ".")
    return {name: size for name, (size, _) in build.frames.items()}


@pytest.mark.parametrize(
    ("name", "level"),
    [
        ("x86-64", "-O2"),
        ("x86", "-Os"),
        ("aarch64", "-O3"),
        ("cortex-m0", "-Os"),
        ("cortex-m4", "-O2"),
        ("risc-v", "-O0"),
    ],
)
def test_runs_stay_within_the_bound(tmp_path, dumps, name, level):
    target = painted_stacks.TARGETS[name]
    names = painted_stacks.write_program(1, folder := tmp_path / "program")
    touched = painted_stacks.touched_bytes(target, level, folder, names)
    stated = stacks(folder, *painted_stacks.flags_for(target, level), cc=target.cc)
    slack = [stated[each] - touched[each] for each in names]
    assert 0 <= min(slack) <= 128


def test_frames_add_up_along_the_deepest_calls(write, dumps):
    helper = "static __attribute__((noipa)) int own(int x) {{ volatile int a[{}]; return a[x]; }}\n"
    write("src/a.c", helper.format(10) + "int near(int x) { return own(x) + 1; }")
    far = """
        int near(int);
        int far(int x) { return own(x) + near(x); }
        int last(int x) { volatile int a[4]; return near(a[x]); }
    """
    write("src/b.c", helper.format(100) + far)
    a, b, found = frames("src/a.c"), frames("src/b.c"), stacks("src", *M4)
    assert found["near"] == a["near"] + a["own"]
    assert found["far"] == b["far"] + b["own"]
    assert 0 < b["last"] < found["last"] == found["near"]  # A tail call has left its frame.


def test_a_strong_definition_replaces_a_weak_one(write, dumps):
    weak = "__attribute__((weak)) int hook(int x) { return x; }\n"
    write("src/a.c", weak + "int user(int x) { return hook(x) + 1; }")
    write("src/b.c", "int hook(int x) { volatile int a[50]; return a[x]; }")
    assert stacks("src", *M4)["user"] == frames("src/a.c")["user"] + frames("src/b.c")["hook"]
    assert stacks("src/a.c", *M4)["user"] is None


def test_a_call_of_an_alias_reaches_its_code(write, dumps):
    code = """
        __attribute__((noipa)) int real(int x) { volatile int a[50]; return a[x]; }
        int other(int) __attribute__((alias("real")));
    """
    write("src/a.c", code)
    write("src/b.c", "int other(int); int user(int x) { return other(x) + 1; }")
    assert stacks("src", *M4)["user"] == frames("src/b.c")["user"] + frames("src/a.c")["real"]


def test_each_obstacle_is_named(ask):
    code = """
        #define APART __attribute__((noipa))
        int odd(int);
        APART int even(int n) { return n ? odd(n - 1) + 1 : 1; }
        APART int odd(int n) { return n ? even(n - 1) + 1 : 0; }
        __int128 divided(__int128 a, __int128 b) { return a / b; }
        int pointed(int (*f)(void)) { return f(); }
        APART int grown(int n) { volatile char *p = __builtin_alloca(n); return p[1]; }
        int above(int n) { return grown(n) + 1; }
        __attribute__((weak)) int hook(void) { return 1; }
        int hooked(void) { return hook(); }
        static void *choose(void) { return grown; }
        int chosen(int) __attribute__((ifunc("choose")));
        int dispatched(int n) { return chosen(n) + 1; }
        void pushed(void) { __asm__("push %rax; pop %rax"); }
    """
    assert ask(code, OBSTACLES, "--", "-O2") == sorted(
        [
            *(("recursion", a, b) for a in ("even", "odd") for b in ("even", "odd")),
            ("unknown callee", "__divti3", "divided"),
            ("call through a pointer", "pointed", "pointed"),
            ("variable frame", "grown", "grown"),
            ("variable frame", "grown", "above"),
            ("weak callee", "hook", "hooked"),
            ("call through a pointer", "chosen", "dispatched"),
            ("assembly", "pushed", "pushed"),
        ]
    )


def test_only_known_assembly_has_a_bound(write, dumps):
    harmless = [
        "", "cpsid i", "dsb 0xF; isb", "mrs r0, primask @ push", "it eq; addeq r0, #1",
        "1: ldrex r0, [r1]; strex r2, r0, [r1]; cmp r2, #0; bne 1b",
        "again: subs r0, #1; bne again", ".rept 4; nop; .endr",
        "pkhbt r0, r0, r1; smlsldx r0, r1, r2, r3; uqasx r0, r0, r1",
    ]  # fmt: skip
    risky = [
        "push {r0}", "sub sp, #8", "bl 1f; 1:", "it eq; bleq elsewhere", "beq elsewhere", "svc 0",
        "ldr pc, [r0]", "msr msp, r0", "save_all", ".inst 0xb401", "here: bl here",
    ]  # fmt: skip
    texts = [*harmless, *risky]
    lines = (f'void f{k}(void) {{ __asm__("{text}"); }}' for k, text in enumerate(texts))
    write("a.c", "\n".join(['__asm__(".macro save_all; push {r0-r7}; .endm");', *lines]))
    found = stacks("a.c", *M4)
    assert [text for k, text in enumerate(texts) if found[f"f{k}"] == 0] == harmless
    assert list(found.values()).count(None) == len(risky)


def test_a_part_that_was_split_off_is_not_the_whole_function(write):
    code = """
        extern volatile int seen;
        __attribute__((noipa)) int deep(int x) { volatile int a[500]; return a[x]; }
        #define WORK seen = x; seen += 2; seen ^= x; seen *= 3; seen -= x; seen |= 9;
        static int parted(int x) {
            if (__builtin_expect(x, 1)) return deep(x) + 1;
            WORK WORK WORK WORK WORK
            return 0;
        }
        int a(int x) { return parted(x) + 1; }
        int b(int x) { return parted(x) + 2; }
    """
    sizes = machine_oracle.plain_build("gcc", ["-O2"], write("a.c", code), ".").sizes
    assert [name.partition(".")[2][:4] for name in sizes if "parted" in name] == ["part"]
    found = stacks("a.c", "-O2", cc="gcc")
    assert found["parted"] is None
    assert found["a"] > 2000


@pytest.mark.parametrize(
    ("cc", "cause"), [("mipsel", "unknown processor"), ("clang", "unlisted calls")]
)
def test_other_compilers_give_no_bound(write, cli, dumps, cc, cause):
    write("a.c", "int f(int x) { return x; }")
    result = cli("query", "a.c", OBSTACLES, "--cc", toolchains.compiler(cc), "--", "-O2")
    assert [row["cause"] for row in result.rows] == [cause]


def test_the_user_can_supply_what_the_code_does_not_tell(write, dumps):
    code = """
        __attribute__((weak)) long long hook(long long a, long long b) { return a / b; }
        int handler(int x) { volatile int a[8]; return hook(a[x], x) + 1; }
        int top(int (*f)(int)) { return f(1) + 1; }
    """
    rules = """
        .include "featlog.dl"
        .init known = WorstStack
        known.callee_bytes("__aeabi_ldivmod", 48).
        known.final_definition("hook").
        known.pointer_target("top", "handler").
        @[feature(default = empty)]
        .decl bound(f: Function, n: number)
        bound(f, n) :- known.bytes(f, n).
    """
    cc = toolchains.compiler("cortex-m")
    table = featlog.extract(write("a.c", code), rules=write("r.dl", rules), cc=cc, flags=M4)
    assert table.to_pandas().bound.iloc[-1] == sum(frames("a.c").values()) + 48


@pytest.mark.parametrize("callers", [["get"], ["put"], ["get", "put"]])
@pytest.mark.parametrize("keeps_some_code", [True, False])
def test_a_merged_call_through_pointers_has_the_targets_of_each_caller(
    write, dumps, callers, keeps_some_code
):
    code = """
        struct Device { int (*get)(int), (*put)(int); };
        int on_get(int x) { return x; }
        int on_put(int x) { volatile int a[100]; return a[x]; }
    """
    if keeps_some_code:
        code += """
            static int get(struct Device *d) { return d->get(1); }
            static int put(struct Device *d) { return d->put(1); }
            int either(struct Device *d, int x) { return (x ? put(d) : get(d)) + 1; }
        """
    else:
        code += """
            static int get(int (*run)(int)) { return run(1); }
            static int put(int (*run)(int)) { return run(1); }
            int either(struct Device *d, int x) { return (x ? put(d->put) : get(d->get)) + 1; }
        """
    rules = """
        .include "featlog.dl"
        .init known = WorstStack
        @[feature(default = empty)]
        .decl bound(f: Function, n: number)
        bound(f, n) :- known.bytes(f, n).
    """
    rules += "".join(f'known.pointer_target("{name}", "on_{name}").\n' for name in callers)
    options = {"cc": toolchains.compiler("cortex-m"), "flags": ("-Os", *M4[1:])}
    table = featlog.extract(write("a.c", code), rules=write("r.dl", rules), **options)
    bound = table.to_arrow().to_pylist()[-1]["bound"]
    assert bound == (8 + 400 if len(callers) == 2 else None)  # Two pushed registers, and the array
