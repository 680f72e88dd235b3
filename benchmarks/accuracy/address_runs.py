"""Run a C program with each load and store recorded, to see what its `for` loops really carry."""

import re
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

RECORDER = Path(__file__).with_name("address_recorder.c")
CLANG = "clang", "-w", "-mllvm", "-opaque-pointers"
PROTOTYPES = "int record_entry(int); void record_iteration(void); void record_exit(int *);"
LOOP = re.compile(r"^([^\S\n]*)for\s*\(([^;]*);([^;]+);", re.MULTILINE)
WRAPPED = (
    r"\1for (int recorded_ __attribute__((cleanup(record_exit))) = record_entry(__LINE__), "
    r"recorded_once = 1; recorded_once; recorded_once = 0) "
    r"for (\2; (\3) && (record_iteration(), 1);"
)
NAME = r"[%@][\w.]+"
ACCESS = rf"  (?:({NAME}) = load|store) .*?, ptr ({NAME}|getelementptr .*\)), align"


@dataclass
class Carried:
    """The variables through which an iteration read from an earlier one, or wrote over its work."""

    flows: set[str] = field(default_factory=set)
    overwrites: set[str] = field(default_factory=set)


def instrumented(module: str, numbers: dict[str, int]) -> str:
    """Add the recorder's calls to unoptimised IR. A local scalar's name gets a `%` in front."""
    lines, origins = [], {}
    for line in module.splitlines():
        lines.append(line)
        if found := re.match(rf"  ({NAME}) = alloca ([^,]*), align", line):
            name, kind = found.groups()
            mark = "" if kind.startswith(("[", "%")) else "%"
            number = numbers.setdefault(mark + re.sub(r"\.addr$", "", name[1:]), len(numbers) + 1)
            size = f"ptrtoint (ptr getelementptr ({kind}, ptr null, i32 1) to i64)"
            lines.append(f"  call void @record_variable(ptr {name}, i64 {size}, i32 {number})")
        elif found := re.match(rf"  ({NAME}) = getelementptr .*?ptr ({NAME})", line):
            origins[found[1]] = origins.get(found[2], found[2])
        elif found := re.match(ACCESS, line):
            result, address = found.groups()
            first = re.search(NAME, re.sub(r"%struct[\w.]+", "", address))[0]
            origin = origins[result] = origins.get(first, first)
            name = re.sub(r"^\w+\.|\.addr$", "", re.sub(r"\.addr$", "", origin[1:]))
            number = numbers.setdefault(name, len(numbers) + 1)
            writes = int(result is None)
            lines.append(f"  call void @record_access(ptr {address}, i32 {writes}, i32 {number})")
        elif line.startswith("define"):
            origins = {}
    lines += [
        "declare void @record_variable(ptr, i64, i32)",
        "declare void @record_access(ptr, i32, i32)",
    ]
    return "\n".join(lines)


def carried_by_line(folder: Path, main: str, flags: list[str]) -> dict[int, Carried]:
    """Build a folder in place and run it. Only the loops of `main` that repeat are listed."""
    source = folder / main
    source.write_text(PROTOTYPES + LOOP.sub(WRAPPED, source.read_text()))
    command = [*CLANG, *flags, "-S", "-emit-llvm", "-fno-discard-value-names", "-o", "-"]
    modules = [subprocess.check_output([*command, x], text=True) for x in folder.glob("*.c")]
    return carried_in(modules, folder)


def carried_in(
    modules: Sequence[str], folder: Path, arguments: Sequence[str] = (), cell_bytes: int = 4
) -> dict[int, Carried]:
    """Build and run modules that tell the recorder of their loops, each by a number."""
    numbers: dict[str, int] = {}
    files = [folder / f"addresses{k}.ll" for k in range(len(modules))]
    for file, module in zip(files, modules, strict=True):
        file.write_text(instrumented(module, numbers))
    recorder = folder / "recorder.o"
    subprocess.run(
        ["gcc", "-O2", f"-DCELL={cell_bytes}", "-c", RECORDER, "-o", recorder], check=True
    )
    subprocess.run([*CLANG, *files, recorder, "-lm", "-o", folder / "run"], check=True)
    subprocess.run(["./run", *arguments], cwd=folder, check=True, capture_output=True)
    names, loops = {number: name for name, number in numbers.items()}, defaultdict(Carried)
    for row in (folder / "carried.txt").read_text().splitlines():
        line, number, kinds = map(int, row.split())
        loop = loops[line]
        if kinds & 1:
            loop.flows.add(names[number])
        if kinds & 2:
            loop.overwrites.add(names[number])
    return dict(loops)
