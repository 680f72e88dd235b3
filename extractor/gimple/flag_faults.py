"""Finds out whether a unit failed because of a flag that featlog added or left out."""

import shlex
from bisect import bisect_left
from collections.abc import Sequence

from ..project.flags import build_flags
from ..project.options import option_words, parse_options
from ..units import GIMPLE, SOURCE, Job
from .compiler import CompileError
from .dumps import DEBUG_FLAGS
from .invocation import NO_PRECOMPILED_HEADER, QUIET, SOURCE_FLAGS, scratch_folder, source_words
from .job_flags import added_flags, own_flags


def blame_flags(job: Job) -> str | None:
    """A hint, if GCC compiles the unit with the user's flags as they are.

    Featlog's changes are then made one after another, and the first that fails is named.
    """
    own = parse_options(build_flags(job.unit.flags))
    kept = parse_options(own_flags(job))
    dropped = [option for option in dict.fromkeys(own) if option not in kept]
    added = _additions(job)

    def fails_after(count: int) -> bool:
        gone = dropped[: max(0, count - len(added))]
        flags = option_words(option for option in own if option not in gone)
        return not _compiles(job, [*flags, *(flag for group in added[:count] for flag in group)])

    if fails_after(0):
        return None
    changes = [f"adds `{shlex.join(group)}`" for group in added]
    changes += [f"leaves out `{shlex.join(option.words())}`" for option in dropped]
    place = bisect_left(range(1, len(changes) + 1), True, key=fails_after)
    cause = changes[place] if place < len(changes) else "adds its flags for reading the code"
    hint = f"GCC compiles the file with your flags; it fails because featlog {cause}"
    if job.stage.uses_own_flags or GIMPLE not in job.front_ends:
        return hint
    return f"{hint} at stage `{job.stage.name}`. `--stage optimized` keeps your optimisation flags"


def _additions(job: Job) -> list[Sequence[str]]:
    groups: list[Sequence[str]] = []
    if GIMPLE in job.front_ends:
        groups += [*added_flags(job), *([flag] for flag in (*job.stage.flags, *DEBUG_FLAGS))]
        groups.append(NO_PRECOMPILED_HEADER)
    if SOURCE in job.front_ends:
        groups += [[flag] for flag in SOURCE_FLAGS]
    return groups


def _compiles(job: Job, flags: Sequence[str]) -> bool:
    with scratch_folder() as folder:  # Some flags make files beside the output.
        words = [*flags, *QUIET, "-S", "-o", str(folder / "unit.s"), *source_words(job.unit.source)]
        try:
            job.compiler.run(words, job.unit.directory)
        except CompileError:
            return False
    return True
