"""Counts what each function of a C program runs, callees included, by instrumenting clang's IR."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

RUNTIME = r"""
#include <stdio.h>
#include <stdlib.h>
static long now, calls[9999], sums[9999];
__attribute__((destructor)) static void report(void) {
    FILE *out = fopen("counts.txt", "w");
    for (int f = 0; f < 9999; f++)
        if (calls[f]) fprintf(out, "%d %ld %ld\n", f, calls[f], sums[f]);
    fclose(out);
}
long counted_now(void) { return now; }
void counted_add(long n) { if ((now += n) > LIMIT) exit(0); }
void counted_return(long f, long start) { calls[f]++; sums[f] += now - start; }
"""
DECLARATIONS = """
declare i64 @counted_now()
declare void @counted_add(i64)
declare void @counted_return(i64, i64)
"""
FLOPS = re.compile(r"= (fadd|fsub|fmul|fdiv) ")
INSTRUCTIONS = re.compile(r"^  (?!.*= (phi|alloca) )\S")
_TERMINATOR = re.compile(r"  (br|switch|indirectbr|ret|unreachable)\b")
_DEFINITION = re.compile(r"define [^@]*@([\w.]+)\(")


def instrumented(ir: str, counted: re.Pattern[str]) -> tuple[str, list[str]]:
    """Gives the IR with counters, and the names of its functions in the order of their numbers."""
    lines, names, pending = [], [], 0
    for line in ir.splitlines():
        pending += bool(counted.search(line))
        if terminator := _TERMINATOR.match(line):
            lines.append(f"  call void @counted_add(i64 {pending})")
            pending = 0
            if terminator[1] == "ret":
                lines.append(f"  call void @counted_return(i64 {len(names) - 1}, i64 %counted)")
        lines.append(line)
        if definition := _DEFINITION.match(line):
            names.append(definition[1])
            lines.append("  %counted = call i64 @counted_now()")
            pending = 0
    return "\n".join([*lines, DECLARATIONS]), names


def mean_counts(
    source: Path, flags: Sequence[str], counted: re.Pattern[str], limit: int, folder: Path
) -> dict[str, float]:
    """Gives the mean count of each function's finished calls. The run ends at `limit` in all."""

    def output(*command: str | Path, given: str = "") -> str:
        return subprocess.run(
            command, input=given, cwd=folder, check=True, capture_output=True, text=True
        ).stdout

    unoptimised = "-O0", "-Xclang", "-disable-O0-optnone", "-ffp-contract=off"
    ir = output("clang", *flags, *unoptimised, "-S", "-emit-llvm", source, "-o", "-")
    ir, names = instrumented(output("opt", "-passes=mem2reg", "-S", given=ir), counted)
    (folder / "program.ll").write_text(ir)
    (folder / "runtime.c").write_text(RUNTIME)
    output("clang", "-w", f"-DLIMIT={limit}", "program.ll", "runtime.c", "-lm", "-o", "program")
    quiet = subprocess.DEVNULL
    subprocess.run(["./program"], cwd=folder, stdin=quiet, stdout=quiet, stderr=quiet, timeout=300)
    rows = (map(int, line.split()) for line in (folder / "counts.txt").read_text().splitlines())
    return {names[f]: total / calls for f, calls, total in rows}
