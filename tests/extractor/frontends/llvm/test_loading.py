"""What loading would rewrite or lose: old intrinsics, broken functions, and embedded bitcode."""

import subprocess
from pathlib import Path

import pytest

from featlog.extractor.frontends.llvm import ir_body as body

GOOD = "define i32 @good(i32 %x) {\n  %y = call i32 @bad(i32 %x)\n  ret i32 %y\n}\n"
DEBUG_VERSION = '!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"Debug Info Version", i32 3}\n'
OLD = """\
@g = global i32 0
@other = alias i32 (i8*), i32 (i8*)* @takes
declare void @llvm.lifetime.start.p0i8(i64, i8*)
declare <4 x i32> @llvm.masked.load.v4i32.p0v4i32(<4 x i32>*, i32, <4 x i1>, <4 x i32>)
declare i32 @unprototyped(...)
define i32 @takes(i8* %p) {
  ret i32 7
}
define i64 @f(i1 %c, <4 x i32>* %p, <4 x i1> %mask, i64 %n) {
entry:
  %slot = alloca i8
  call void @llvm.lifetime.start.p0i8(i64 1, i8* %slot)
  %v = call <4 x i32> @llvm.masked.load.v4i32.p0v4i32(<4 x i32>* %p, i32 4, <4 x i1> %mask, <4 x i32> undef)
  %plain = call i32 @takes(i8* %slot)
  %aliased = call i32 @other(i8* %slot)
  %cast = call i32 bitcast (i32 (i8*)* @takes to i32 (<4 x i32>*)*)(<4 x i32>* %p)
  %old = call i32 (i1, ...) bitcast (i32 (...)* @unprototyped to i32 (i1, ...)*)(i1 %c)
  %frozen = freeze i1 %c
  br i1 %c, label %sum, label %end
sum:
  %s = add i64 %n, mul (i64 ptrtoint (i32* @g to i64), i64 3)
  br label %end
end:
  %r = phi i64 [ mul (i64 ptrtoint (i32* @g to i64), i64 5), %entry ], [ %s, %sum ]
  ret i64 %r
}
"""  # noqa: E501


def run(command):
    subprocess.run(command, shell=True, check=True)


def both_forms(write, text, options=""):
    write("m.ll", text)
    run(f"llvm-as {options} m.ll")
    return "m.ll", "m.bc"


def test_autophase_counts_the_ir_as_it_was_given(cli, write):
    words = "--set", "autophase", "--stage", "given", "--level", "file"
    expected = {
        "TotalFuncs": 5, "TotalBlocks": 4, "TotalInsts": 14, "NumEdges": 3, "CriticalCount": 1,
        "NumMulInst": 0, "NumCallInst": 6, "returnInt": 1, "binaryConstArg": 1, "testUnary": 1,
        "const32Bit": 3, "const64Bit": 1, "numConstOnes": 2, "ArgsPhi": 2, "UncondBranches": 1,
    }  # fmt: skip
    rows = cli("extract", *both_forms(write, OLD), *words).rows
    assert [
        {name: int(row.get(name) or row[f"{name}.sum"]) for name in expected} for row in rows
    ] == [expected] * 2


def test_debug_calls_do_not_count_but_their_declaration_does(cli, write):
    write("a.c", "int f(int x) { return x; }\n")
    run("clang -g -emit-llvm -c a.c")
    (row,) = cli(
        "extract", "a.bc", "--set", "autophase", "--stage", "given", "--level", "file"
    ).rows
    assert (row["TotalInsts.sum"], row["NumCallInst.sum"], row["TotalFuncs"]) == ("4", "0", "2")


def test_old_coroutines_and_asm_gotos_load(ask, write):
    write(
        "a.c", 'int f(int x) { asm goto("" : "+r"(x) : "r"(1) : "cc" : out); x++; out: return x; }'
    )
    run("clang -O1 -S -emit-llvm a.c")
    ways = 'llvm_instruction(_, _b, "callbr"), llvm_successor(_b, n, _)'
    assert ask(Path("a.ll").read_text(), ways, name="goto.ll") == [("1",), ("2",)]
    for parameters, arguments in (("", ""), (", token", ", token none")):
        code = f"""declare i1 @llvm.coro.end(ptr, i1{parameters})
            define i1 @co() {{
              %r = call i1 @llvm.coro.end(ptr null, i1 false{arguments})
              ret i1 %r
            }}\n{DEBUG_VERSION}"""
        assert ask(code, "def_use(_d, _), internal_call(_d, name)", name="co.ll") == [("coro.end",)]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("{\n  %y = frobnicate i32 %x\n  ret i32 %y\n}", "m.ll:6:8"),
        ("unheard_of { ret i32 %x }", "m.ll:5:"),
        ("{\n  %y = add i32 %z, 1\n  %z = add i32 %x, 1\n  ret i32 %y\n}", "does not dominate"),
    ],
)
def test_a_function_that_llvm_refuses_costs_only_its_row(cli, write, bad, cause):
    last = "define void @last() {\n  ret void\n}\n"
    text = f"{GOOD}define i32 @bad(i32 %x) {bad}\n{last}{DEBUG_VERSION}"
    write("m.ll", text)
    is_parsed = "dominate" in cause
    unflagged = text.removesuffix(DEBUG_VERSION)
    for file in ("m.ll", *([write("n.ll", unflagged).with_suffix(".bc")] if is_parsed else [])):
        if file != "m.ll":
            run("llvm-as --disable-verify n.ll")
        result = cli("extract", file)
        calls = {row["function"]: row["ft19_direct_calls"] for row in result.rows}
        assert (result.status, calls) == (1, {"good": "1", "bad": "", "last": "0"})
        assert "`bad`" in result.err and cause in result.err


def test_a_function_that_is_not_understood_leaves_no_facts(cli, write, monkeypatch):
    def fail(self, instruction):
        raise ValueError("new to me")

    monkeypatch.setitem(body.Body._STATERS, "sdiv", fail)
    bad = "define i32 @bad(i32 %x) {\n %y = add i32 %x, 1\n %z = sdiv i32 %y, 2\n ret i32 %z\n}\n"
    result = cli("query", write("m.ll", GOOD + bad), "opcode(_, code)")
    assert sorted(row["code"] for row in result.rows) == ["call", "return"]
    assert "`bad`" in result.err and "new to me" in result.err


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("clang -fembed-bitcode -c a.c b.c && ld -r a.o b.o -o both.o", "both.o"),
        ("clang -fembed-bitcode -c a.c b.c && ar rc both.a a.o b.o", "both.a"),
        ("clang -flto=thin -c a.c b.c && ar rcS both.a a.o b.o", "both.a"),
        ("clang -emit-llvm -c a.c b.c && llvm-cat -b a.bc b.bc -o both.bc", "both.bc"),
        ("clang -emit-llvm -c a.c b.c && llvm-cat a.bc b.bc -o both.bc", "both.bc"),
        (
            "clang -flto -c a.c b.c && cat a.o b.o > both.bc && clang -c a.c"
            " && objcopy --add-section .llvm.lto=both.bc a.o fat.o",
            "fat.o",
        ),
        (
            "clang --target=arm64-apple-macos -emit-llvm -c a.c b.c && cat a.bc b.bc > both.bc",
            "both.bc",
        ),
    ],
)
def test_every_module_in_an_object_is_read(cli, write, command, file):
    write(
        "a.c", "int fb(int); static int own(void) { return 1; } int fa(void) { return fb(own()); }"
    )
    write("b.c", "static int own(void) { return 2; } int fb(int x) { return x + own(); }")
    run(command)
    body = "program_call_edge(_f, _g), function_name(_f, f), function_name(_g, g)"
    result = cli("query", file, body)
    edges = sorted((row["f"], row["g"]) for row in result.rows)
    assert edges == [("fa", "fb"), ("fa", "own"), ("fb", "own #2")], result.err


def test_an_object_without_bitcode_and_a_damaged_one_are_refused(cli, write):
    write("a.c", "int f(void) { return 1; }")
    run("clang -c a.c")
    write("cut.o", Path("a.o").read_bytes()[:100])
    result = cli("extract", "a.o", "cut.o")
    assert "a.o: holds no LLVM bitcode" in result.err and "-fembed-bitcode" in result.err
    assert "cut.o: can't be read as LLVM IR: it is a damaged object file" in result.err


def test_unoptimised_ir_of_other_languages_is_brought_to_ssa_and_demangled(cli, write):
    names = "_RNvCs6FbydMyxuQS_2r25otherB1_", '"?f@@YAHH@Z"', "_Rhine"
    code = """(i32 %x) {
        %pair = alloca [8 x i8]
        %second = getelementptr i8, ptr %pair, i64 4
        store i32 %x, ptr %second
        %y = load i32, ptr %second
        ret i32 %y
    }\n"""
    module = write("m.ll", "".join(f"define i32 @{name}{code}" for name in names))
    rows = cli("extract", module, "--set", "autophase").rows
    assert {row["function"]: row["TotalInsts"] for row in rows} == dict.fromkeys(
        ("r2::other", "int __cdecl f(int)", "_Rhine"), "1"
    )
