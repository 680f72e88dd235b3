"""Compiles the functions that the user's build discards, leaving out those that GCC refuses.

Keeping them changes what GCC inlines, so no function that is in the build gets its values here.
"""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from ..facts.unit_result import Keep
from ..project.error_hints import first_error
from ..toolchain.processes import CompileError
from .front_end import UnitFacts

Output = TypeVar("Output")
Errors = dict[str, CompileError]


def compile_kept(
    keep: Keep,
    compile_with: Callable[[Sequence[str]], Output],
    culprits: Callable[[Sequence[str], CompileError], Errors],
) -> tuple[Output | None, Errors]:
    """Compiles the kept functions, and gives those that GCC refused with its complaints.

    `culprits` names those that made a compilation fail, if it can tell.
    """
    names, refused = keep.names, Errors()
    while not refused.keys() >= set(keep.wanted):
        try:
            return compile_with(names), refused
        except CompileError as error:
            if not (error.is_refusal or "internal compiler error" in str(error)):
                raise
            refused |= culprits(names, error) or _by_halving(names, compile_with, error)
            names = [name for name in names if name not in refused]
    return None, refused


def note_refused(facts: UnitFacts, refused: Mapping[str, CompileError]) -> None:
    job = facts.job
    for name in job.keep.wanted if job.keep else ():
        if name in refused:
            facts.result.refused[name] = first_error(job.unit, str(refused[name]), job.names)[0]


def _by_halving(
    names: Sequence[str], compile_with: Callable[[Sequence[str]], object], error: CompileError
) -> Errors:
    errors = {len(names): error}

    def fails(count: int) -> bool:
        try:
            compile_with(names[:count])
        except CompileError as failure:
            errors[count] = failure
        return count in errors

    count = bisect_left(range(len(names)), True, key=fails)
    return dict.fromkeys(names[count - 1 : count] if count else names, errors[count])
