"""Tells apart the programs of a build that makes several."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from featlog.extractor import FeatlogError, suggest
from featlog.extractor.project import Unit, a_few, parse_options
from featlog.extractor.toolchain import CompileError

from .measuring.build_size import binary_tool
from .measuring.program_builder import Build, Builder
from .workload import Workload

_CMAKE_TARGET = re.compile(r"CMakeFiles/([^/]+)\.dir/")
_NAMES_SHOWN = 20


@dataclass(frozen=True)
class _Object:
    unit: Unit
    defined: frozenset[str]
    needed: frozenset[str]

    @property
    def group(self) -> str | None:
        outputs = (each.value or "" for each in parse_options(self.unit.flags) if each.name == "-o")
        return next((found[1] for found in map(_CMAKE_TARGET.search, outputs) if found), None)


def link_order(builder: Builder, build: Build) -> list[Unit]:
    """Orders the files as their build does, since padding and -flto make the size depend on it."""
    objects = _objects(builder, build)
    if len(targets := _targets(objects)) > 1:
        raise FeatlogError(
            f"{builder.workload.name} makes {len(targets)} programs; pick one with --target: "
            f"{a_few(sorted(targets), _NAMES_SHOWN)}"
        )
    own = {each.group for each in targets.values()}  # Libraries follow the program's own files.
    return [x.unit for x in sorted(objects, key=lambda x: (x.group not in own, x.unit.entry))]


def narrowed(name: str, builder: Builder, build: Build) -> Workload:
    """A target has its own files, and those that define what they need, as from a library."""
    if (workload := builder.workload).build:
        raise FeatlogError("--target is not for a `build` command; name the target in the command")
    objects = _objects(builder, build)
    targets = _targets(objects)
    if name not in targets:
        hint = suggest(name, list(targets)) if targets else "no file defines `main`"
        raise FeatlogError(f"there is no target `{name}`; {hint}")
    main = targets[name]
    chosen = [main, *(x for x in objects if main.group and x.group == main.group and x is not main)]
    if not any("main" in each.needed for each in chosen):  # Nothing refers to start-up code.
        chosen += [each for each in objects if "main" in each.needed][:1]
    programs = {each.group for each in targets.values()} - {None}
    library = [x for x in objects if "main" not in x.defined and x.group not in programs]
    defined = set[str]().union(*(each.defined for each in chosen))
    for each in chosen:  # It grows.
        for other in library:
            if not other.defined.isdisjoint(each.needed - defined):
                chosen.append(other)
                defined |= other.defined
    is_kept = {each.unit for each in chosen}.__contains__
    units, assembly = (tuple(filter(is_kept, x)) for x in (workload.units, workload.assembly))
    return replace(workload, name=name, units=units, assembly=assembly)


def _objects(builder: Builder, build: Build) -> list[_Object]:
    def symbols(file: Path, option: str) -> frozenset[str]:
        try:
            listed = binary_tool(builder.lab.compiler, "nm").output(["-gP", option, str(file)])
        except CompileError:
            return frozenset()
        return frozenset(line.split()[0] for line in listed.splitlines())

    pairs = builder.objects(build).items()
    return [_Object(unit, symbols(x, "--defined-only"), symbols(x, "-u")) for unit, x in pairs]


def _targets(objects: Iterable[_Object]) -> dict[str, _Object]:
    mains = {(x.group, x.unit.source): x for x in objects if "main" in x.defined}.values()
    names = [each.group or each.unit.source.stem for each in mains]
    return {
        name if names.count(name) == 1 else f"{each.unit.source.parent.name}/{name}": each
        for name, each in zip(names, mains, strict=True)
    }
