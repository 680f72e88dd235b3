from collections.abc import Sequence
from dataclasses import dataclass

from featlog.datalog import did_you_mean

_CHOICES_SHOWN = 8


class FeatlogError(Exception):
    """A call can't be carried out. The message names the cause."""


class NothingReadError(Exception):
    """No unit compiled, so there is no result worth saving. The run's problems tell why."""


class FeatlogWarning(UserWarning):
    """Some input gave no rows or incomplete ones, or a rule file deserves a second look."""


@dataclass(frozen=True)
class Problem:
    """Describes an input that gave no rows, or incomplete ones. The run goes on without it."""

    path: str
    message: str
    hint: str = ""

    def __str__(self) -> str:
        hint = f"\n  hint: {self.hint}" if self.hint else ""
        return f"{self.path}: {self.message}{hint}"


class UnbuiltFunction(Problem):
    """Some functions that the user's build does not hold have no values. No file has failed."""


def suggest(name: str, choices: Sequence[str]) -> str:
    if close := did_you_mean(name, choices):
        return close
    more = f" and {len(choices) - _CHOICES_SHOWN} more" if len(choices) > _CHOICES_SHOWN else ""
    return f"choose from {', '.join(choices[:_CHOICES_SHOWN])}{more}"
