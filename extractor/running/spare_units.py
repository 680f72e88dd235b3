"""Decides which spare units a run needs: those whose file nothing else has read."""

from collections.abc import Sequence

from ..errors import Problem
from ..facts.unit_result import UnitResult
from ..project import Program, Unit
from ..project.languages import ONLY_WHEN_NAMED, language_of_file
from ..project.path_names import real_name


class Spares:
    def __init__(self, programs: Sequence[Program]) -> None:
        self._waiting = [(n, unit) for n, program in enumerate(programs) for unit in program.spares]
        self._read: list[set[str]] = [set() for _ in programs]
        self._failed_headers: dict[tuple[int, str], list[Problem]] = {}

    def add(self, program: int, unit: Unit, result: UnitResult) -> list[Problem]:
        """Gives the problems to tell now. A header that fails may yet be read in another way."""
        real = real_name(unit.source)
        if result.facts is not None:
            self._read[program].update([real], result.included)
        elif language_of_file(unit.source) in ONLY_WHEN_NAMED:
            self._failed_headers.setdefault((program, real), result.problems)
            return []
        return result.problems

    def next_round(self) -> list[tuple[int, Unit]]:
        """Gives one unit for each file that is still unread, with the number of its program."""
        chosen: dict[tuple[int, str], tuple[int, Unit]] = {}
        waiting, self._waiting = self._waiting, []
        for program, unit in waiting:
            if (program, real := real_name(unit.source)) in chosen:
                self._waiting.append((program, unit))
            elif real not in self._read[program]:
                chosen[program, real] = program, unit
        return list(chosen.values())

    def problems(self) -> list[Problem]:
        return [
            problem
            for (program, real), problems in self._failed_headers.items()
            if real not in self._read[program]
            for problem in problems
        ]
