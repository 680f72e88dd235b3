"""Files of LLVM's IR, old and damaged ones too."""

import json
import os
import signal
import subprocess
from pathlib import Path

import opt_oracle
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toolchains

import featlog
from featlog.extractor.frontends.llvm import loader_client as process

PROGRAMS = toolchains.ROOT / "tests" / "oracle" / "programs"
SUM = """\
define i32 @sum(ptr %a, i32 %n) {
entry:
  %go = icmp sgt i32 %n, 0
  br i1 %go, label %loop, label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %total, %loop ]
  %wide = sext i32 %i to i64
  %at = getelementptr i32, ptr %a, i64 %wide
  %x = load i32, ptr %at
  %total = add nsw i32 %s, %x
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %r = phi i32 [ 0, %entry ], [ %total, %loop ]
  %c = call i32 @ext(i32 %r)
  ret i32 %c
}
declare i32 @ext(i32)
"""
PICK = "int pick(int c, int *a) { int x = 1; if (c) x = *a; return x; }\n"


def bitcode(source, *flags, output="made.bc"):
    subprocess.run(["clang", "-w", "-emit-llvm", "-c", *flags, source, "-o", output], check=True)
    return Path(output)


@pytest.mark.parametrize(
    ("source", "flags"),
    [("control.c", "-O0"), ("calls.c", "-O2 -g"), ("../languages/shapes.cc", "-O1")],
)
def test_the_facts_are_those_that_opt_prints(write, source, flags):
    functions, differences = opt_oracle.compare("opt", bitcode(PROGRAMS / source, *flags.split()))
    assert functions > 1 and differences == []


def test_autophase_counts_llvms_own_instructions(cli, write):
    words = write("sum.ll", SUM), "--set", "autophase", "--stage", "given", "--level", "file"
    (row,) = cli("extract", *words).rows
    counted = {k.removesuffix(".sum"): int(v) for k, v in row.items() if v.isdigit()}
    assert len(counted) == 56
    assert {k: v for k, v in counted.items() if v} == {
        "BBNumArgsLo": 2, "twoPred": 2, "twoEach": 1, "twoSuccessor": 2, "BB03Phi": 2,
        "BBNoPhi": 1, "BeginPhi": 2, "BranchCount": 2, "returnInt": 1, "CriticalCount": 4,
        "NumEdges": 4, "const32Bit": 5, "numConstZeroes": 4, "numConstOnes": 1,
        "binaryConstArg": 1, "NumAddInst": 2, "BlockLow": 3, "NumBrInst": 2, "NumCallInst": 1,
        "NumGetElementPtrInst": 1, "NumICmpInst": 2, "NumLoadInst": 1, "NumPHIInst": 3,
        "NumRetInst": 1, "NumSExtInst": 1, "TotalBlocks": 3, "TotalInsts": 14, "TotalMemInst": 3,
        "TotalFuncs": 2, "ArgsPhi": 6, "testUnary": 2,
    }  # fmt: skip


def test_only_a_fixed_stage_brings_unoptimised_ir_to_ssa(cli, write):
    module = bitcode(write("a.c", PICK), "-O0", "-g")
    early, given = (
        cli("extract", module, "--set", "autophase", "--stage", stage).rows[0]
        for stage in ("early", "given")
    )
    columns = "file", "function", "line", "NumAllocaInst", "NumPHIInst"
    assert [early[each] for each in columns] == ["made.bc", "pick", "1", "0", "1"]
    assert [given[each] for each in columns] == ["made.bc", "pick", "1", "3", "0"]


def test_no_compiler_is_needed_and_the_engines_agree(write, monkeypatch):
    code = featlog.Code(SUM)
    by_prolog = featlog.extract(code, engine="prolog")
    monkeypatch.setenv("PATH", "")
    table = featlog.extract(code)
    assert table.to_pandas().equals(by_prolog.to_pandas())
    assert table.to_pandas()["ft1_basic_blocks"].tolist() == [5]  # with ENTRY and EXIT


def test_a_table_holds_text_or_bitcode(cli, write):
    modules = [SUM.encode(), bitcode(write("a.c", PICK)).read_bytes(), b"define i32 @f( {\n"]
    pq.write_table(pa.table({"ir": modules}), "t.parquet")
    rows = cli("extract", "t.parquet", "--code-column", "ir").rows
    assert [(row["quality"], row["ft1_basic_blocks.sum"]) for row in rows] == [
        ("exact", "5"),
        ("exact", "5"),
        ("failed", ""),
    ]


def test_text_with_constant_expressions_that_llvm_has_dropped(ask):
    old = """\
        @g = global i32 0
        @table = constant { [2 x i8*] } zeroinitializer
        define i64 @f(i1 %c, i8*** %out) {
          store i8** getelementptr ({ [2 x i8*] }, { [2 x i8*] }* @table, i32 0, inrange i32 0, i32 1), i8*** %out
          br i1 %c, label %a, label %b
        a:
          br label %b
        b:
          %x = phi i64 [ 0, %0 ], [ mul (i64 zext (i32 ptrtoint (i32* @g to i32) to i64), i64 3), %a ]
          ret i64 %x
        }
        """  # noqa: E501
    query = 'llvm_instruction(_, _b, op), (op = "mul"; op = "zext"), block_number(_b, n)'
    found = ask(old, query, name="old.ll")
    assert [(row[0], row[-1]) for row in found] == [("mul", "3"), ("zext", "3")]


def test_ir_that_cannot_be_read_costs_only_its_file(cli, write):
    whole = bitcode(write("a.c", PICK)).read_bytes()
    write("in/cut.bc", whole[: len(whole) // 8 * 4])
    write("in/empty.ll", "")
    write("in/good.ll", SUM)
    ident = '!llvm.ident = !{!0}\n!0 = !{!"clang version 3.6.2"}\n'
    write("in/old.ll", "define i32 @f(i32* %p) {\n  %x = load i32* %p\n  ret i32 %x\n}\n" + ident)
    write("in/unsound.ll", SUM.replace("@ext(i32 %r)", "@ext(i32 %x)"))
    result = cli("extract", "in")
    assert (result.status, [row["file"] for row in result.rows]) == (1, ["in/good.ll"])
    said = {name: line for line in result.err.splitlines() for name in line.split(":")[:1]}
    assert "LLVM 14" in said["in/cut.bc"]
    assert "it is empty" in said["in/empty.ll"]
    assert "in/old.ll:2:" in said["in/old.ll"] and "clang version 3.6.2" in said["in/old.ll"]
    assert "does not dominate" in said["in/unsound.ll"]


def test_a_crash_of_llvm_costs_only_its_file(cli, write, monkeypatch):
    exchange = process._Process._exchange

    def crashing(self, request, content):
        if b"@crash" in content:
            os.kill(self._running.pid, signal.SIGSEGV)
            self._running.wait()
        return exchange(self, request, content)

    monkeypatch.setattr(process._Process, "_exchange", crashing)
    result = cli("extract", write("a.ll", SUM.replace("@sum", "@crash")), write("b.ll", SUM))
    assert (result.status, [row["function"] for row in result.rows]) == (1, ["sum"])
    assert "a.ll" in result.err and "Segmentation fault" in result.err


def test_the_authors_tools_take_ir(cli, write):
    module = write("sum.ll", SUM)
    explained = cli("explain", module, "ft19_direct_calls")
    assert explained.status == 0 and "@ext" in explained.out
    assert cli("graph", module, "-o", "g.dot").status == 0
    assert "sum" in Path("g.dot").read_text()


def test_passes_are_searched_on_ir(cli, write):
    words = "--space passes --objective ir-size --strategy random --budget 2 --json"
    result = cli("tune", bitcode(write("a.c", PICK)), *words.split())
    assert result.status == 0, result.err
    assert json.loads(result.out)["evaluations"] == 2 and "2/2" in result.err
