"""Defines places in rule files, and the errors that point at them."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any


class DatalogError(Exception):
    """The Datalog engine failed. `str()` gives the whole message, ready to print."""


class RuleError(DatalogError):
    pass


class FollowingError(RuleError):
    """Something uses a declaration that has an error, which has been noted already."""


class EvaluationError(DatalogError):
    """Correct rules could not be evaluated: bad facts, failed arithmetic or a limit."""


class RuleWarning(UserWarning):
    pass


class Diagnostic(str):
    """Is a message that is ready to print, and has its parts too."""

    at: "Location"
    severity: str
    message: str
    hint: str | None

    def __reduce__(self) -> Any:
        return str, (str.__str__(self),)


class Findings:
    """Gathers the errors of a check that goes on after the first."""

    def __init__(self) -> None:
        self.errors: list[str] = []
        self.lost: set[str] = set()
        """Holds the names whose declarations have an error."""
        self.mentioned: set[str] = set()
        """Holds the words of the rules that had to be left out."""

    def add(self, error: RuleError) -> None:
        if not isinstance(error, FollowingError) and error.args[0] not in self.errors:
            self.errors.append(error.args[0])


@contextmanager
def noting(findings: Findings | None, *declared: str) -> Iterator[None]:
    """Notes an error and goes on, or raises it if there are no `findings`."""
    try:
        yield
    except RuleError as error:
        if findings is None:
            raise
        findings.add(error)
        findings.lost.update(declared)


class Source:
    def __init__(
        self,
        path: Path,
        text: str,
        in_library: bool = False,
        origins: Sequence[tuple[Path, int]] = (),
    ) -> None:
        """For preprocessed text, `origins` has the file and the line that each line came from."""
        self.path, self.text, self.in_library, self.origins = path, text, in_library, origins
        self.library: Path | None = None
        self.includes: list[Source] = []
        """Holds the user's files that this one includes."""
        self.package: Path | None = None
        """Holds the main file of the installed package that this file is a part of."""

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()[:16]


@dataclass(unsafe_hash=True, slots=True)  # A frozen one takes thrice as long to make.
class Location:
    source: Source
    offset: int

    @property
    def path(self) -> Path:
        return self._origin()[0] if self.source.origins else self.source.path

    @property
    def line(self) -> int:
        return self._origin()[1]

    def _origin(self) -> tuple[Path, int]:
        before = self.source.text.count("\n", 0, self.offset)
        return (
            self.source.origins[before] if self.source.origins else (self.source.path, before + 1)
        )

    @property
    def column(self) -> int:
        return self.offset - self.source.text.rfind("\n", 0, self.offset)

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"

    @property
    def short(self) -> str:
        """Gives the file and the line, and names a file of the library from its folder."""
        library = self.source.library
        return f"{self.path.resolve().relative_to(library) if library else self.path}:{self.line}"

    def describe(self, severity: str, message: str, hint: str | None = None) -> Diagnostic:
        start = self.offset - self.column + 1
        text = self.source.text[start:].partition("\n")[0]
        indent = "".join(c if c == "\t" else " " for c in text[: self.column - 1])
        lines = [f"{self}: {severity}: {message}", f"    {text}", f"    {indent}^"]
        found = Diagnostic("\n".join([*lines, f"hint: {hint}"] if hint else lines))
        found.at, found.severity, found.message, found.hint = self, severity, message, hint
        return found

    def error(self, message: str, hint: str | None = None) -> RuleError:
        return RuleError(self.describe("error", message, hint))

    def unsupported(self, construct: str, hint: str | None = None) -> RuleError:
        return self.error(f"{construct} are not supported", hint)


def did_you_mean(name: str, candidates: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    by_folded_case = {candidate.lower(): candidate for candidate in candidates}
    matches = get_close_matches(name.lower(), by_folded_case, n=1)
    return f"did you mean `{by_folded_case[matches[0]]}`?" if matches else None


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
