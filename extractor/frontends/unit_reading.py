"""Turns one translation unit into facts, with the front ends that the wanted facts need."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from ..errors import Problem
from ..facts.unit_result import UnitResult
from ..project import compile_problem
from ..project.path_names import printable, real_name
from ..toolchain.processes import CompileError
from ..toolchain.unit_inputs import inputs_of
from .flag_faults import blame_flags
from .front_end import REPORT_HINT, FrontEnd, Job, UnavailableError, UnitFacts, UnreadableError


def extract_unit(job: Job) -> UnitResult:
    """Reads a unit. Its result holds those of the later jobs that were compiled along with it."""
    result = _extract(first := UnitFacts(job))
    for keep, output in first.compiled_ahead.items():
        later = UnitFacts(replace(job, keep=keep, keeps_ahead=False))
        later.compiled_ahead[keep] = output
        result.ahead[keep] = _extract(later)
    return result


def _extract(facts: UnitFacts) -> UnitResult:
    job = facts.job
    survivors: Sequence[FrontEnd] = ()
    with collector_paused():
        try:
            return read_with(facts, job.front_ends)
        except CompileError as error:
            problem = _failure(job, error)
        except UnreadableError as error:
            problem, survivors = error.args[0], job.front_ends
        except UnavailableError as error:  # This machine is not the one that chose the front ends.
            problem = Problem(job.names.display(job.unit.source), *error.args)
        except (OSError, MemoryError) as error:
            problem = _shortage(job, error)
        except Exception as error:  # One file's surprise must not cost the others their rows.
            problem, survivors = _surprise(job, error), job.front_ends
        for survivor in (each for each in survivors if len(survivors) > 1 and each.finds_rows):
            with suppress(Exception):  # The first failure is the one to report.
                result = read_with(UnitFacts(job), [survivor])
                return replace(result, problems=[*result.problems, problem])
    return UnitResult(job.names.display(job.unit.source), problems=[problem])


def read_with(facts: UnitFacts, front_ends: Sequence[FrontEnd]) -> UnitResult:
    """Reads a unit with some front ends, and raises whatever they do."""
    job = facts.job
    for front_end in front_ends:
        front_end.read(facts)
        facts.readers.append(front_end.name)
    result, files = facts.result, facts.files_read
    result.front_ends = tuple(front_end.name for front_end in job.front_ends)
    result.unreadable |= {key for key, gaps in result.gaps.items() if gaps == set(facts.readers)}
    failed = set(result.front_ends).difference(facts.readers)
    for key, entity in result.functions.items():
        if failed:
            result.gaps[key] = result.gaps.get(key, set()) | failed
        if key not in result.unreadable:
            facts.out.add("function", entity)
    result.facts, result.shared = facts.out.pack(), facts.out.shared
    if files:
        run, folder = job.compiler.lookup, job.unit.directory
        result.included = sorted({_real_path(run, folder, file) for file in files})
        result.system_folders = sorted(map(str, job.authorship.system_folders))
    has_crashed = any("internal compiler error" in each for each in result.refused.values())
    is_whole = not (failed or result.problems or has_crashed)
    if job.traces_inputs and files is not None and is_whole:
        result.inputs = inputs_of(job.compiler, job.unit, files, facts.files_named)
    return result


@lru_cache(maxsize=20_000)
def _real_path(run: bytes, folder: Path, file: str) -> str:
    """Resolves a path once in a run, since most units include the same headers."""
    return real_name(folder / file)


def _failure(job: Job, error: CompileError) -> Problem:
    problem = compile_problem(job.unit, str(error), job.names, job.root)
    is_about_code = error.is_refusal or "internal compiler error" in str(error)
    with suppress(CompileError, OSError):
        if is_about_code and job.front_ends[0].added_flags(job) and job.preprocessor_runs():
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
    message = f"the compiler's output was not understood ({type(error).__name__}: {error})"
    return Problem(job.names.display(job.unit.source), message, REPORT_HINT)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pauses the garbage collector, since a unit's many small objects all live until its end."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
