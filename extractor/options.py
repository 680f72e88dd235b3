import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from featlog.datalog import Functors, Limits

from .errors import FeatlogError

PathLike = str | os.PathLike[str]
Progress = Callable[[int, int], None]
"""Progress is reported as the number of units done, and the number in all."""

DEFAULT_STAGE = "early"
FILE_SECONDS = 600.0
SNIPPET_SECONDS = 20.0


class NamedFacts(NamedTuple):
    """Holds a table or a path for the `.input` relation of this name, or else for the only one."""

    name: str | None
    source: Any


@dataclass(frozen=True)
class Options:
    """Says how code is to be read. `featlog.extract` describes the fields."""

    flags: Sequence[str] = ()
    cc: PathLike = "gcc"
    stage: str = DEFAULT_STAGE
    jobs: int | None = None
    engine: str = "auto"
    limits: Limits | None = None
    cache: bool = True
    file_time_limit: float = FILE_SECONDS
    scheduler: str | None = None
    progress: Progress | None = None
    language: str | Sequence[str] | None = None
    profile: Sequence[PathLike] = ()
    facts: Sequence[PathLike | NamedFacts] = ()
    functors: Functors | None = None
    snippet_time_limit: float = SNIPPET_SECONDS
    declarations: bool = False
    exclude: Sequence[str] = ()
    code_column: str | None = None
    rows: Sequence[int] = ()
    one_program: bool = False
    remembers: bool = False
    """Tells whether to keep the facts in memory, for later runs of this process."""

    def __post_init__(self) -> None:
        if not (seconds := self.file_time_limit) > 0:
            raise FeatlogError(f"the time limit for a file must be above 0, not {seconds}")
        if (self.declarations or self.rows) and self.code_column is None:
            asked = "declarations" if self.declarations else "rows"
            raise FeatlogError(f"only snippets have {asked}; name their column with --code-column")
        if self.one_program and self.code_column is not None:
            raise FeatlogError("each snippet is a program of its own; leave out --one-program")
        if self.jobs is not None and self.jobs < 1:
            raise FeatlogError(f"the number of jobs must be at least 1, not {self.jobs}")


def time_limits(seconds: float | None) -> dict[str, float]:
    """Applies a given limit to files and snippets alike. Without one, each has its own default."""
    return {} if seconds is None else {"file_time_limit": seconds, "snippet_time_limit": seconds}
