"""What can go wrong: errors that stop a run, and problems that cost only part of it."""

from dataclasses import dataclass


class FeatlogError(Exception):
    """A call that can't be carried out. The message names the cause."""


class FeatlogWarning(UserWarning):
    """Some input gave no rows or incomplete ones, or a rule file deserves a second look."""


@dataclass(frozen=True)
class Problem:
    """An input that gave no rows, or incomplete ones. The run goes on without it."""

    path: str
    message: str
    hint: str = ""

    def __str__(self) -> str:
        hint = f"\n  hint: {self.hint}" if self.hint else ""
        return f"{self.path}: {self.message}{hint}"


class UnbuiltFunction(Problem):
    """Functions without values that the user's build does not hold. No file has failed."""
