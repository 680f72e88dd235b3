from collections.abc import Iterable

from ..errors import Problem


class Messages:
    """Keeps each message of a run once, however often it is given."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self.notes: list[str] = []
        """A note is advice, on which no value depends."""
        self._problems: dict[Problem, None] = {}

    @property
    def problems(self) -> list[Problem]:
        return list(self._problems)

    def record(self, problems: Iterable[Problem]) -> None:
        self._problems |= dict.fromkeys(problems)

    def warn(self, warnings: Iterable[str]) -> None:
        self.warnings += [each for each in dict.fromkeys(warnings) if each not in self.warnings]

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)
