"""Runs clang's unoptimised IR of a program, and records its writes, calls, values and flows."""

import re
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

RECORDER = Path(__file__).with_name("event_recorder.c")
CLANG = "clang-19"  # The sanitizer of clang 14 crashes on opaque pointers.
SOURCE = "random_below"
# A `select` is a branch for GCC, and what only decides a branch is no flow.
SANITIZER = "-fsanitize=dataflow", "-mllvm", "-dfsan-track-select-control-flow=0"
DECLARATIONS = """
declare void @record_function(ptr, ptr, i32)
declare void @record_result(ptr, ptr)
declare void @record_object(ptr, i64, i32)
declare void @record_call(ptr, i32)
declare void @record_write(ptr, ptr, i32)
declare void @record_value(i64, i64, i32)
declare i32 @record_source(i32)
declare ptr @llvm.frameaddress.p0(i32)
"""

Site = tuple[str, int]
"""A site is a function and a line."""


@dataclass
class Events:
    writes: set[tuple[Site, str]] = field(default_factory=set)
    calls: set[tuple[Site, str]] = field(default_factory=set)
    changers: set[str] = field(default_factory=set)
    flows: set[tuple[Site, str]] = field(default_factory=set)
    values: dict[tuple[Site, str], list[int]] = field(default_factory=dict)
    """Each value has its least and greatest with a sign, and then without."""


def lines_of(module: str) -> dict[str, int]:
    found = re.findall(r"^(!\d+) = (?:distinct )?!DILocation\(line: (\d+)", module, re.MULTILINE)
    return {node: int(line) for node, line in found}


def instrumented(module: str, number: Callable[[object], int]) -> str:
    places, names, output = lines_of(module), count(), []
    function, variables, locals_, returned = "", {}, set(), None

    def record_value(width: str, value: str, what: str) -> None:
        both = [value] * 2 if width == "i64" else [f"%recorded{next(names)}" for _ in range(2)]
        if width != "i64":
            output.append(f"{both[0]} = sext {width} {value} to i64")
            output.append(f"{both[1]} = zext {width} {value} to i64")
        key = number((site, what))
        output.append(f"call void @record_value(i64 {both[0]}, i64 {both[1]}, i32 {key})")

    declared = dict(re.findall(r'^(!\d+) = !DILocalVariable\(name: "(\w+)"', module, re.MULTILINE))
    for line in module.splitlines():
        node = re.search(r"!dbg (!\d+)", line)
        site = function, places.get(node[1], 0) if node else 0
        if function == SOURCE and (found := re.match(r"  ret i32 (%[\w.]+)", line)):
            output.append(f"%labelled = call i32 @record_source(i32 {found[1]})")
            line = "ret i32 %labelled"
        output.append(line)
        if found := re.match(r"define .*?@([\w.]+)\(", line):
            function, variables, locals_ = found[1], {}, set()
            returned = re.search(r"sret\((%[\w.]+)\)[^%]*(%[\w.]+)", line)
        elif line == "entry:":
            key = number(f"stack {function}")
            output.append("%frame.top = call ptr @llvm.frameaddress.p0(i32 0)")
            output.append(f"call void @record_function(ptr @{function}, ptr %frame.top, i32 {key})")
            if returned:
                output.append(
                    f"%result.end = getelementptr {returned[1]}, ptr {returned[2]}, i32 1"
                )
                output.append(f"call void @record_result(ptr {returned[2]}, ptr %result.end)")
        elif found := re.match(r"  (%[\w.]+) = alloca", line):
            locals_.add(found[1])
        elif found := re.match(r".*dbg.declare\(metadata ptr (%[\w.]+), metadata (!\d+)", line):
            variables[found[1]] = declared.get(found[2])
        elif found := re.match(r"  (%\w+) = load (i\d\d?), ptr (%[\w.]+),", line):
            if variables.get(found[3]):
                record_value(found[2], found[1], variables[found[3]])
        elif found := re.match(r"  store .*?, ptr ([%@][\w.]+|getelementptr .*\)), align", line):
            if found[1] not in locals_:
                key = number(site)
                output.append(f"call void @record_write(ptr {found[1]}, ptr %frame.top, i32 {key})")
        elif found := re.match(r"  (%\w+) = call .*@(m|c|re)alloc\((.*?)\)", line):
            bytes_, sizes = (
                f"%recorded{next(names)}",
                re.findall(r"i64 noundef (\S+?)(?:,|$)", found[3]),
            )
            key = number(f"heap {function} {site[1]}")
            output.append(f"{bytes_} = mul i64 {sizes[0]}, {[*sizes, 1][1]}")
            output.append(f"call void @record_object(ptr {found[1]}, i64 {bytes_}, i32 {key})")
        elif found := re.match(r"  (?:%\w+ = )?call [^@]*?([%@][\w.]+)\((.*)\)", line):
            output.pop()
            if found[1].startswith("%"):
                output.append(f"call void @record_call(ptr {found[1]}, i32 {number(site)})")
            elif not re.search(r"getelementptr|byval|sret|\.coerce|llvm\.", line):
                for position, argument in enumerate(found[2].split(", "), 1):
                    if integer := re.fullmatch(r"(i\d\d?) [a-z ]*(%[\w.]+)", argument):
                        record_value(integer[1], integer[2], f"{found[1][1:]} {position}")
            output.append(line)
    return "\n".join(output) + DECLARATIONS


def write_globals(folder: Path, number: Callable[[object], int]) -> None:
    listing = subprocess.check_output(["nm", "-S", "run"], cwd=folder, text=True)
    rows = re.findall(r"^(\w+) (\w+) [bBdD] (\S+)$", listing, re.MULTILINE)
    anchor = next(int(start, 16) for start, _, name in rows if name == "record_anchor")
    with open(folder / "globals.txt", "w") as file:
        for start, size, name in rows:
            plain = re.sub(r"\.\d+$", "", name).rpartition(".")[2]
            print(int(start, 16) - anchor, int(size, 16), number(f"global {plain}"), file=file)


def happened(modules: Sequence[str], folder: Path, arguments: Sequence[str]) -> Events:
    numbers: dict[object, int] = {}

    def number(what: object) -> int:
        return numbers.setdefault(what, len(numbers) + 1)

    files = [folder / f"events{k}.ll" for k in range(len(modules))]
    for file, module in zip(files, modules, strict=True):
        file.write_text(instrumented(module, number))
    recorder = folder / "recorder.o"
    subprocess.run([CLANG, "-O1", *SANITIZER, "-c", RECORDER, "-o", recorder], check=True)
    resources = subprocess.check_output([CLANG, "-print-resource-dir"], text=True).strip()
    library = "-mllvm", f"-dfsan-abilist={resources}/share/dfsan_abilist.txt"
    command = [CLANG, "-w", *SANITIZER, *library, *files, recorder, "-lm", "-o", folder / "run"]
    subprocess.run(command, check=True)
    write_globals(folder, number)
    subprocess.run(["./run", *arguments], cwd=folder, check=True, capture_output=True)
    meanings, events = [None, *numbers], Events()
    for kind, first, *rest in map(str.split, (folder / "events.txt").read_text().splitlines()):
        what, second = meanings[int(first)], int(rest[0])
        if kind == "write":
            events.writes.add((what, meanings[second]))
        elif kind == "call":
            events.calls.add((what, meanings[second].removeprefix("stack ")))
        elif kind == "changes":
            events.changers.add(what.removeprefix("stack "))
        else:
            events.values[what] = [*map(int, rest[1:])]
            if second:
                events.flows.add(what)
    return events
