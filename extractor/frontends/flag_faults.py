"""Finds out whether a unit failed because of a flag that featlog added or left out."""

import shlex
from bisect import bisect_left
from collections.abc import Sequence

from ..project.compiler_options import option_words, parse_options
from ..project.flag_kinds import build_flags
from ..toolchain.invocation import QUIET, scratch_folder, unit_words
from ..toolchain.processes import CompileError
from .front_end import Job


def blame_flags(job: Job) -> str | None:
    """Gives a hint, if GCC compiles the unit with the user's flags as they are.

    Featlog's changes are then made one after another, and the first that fails is named.
    """
    own = parse_options(build_flags(job.unit.flags))
    kept = parse_options(job.own_flags())
    dropped = [option for option in dict.fromkeys(own) if option not in kept]
    added = [group for front_end in job.front_ends for group in front_end.added_flags(job)]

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
    if job.stage.uses_own_flags or [job.stage.flags[-1]] not in added:  # The stage plays no part.
        return hint
    return f"{hint} at stage `{job.stage.name}`. `--stage optimized` keeps your optimisation flags"


def _compiles(job: Job, flags: Sequence[str]) -> bool:
    with scratch_folder() as folder:  # Some flags make files beside the output.
        words = [*flags, *QUIET, "-S", "-o", str(folder / "unit.s"), *unit_words(job.unit)]
        try:
            job.compiler.run(words, job.unit.directory)
        except CompileError:
            return False
    return True
