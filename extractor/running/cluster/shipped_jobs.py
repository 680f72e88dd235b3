"""Sends a job with every file that it may read, system headers too, and runs it among their copies.

Preprocessed text would be simpler to send, but it loses the columns of the source.
A job that can't be shown to give the same result there gives None, and is then run here.
"""

import os
import pickle
import shutil
import tempfile
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NewType

from featlog.datalog import DatalogError

from ...facts.fact_columns import Column, Facts, SymbolColumn
from ...facts.result_packing import pack
from ...facts.unit_result import UnitResult
from ...frontends.front_end import Job
from ...frontends.unit_reading import extract_unit
from ...project import PathNames
from ...project.compiler_options import parse_options
from ...project.languages import FORTRAN
from ...project.path_names import real_name, real_path
from ...toolchain.compiler import Compiler
from ...toolchain.file_snapshot import Snapshot
from ...toolchain.processes import CompileError
from ...toolchain.unit_inputs import Inputs, cpath, files_needed, inputs_of
from ..unit_rules import UnitRules
from .file_mirror import Mirror, moved, moved_unit

_LOADS_CODE = ("-B", "-specs", "-wrapper", "-fplugin")
# GCC includes this unasked, but not under -nostdinc.
_PREDEFINITIONS, _PREDEFINED = "stdc-predef.h", "_STDC_PREDEF_H"
_FILES_REMEMBERED = 4096


@dataclass(frozen=True)
class Survey:
    inputs: Inputs
    system_path: tuple[str, ...]
    macros: Mapping[str, str]
    extra_path: tuple[str, ...]


@dataclass(frozen=True)
class Parcel:
    job: Job
    survey: Survey
    mirror: Mirror


Gathered = NewType("Gathered", bytes)
"""This is a parcel that is pickled already, so that Dask has only to pass it on."""


class Packer:
    """Makes the parcels of one run."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._mirror_of = lru_cache(maxsize=_FILES_REMEMBERED)(Mirror.of_file)

    def parcel(self, job: Job, list_files: Callable[[Job], list[str]]) -> Parcel | None:
        """Finds the headers in the text, or by `list_files` where a macro makes their names."""
        options = parse_options(job.unit.flags)
        if job.profiles or any(option.name in _LOADS_CODE for option in options):
            return None
        try:
            surveyed, mirror = self._survey(job, list_files), Mirror()
            flags = "\n".join(job.unit.flags)
            if job.preprocessor_runs() and self._snapshot.may_probe(surveyed.inputs, flags):
                return None
            mirror.add_inputs(surveyed.inputs, self._snapshot, self._mirror_of)
        except (CompileError, OSError):
            return None
        return Parcel(job, surveyed, mirror)

    def gathered(self, job: Job, list_files: Callable[[Job], list[str]]) -> Gathered | None:
        parcel = self.parcel(job, list_files)
        return Gathered(pickle.dumps(parcel)) if parcel else None

    def _survey(self, job: Job, list_files: Callable[[Job], list[str]]) -> Survey:
        unit, snapshot = job.unit, self._snapshot
        inputs = inputs_of(job.compiler, unit, ())
        if not job.compiler.path:
            return Survey(inputs, (), {}, ())
        found = job.environment()
        unasked = [_PREDEFINITIONS] if _PREDEFINED in found.macros else []
        forced = (*inputs.forced, *unasked)
        near = (
            None if unit.language == FORTRAN else snapshot.reachable(replace(inputs, forced=forced))
        )
        if near and snapshot.are_plain(near, "\n".join(unit.flags)):
            inputs = replace(inputs, files=near.files)
        else:
            inputs = inputs_of(job.compiler, unit, list_files(job))
        return Survey(inputs, found.search_path, found.macros, tuple(cpath()))


def files_listed(job: Job) -> list[str]:
    return files_needed(job.compiler, job.unit, job.preprocessor_runs())


def unwrap(parcel: Parcel, compiler: Compiler) -> UnitResult | None:
    """Runs a parcel's job. The process must have a temporary folder of its own."""
    # One root for all its jobs, since what GCC says of its target is remembered by the flags.
    root = real_path(Path(tempfile.gettempdir(), "mirror"))
    try:
        parcel.mirror.write(root)
        job = _moved(parcel, compiler, root)
        if parcel.survey.macros and job.environment().macros != parcel.survey.macros:
            return None
        result = extract_unit(job)
        if result.problems or result.inputs is None:
            return None
        read = set(map(real_name, result.inputs.files))
    except (OSError, CompileError):
        return None
    finally:
        shutil.rmtree(root, ignore_errors=True)
    if not read <= {f"{root}{path}" for path in parcel.mirror.files}:
        return None

    def outside(paths: Iterable[str]) -> tuple[str, ...]:
        return tuple(path.removeprefix(str(root)) for path in paths)

    return replace(
        result,
        facts=result.facts and _without_root(result.facts, root),
        paths={name: path.removeprefix(str(root)) for name, path in result.paths.items()},
        included=list(outside(result.included)),
        system_folders=sorted(outside(result.system_folders)),
        inputs=replace(
            parcel.survey.inputs,
            files=outside(result.inputs.files),
            named=outside(result.inputs.named),
        ),
    )


def unwrap_and_derive(
    sent: Gathered, rules: UnitRules | None, still_wanted: Container[str], compiler: Compiler
) -> UnitResult | None:
    """Runs a job and its rules, and sends back only the facts that are `still_wanted`."""
    parcel: Parcel = pickle.loads(sent)
    result = unwrap(parcel, compiler)
    if result is None or result.facts is None:
        return result
    packed = pack(result) if parcel.job.traces_inputs else None
    try:
        derived = rules.derive(result.facts) if rules else None
    except DatalogError:  # The sender finds the same, and tells it in its turn.
        derived = None
    facts = result.facts.only(still_wanted if derived else parcel.job.layout)
    shared = result.shared if facts.columns else {}
    return replace(result, facts=facts, shared=shared, derived=derived, packed=packed)


def _without_root(facts: Facts, root: Path) -> Facts:
    """Removes the mirror's root, which Fortran's run-time messages hold whatever the flags say."""

    def column(old: Column) -> Column:
        if not isinstance(old, SymbolColumn):
            return old
        return replace(old, symbols=[text.replace(str(root), "") for text in old.symbols])

    return replace(facts, columns={k: list(map(column, row)) for k, row in facts.columns.items()})


def _moved(parcel: Parcel, compiler: Compiler, root: Path) -> Job:
    job, surveyed = parcel.job, parcel.survey
    leading = ["-nostdinc", f"-fmacro-prefix-map={root}="]
    leading += [
        word for folder in surveyed.system_path for word in ("-isystem", moved(folder, root))
    ]
    if _PREDEFINED in surveyed.macros:
        leading += ["-include", _PREDEFINITIONS]
    if job.unit.language == FORTRAN:  # It would lose its intrinsic modules, which GCC brings.
        leading = []
    flags = (*job.unit.flags, *(f"-I{folder}" for folder in surveyed.extra_path))
    # `#line` can name a path outside the mirror, so the old spellings still apply.
    spellings = (*job.names.spellings, (job.names.current_folder, Path()))
    inside = [(Path(moved(place, root)), spelling) for place, spelling in spellings]
    return replace(
        job,
        unit=moved_unit(replace(job.unit, flags=flags), root),
        root=Path(moved(job.root, root)),
        names=PathNames(job.names.current_folder, (*inside, (root, Path(os.sep)), *spellings)),
        compiler=replace(compiler, leading_flags=tuple(leading)),
        traces_inputs=True,
    )
