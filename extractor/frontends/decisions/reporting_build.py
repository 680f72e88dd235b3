"""Repeats the user's build, with the flags that make the compiler report on it."""

from collections.abc import Sequence
from pathlib import Path

from ...errors import Problem
from ...project.error_hints import first_error
from ...toolchain.processes import CompileError
from ...toolchain.rebuilding import rebuild
from ..front_end import UnitFacts, UnreadableError


def build_for_labels(facts: UnitFacts, flags: Sequence[str], folder: Path) -> None:
    job = facts.job
    try:
        facts.note_files(rebuild(job, flags, folder))
    except CompileError as error:
        said = first_error(job.unit, str(error), job.names)[0]
        message = f"has no labels, since it does not compile with all its flags: {said}"
        raise UnreadableError(Problem(facts.result.file, message)) from None
