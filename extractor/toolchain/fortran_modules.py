"""Gives a Fortran unit a folder of its own, with the modules that it uses.

gfortran writes modules into its working folder, and looks there first. So nothing is written into
the user's tree, and no stale module in that tree is read.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from ..project import Unit
from ..project.languages import FORTRAN
from .compiler import Compiler
from .invocation import QUIET, scratch_folder, unit_words
from .processes import CompileError

_Files = dict[str, bytes]


@contextmanager
def working_folder(
    compiler: Compiler, unit: Unit, flags_of: Callable[[Unit], Sequence[str]]
) -> Iterator[Path]:
    """Gives the folder that GCC is to run in. Outside Fortran, that is the unit's own folder."""
    if unit.language != FORTRAN:
        yield unit.directory
        return
    made, available = _made_in_run(compiler.lookup), _Files()
    for provider in unit.prerequisites.providers:
        if provider not in made:
            made[provider] = _modules_of(compiler, provider, flags_of(provider), available)
        available |= made[provider]
    with _folder_for(unit, available) as folder:
        yield folder


@lru_cache(maxsize=2)
def _made_in_run(run: bytes) -> dict[Unit, _Files]:
    return {}


@contextmanager
def _folder_for(unit: Unit, available: _Files) -> Iterator[Path]:
    with scratch_folder() as folder:
        for module in unit.prerequisites.modules:
            for name in available.keys() & {f"{module}.mod", f"{module}.smod"}:
                (folder / name).write_bytes(available[name])
        yield folder


def _modules_of(compiler: Compiler, unit: Unit, flags: Sequence[str], available: _Files) -> _Files:
    with _folder_for(unit, available) as folder:
        try:
            compiler.run([*flags, "-fsyntax-only", *QUIET, *unit_words(unit)], folder)
        except CompileError as error:
            # The `use` may be switched off. If it is not, GCC will name the missing module.
            if not error.is_refusal:
                raise
        files = ((file.name, file.read_bytes()) for file in folder.iterdir())
        return {name: content for name, content in files if content != available.get(name)}
