"""Works out the flags that follow from a unit, a compiler and a stage."""

from dataclasses import dataclass

from ..project import Unit, target_flags
from ..project.languages import FORTRAN
from .compiler import Compiler, Stage
from .invocation import NO_BACK_END, NO_FORTIFYING
from .self_report import Environment

# With these, GCC would move a region out of the function that the user wrote it in.
_OUTLINING = {"_OPENMP": "-fno-openmp", "_OPENACC": "-fno-openacc"}


@dataclass(frozen=True)
class Build:
    unit: Unit
    compiler: Compiler
    stage: Stage

    def own_flags(self) -> list[str]:
        """Gives the project's flags that count at the stage."""
        return self._flags(self.stage.uses_own_flags)

    def all_flags(self) -> list[str]:
        """Gives the project's flags that decide how the user's own build optimises the unit."""
        return self._flags(True)

    def _flags(self, keep_optimisation: bool) -> list[str]:
        return self.compiler.stage_flags(self.unit.flags, keep_optimisation=keep_optimisation)

    def evening_flags(self) -> list[list[str]]:
        """Gives the groups of flags that make a fixed stage the same for every project."""
        if self.stage.uses_own_flags:
            return []
        macros = self.environment().macros
        if self.unit.language == FORTRAN:  # Its `!$` lines go too, so the macros can't stay.
            return [[flag, "-frecursive"] for macro, flag in _OUTLINING.items() if macro in macros]
        implied = ["-D_REENTRANT"] if "_REENTRANT" in macros else []
        in_place = [
            [flag, f"-D{macro}={macros[macro]}", *implied]
            for macro, flag in _OUTLINING.items()
            if macro in macros
        ]
        return [[NO_FORTIFYING], *in_place]

    def compile_flags(self) -> list[str]:
        """Gives all the flags that come before the stage's own."""
        return [*self.own_flags(), *(flag for group in self.evening_flags() for flag in group)]

    def flags_with_back_end(self) -> list[str]:
        """Gives all the flags for a compilation that something else stops early."""
        return [*self.compile_flags(), *(f for f in self.stage.flags if f not in NO_BACK_END)]

    def environment(self) -> Environment:
        flags = tuple(target_flags(self.own_flags()))
        return self.compiler.environment(flags, self.unit.directory, self.unit.language)
