"""Measures a program on a cluster's worker, from copies of its files.

The worker uses its own system headers and libraries. Its trials count only if its default build
has the same objects and the same output as the one that was made here.
"""

import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from featlog.extractor import FeatlogError, Mirror, moved, moved_unit
from featlog.extractor.project import real_path
from featlog.extractor.toolchain import (
    CompileError,
    Compiler,
    Snapshot,
    files_needed,
    inputs_of,
    source_words,
)

from .lab import Lab
from .measuring.bench import Bench
from .measuring.unit_flags import own_flags, spelled_source
from .objectives import DEFAULT_BUILDS, Configuration
from .trials import Trial
from .workload import Workload


@dataclass(frozen=True)
class Shipment:
    workload: Workload
    mirror: Mirror
    reference: tuple[object, ...]
    objective: str
    space: str
    emulator: Sequence[str]
    timeout: float


def shipment_of(bench: Bench, lab: Lab, snapshot: Snapshot) -> Shipment | None:
    workload, mirror = bench.workload, Mirror()
    try:
        for unit in () if workload.build else (*workload.units, *workload.assembly):
            source = source_words(spelled_source(unit), unit.language_option)
            words = [*DEFAULT_BUILDS[lab.objective], *own_flags(unit), *source]
            inputs = inputs_of(lab.compiler, unit, files_needed(lab.compiler, unit, [words]))
            mirror.add_inputs(inputs, snapshot)
        for path in _other_paths(workload):
            mirror.add_tree(str(path))
    except (OSError, CompileError):
        return None
    setting = (lab.objective, lab.space.name, lab.emulator, lab.timeout)
    return Shipment(workload, mirror, _reference(bench, lab), *setting)


def measure_shipped(
    shipment: Shipment, configurations: Sequence[Configuration], compiler: Compiler
) -> list[Trial] | None:
    """Measures in a worker's process, or gives None if the default build differs there."""
    root = real_path(Path(tempfile.gettempdir(), "mirror"))
    try:
        shipment.mirror.write(root)
        setting = (shipment.objective, shipment.emulator, 1, shipment.timeout, shipment.space)
        with Lab(_as_at_home(compiler, root), *setting) as lab:
            bench = lab.space.bench(_moved(shipment.workload, root))
            if _reference(bench, lab) != shipment.reference:
                return None
            return [bench.measure(configuration) for configuration in configurations]
    except (OSError, FeatlogError):
        return None
    finally:
        shutil.rmtree(root, ignore_errors=True)


def _reference(bench: Bench, lab: Lab) -> tuple[object, ...]:
    return lab.space.version, bench.default_build, bench.default_outputs


def _other_paths(workload: Workload) -> Iterator[Path]:
    if workload.build:
        yield workload.build.folder
    else:
        linked = (workload.folder / word for word in workload.link)
        yield from filter(os.path.isfile, linked)
    if run := workload.run:
        words = [w for w in (*run.words, *(run.timed_words or ())) if w and not os.path.isabs(w)]
        named: list[str | Path] = [*words, *run.inputs, *([run.stdin] if run.stdin else [])]
        yield from filter(os.path.exists, (run.folder / name for name in named))


def _moved(workload: Workload, root: Path) -> Workload:
    def inside(path: Path) -> Path:
        return Path(moved(path, root))

    build, run = workload.build, workload.run
    inside(workload.folder).mkdir(parents=True, exist_ok=True)
    if run:
        inside(run.folder).mkdir(parents=True, exist_ok=True)
        stdin, inputs = run.stdin and inside(run.stdin), tuple(map(inside, run.inputs))
        run = replace(run, folder=inside(run.folder), inputs=inputs, stdin=stdin)
    return replace(
        workload,
        units=tuple(moved_unit(unit, root) for unit in workload.units),
        assembly=tuple(moved_unit(unit, root) for unit in workload.assembly),
        folder=inside(workload.folder),
        link=tuple(moved(word, root) for word in workload.link),
        build=build and replace(build, folder=inside(build.folder)),
        run=run,
    )


def _as_at_home(compiler: Compiler, root: Path) -> Compiler:
    """Wraps GCC so that `__FILE__` leaves out the root, however a build calls it."""
    script = root.with_name("gcc-at-home")
    command = shlex.join([compiler.path, f"-fmacro-prefix-map={root}="])
    script.write_bytes(os.fsencode(f'#!/bin/sh\nexec {command} "$@"\n'))
    script.chmod(0o700)
    return replace(compiler, path=str(script))
