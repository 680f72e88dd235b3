"""Puts together the equipment of one command and the space that it searches."""

from collections.abc import Sequence
from importlib import import_module

from featlog.extractor.toolchain import Compiler

from .measuring.equipment import Equipment
from .objectives import DEFAULT_TIMEOUT, check_objective
from .spaces.search_space import Space

# Only the chosen space is imported, since each loads libraries of its own.
_SPACES = {
    "flags": (".spaces.flags.flag_space", "FlagSpace"),
    "functions": (".spaces.functions.function_space", "FunctionSpace"),
    "source": (".spaces.source_space", "SourceSpace"),
    "passes": (".spaces.pass_space", "PassSpace"),
}


class Lab(Equipment):
    def __init__(
        self,
        compiler: Compiler,
        objective: str,
        emulator: Sequence[str] = (),
        jobs: int | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        space: str = "flags",
    ) -> None:
        super().__init__(compiler, check_objective(objective, space), emulator, jobs, timeout)
        module, name = _SPACES[space]
        self.space: Space = getattr(import_module(module, __package__), name)(self)
