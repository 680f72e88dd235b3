"""Turns one translation unit into facts, with the front ends that the wanted facts need."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from .errors import Problem
from .gimple.compiler import CompileError
from .gimple.flag_faults import blame_flags
from .gimple.unit import read_gimple
from .inputs import inputs_of
from .project import compile_problem
from .project.names import printable
from .units import (
    GIMPLE,
    REPORT_HINT,
    SOURCE,
    Job,
    UnitFacts,
    UnitResult,
)


def extract_unit(job: Job) -> UnitResult:
    front_ends, survivors = job.front_ends, []
    with _collector_paused():
        try:
            return _read(job, front_ends)
        except CompileError as error:
            problem = _failure(job, error)
        except (OSError, MemoryError) as error:
            problem = _shortage(job, error)
        except Exception as error:  # One file's surprise must not cost the others their rows.
            problem, survivors = _surprise(job, error), [GIMPLE, SOURCE]
        for survivor in survivors if len(front_ends) > 1 else ():
            try:
                return _with_gaps(_read(job, {survivor}), survivor, problem)
            except Exception:  # The first failure is the one to report.
                continue
    return UnitResult(job.names.display(job.unit.source), problems=[problem])


def _read(job: Job, front_ends: set[str]) -> UnitResult:
    facts = read_gimple(job) if GIMPLE in front_ends else UnitFacts(job)
    if SOURCE in front_ends:
        from .source.unit import read_source

        read_source(facts, follows_gimple=GIMPLE in front_ends)
    result, files = facts.result, facts.files_read
    result.unreadable |= {key for key, gaps in result.gaps.items() if gaps == front_ends}
    for key, entity in result.functions.items():
        if key not in result.unreadable:
            facts.out.add("function", entity)
    result.facts, result.shared = facts.out.pack(), facts.out.shared
    sources = [job.unit.directory / file for file in files or () if file.endswith(".c")]
    result.included = sorted({*map(os.path.realpath, sources)})
    is_whole = front_ends == job.front_ends and not (result.problems or result.refused)
    if job.traces_inputs and is_whole and files is not None:
        result.inputs = inputs_of(job.compiler, job.unit, files, facts.files_named)
    return result


def _with_gaps(result: UnitResult, survivor: str, problem: Problem) -> UnitResult:
    """The result of one front end, after the other has failed on the whole unit."""
    for key in result.functions:
        result.gaps.setdefault(key, set()).add(GIMPLE if survivor == SOURCE else SOURCE)
    result.problems.append(problem)
    return result


def _failure(job: Job, error: CompileError) -> Problem:
    problem = compile_problem(job.unit, str(error), job.names, job.root)
    if error.is_refusal or "internal compiler error" in str(error):
        with suppress(CompileError, OSError):
            return replace(problem, hint=blame_flags(job) or problem.hint)
    return problem


def _shortage(job: Job, error: OSError | MemoryError) -> Problem:
    name = job.names.display(job.unit.source)
    if isinstance(error, MemoryError):
        return Problem(name, "can't be read: out of memory", "try fewer jobs with -j")
    where = f"{printable(error.filename)}: " if error.filename else ""
    hint = "see that the temporary folder can hold files and pipes, or set TMPDIR"
    return Problem(name, f"can't be read: {where}{error.strerror}", hint)


def _surprise(job: Job, error: Exception) -> Problem:
    message = f"GCC's output was not understood ({type(error).__name__}: {error})"
    return Problem(job.names.display(job.unit.source), message, REPORT_HINT)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A unit's many small objects all live until its end, so looking for garbage is wasted time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
