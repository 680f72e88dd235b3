"""The flags that a job's unit is compiled with."""

from ..project import stage_flags, target_flags
from ..units import GIMPLE, SOURCE, Job
from .compiler import Environment, environment
from .invocation import NO_FORTIFYING, SOURCE_FLAGS, source_words

# With these, GCC would move a region out of the function that the user wrote it in.
_OUTLINING = {"_OPENMP": "-fno-openmp", "_OPENACC": "-fno-openacc"}


def own_flags(job: Job) -> list[str]:
    """Those of the project that count at the stage."""
    return stage_flags(job.unit.flags, keep_optimisation=job.stage.uses_own_flags)


def compile_flags(job: Job) -> list[str]:
    """As they are when GCC makes its dumps, before the stage's own."""
    return [*own_flags(job), *(flag for group in added_flags(job) for flag in group)]


def added_flags(job: Job) -> list[list[str]]:
    """What makes a fixed stage the same for every project, in groups that go together."""
    if job.stage.uses_own_flags:
        return []
    macros = environment_of(job).macros
    implied = ["-D_REENTRANT"] * ("_REENTRANT" in macros)
    in_place = [
        [flag, f"-D{macro}={macros[macro]}", *implied]
        for macro, flag in _OUTLINING.items()
        if macro in macros
    ]
    return [[NO_FORTIFYING], *in_place]


def preprocessor_runs(job: Job) -> list[list[str]]:
    """The flags and the source, as each of the job's front ends has them preprocessed."""
    unit, runs = job.unit, []
    if GIMPLE in job.front_ends:
        runs.append([*compile_flags(job), *job.stage.flags])
    if SOURCE in job.front_ends:
        runs.append([*stage_flags(unit.flags, keep_optimisation=False), *SOURCE_FLAGS])
    return [[*flags, "-w", *source_words(unit.source)] for flags in runs]


def environment_of(job: Job) -> Environment:
    return environment(job.compiler, tuple(target_flags(own_flags(job))), job.unit.directory)
