"""Generates programs, and measures how much of a painted stack each of their functions touches."""

import random
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple

FREESTANDING = ("-ffreestanding", "-fno-tree-loop-distribute-patterns", "-fno-pie")
FILES = 2
INPUTS = 64


class Target(NamedTuple):
    cc: str
    flags: tuple[str, ...]
    emulator: tuple[str, ...]
    runtime: str
    """Assembly for `_start`, for `call_on(x, function, top)` and for `put(bytes, n)`."""


X86_64 = """
_start: call measure; mov $60, %eax; xor %edi, %edi; syscall
call_on: push %rbx; mov %rsp, %rbx; mov %rdx, %rsp; call *%rsi; mov %rbx, %rsp; pop %rbx; ret
put: mov %rsi, %rdx; mov %rdi, %rsi; mov $1, %edi; mov $1, %eax; syscall; ret
"""
X86 = """
_start: call measure; mov $1, %eax; xor %ebx, %ebx; int $0x80
call_on: push %ebx; mov %esp, %ebx; mov 16(%ebx), %esp; mov 8(%ebx), %eax; mov %eax, (%esp)
    call *12(%ebx); mov %ebx, %esp; pop %ebx; ret
put: push %ebx; mov 8(%esp), %ecx; mov 12(%esp), %edx; mov $1, %ebx; mov $4, %eax; int $0x80
    pop %ebx; ret
"""
AARCH64 = """
_start: bl measure; mov x0, 0; mov x8, 93; svc 0
call_on: stp x19, x30, [sp, -16]!; mov x19, sp; mov sp, x2; blr x1; mov sp, x19
    ldp x19, x30, [sp], 16; ret
put: mov x2, x1; mov x1, x0; mov x0, 1; mov x8, 64; svc 0; ret
"""
THUMB = """
.syntax unified; .thumb
.thumb_func; _start: bl measure; movs r0, 0; movs r7, 1; svc 0
.thumb_func; call_on: push {r4, lr}; mov r4, sp; mov sp, r2; blx r1; mov sp, r4; pop {r4, pc}
.thumb_func; put: push {r7, lr}; movs r2, r1; movs r1, r0; movs r0, 1; movs r7, 4; svc 0
    pop {r7, pc}
"""
RISCV = """
_start: call measure; li a0, 0; li a7, 93; ecall
call_on: addi sp, sp, -16; sd s1, 0(sp); sd ra, 8(sp); mv s1, sp; mv sp, a2; jalr a1; mv sp, s1
    ld s1, 0(sp); ld ra, 8(sp); addi sp, sp, 16; ret
put: mv a2, a1; mv a1, a0; li a0, 1; li a7, 64; ecall; ret
"""
TARGETS = {
    "x86-64": Target("gcc", (), (), X86_64),
    "x86": Target("gcc", ("-m32",), ("qemu-i386",), X86),
    "aarch64": Target("aarch64-linux-gnu-gcc", (), ("qemu-aarch64",), AARCH64),
    "cortex-m0": Target("arm-none-eabi-gcc", ("-mcpu=cortex-m0", "-mthumb"), ("qemu-arm",), THUMB),
    "cortex-m4": Target("arm-none-eabi-gcc", ("-mcpu=cortex-m4", "-mthumb"), ("qemu-arm",), THUMB),
    "risc-v": Target("riscv64-linux-gnu-gcc", ("-mno-relax",), ("qemu-riscv64",), RISCV),
}

HEADER = """
#include <stdarg.h>
#include <stddef.h>
#define APART __attribute__((noinline))
struct wide { unsigned a[7]; };
extern volatile unsigned seen;
"""
LIBRARY = """
volatile unsigned seen;
void *memcpy(void *to, const void *from, size_t n) {
    while (n--) ((char *)to)[n] = ((const char *)from)[n];
    return to;
}
void *memset(void *to, int c, size_t n) {
    while (n--) ((char *)to)[n] = c;
    return to;
}
"""
HELPERS = """
static APART unsigned varied(unsigned n, ...) {{
    va_list rest; va_start(rest, n);
    unsigned sum = 0;
    while (n--) sum += va_arg(rest, unsigned);
    va_end(rest);
    return sum;
}}
static APART unsigned by_value(unsigned x, struct wide w) {{
    volatile unsigned *p = w.a;
    return p[x & 3] + p[6];
}}
static __attribute__((noipa)) unsigned many({parameters}) {{ return {total}; }}
static APART unsigned local(unsigned x) {{
    volatile unsigned a[{size}];
    for (unsigned i = 0; i < {size}; i++) a[i] = x;
    return a[0];
}}
static __attribute__((cold, noinline)) void rare(unsigned x) {{ seen = local(x) + x; }}
"""
DRIVER = """
typedef unsigned function(unsigned);
void call_on(unsigned, function *, void *), put(void *, unsigned long);
function {names};
static function *const all[] = {{ {names} }};
enum {{ WORDS = 8192 }};
static unsigned stack[WORDS + 1] __attribute__((aligned(64)));
void measure(void) {{
    for (unsigned k = 0; k < sizeof all / sizeof *all; k++) {{
        unsigned most = 0;
        for (unsigned shift = 0; shift <= 4; shift += 4) {{ /* A frame may be aligned anew. */
            unsigned top = WORDS - shift, low = 0;
            for (unsigned i = 0; i < WORDS; i++) stack[i] = 0xa5c3e187;
            for (unsigned x = 0; x < {inputs}; x++) call_on(x, all[k], stack + top);
            while (low < top && stack[low] == 0xa5c3e187) low++;
            if (4 * (top - low) > most) most = 4 * (top - low);
        }}
        put(&most, 4);
    }}
}}
"""


def _statement(chance, callee):
    size, bit = chance.choice([1, 3, 9, 25, 40, 300]), 1 << chance.randrange(6)
    filled = f"for (unsigned i = 0; i < {size}; i++) a[i] = x + i; x += a[0];"
    cases = " ".join(f"case {k}: seen = x * {k + 3}; x ^= seen + {k}; break;" for k in range(7))
    alone = [
        f"{{ volatile unsigned a[{size}]; {filled} }}",
        f"{{ volatile unsigned a[{size}] __attribute__((aligned(32))); {filled} }}",
        f"switch (x & 7) {{ {cases} }}",
    ]
    calling = [
        f"if (x & {bit}) x += {callee}(x + 1);",
        f"x ^= {callee}(x);",
        f"if (x & {bit}) return {callee}(x >> 1);",
        f"x += varied(5, x, 1u, 2u, 3u, {callee}(x));",
        f"x += many({', '.join(f'x + {k}' for k in range(11))});",
        "{ struct wide w = {{x, 1, 2}}; x += by_value(x, w); }",
        "x += local(x);",
        f"if (x & {bit}) rare(x);",
    ]
    return chance.choice(alone if chance.random() < 0.4 else calling)


def write_program(seed, folder, count=12):
    """Writes files whose static functions share names, and gives the names of the others."""
    chance, names = random.Random(seed), [f"f{k}" for k in range(count)]
    parameters = [f"p{k}" for k in range(11)]
    shape = {"parameters": ", ".join(f"unsigned {p}" for p in parameters)}
    shape["total"] = " ^ ".join(parameters)
    declared = HEADER + "".join(f"unsigned {name}(unsigned);\n" for name in names)
    texts = [declared + HELPERS.format(size=chance.randrange(2, 60), **shape) for _ in range(FILES)]
    for k, name in enumerate(names):
        callees = [*names[max(0, k - 4) : k], "local"]
        body = [_statement(chance, chance.choice(callees)) for _ in range(chance.randint(1, 3))]
        result = chance.choice(["x", "x", f"{chance.choice(callees)}(x)"])
        lines = "\n".join([f"unsigned {name}(unsigned x) {{", *body, f"return {result};", "}\n"])
        texts[chance.randrange(FILES)] += lines
    folder.mkdir(parents=True)
    for k, text in enumerate([*texts, HEADER + LIBRARY]):
        (folder / f"part{k}.c").write_text(text)
    return names


def flags_for(target, level):
    return [*target.flags, *FREESTANDING, level]


def touched_bytes(target, level, folder: Path, names):
    """Builds the program plainly, and gives the most stack that each function has written to."""
    driver, runtime, program = (folder.with_suffix(x) for x in (".c", ".s", ".elf"))
    driver.write_text(DRIVER.format(names=", ".join(names), inputs=INPUTS))
    runtime.write_text(".text; .global _start, call_on, put" + target.runtime)
    sources = [*sorted(folder.glob("*.c")), driver, runtime]
    words = [*flags_for(target, level), "-w", "-nostdlib", "-static", *sources]
    if "-mthumb" in target.flags:  # A `switch` may call a helper.
        words.append("-lgcc")
    subprocess.run([target.cc, *words, "-o", program], check=True, capture_output=True)
    printed = subprocess.run([*target.emulator, program], check=True, capture_output=True).stdout
    return dict(zip(names, struct.unpack(f"<{len(names)}I", printed), strict=True))
