"""Chooses the compiler of a run. IR needs none, so its absence counts only once source is found."""

from collections.abc import Collection
from functools import cached_property

from ..errors import FeatlogError
from ..frontends import languages_by_suffix
from ..options import PathLike
from ..project.languages import LLVM_IR
from ..toolchain.compiler import CLANG, GCC, Compiler, find_compiler, ir_reader


class CompilerChoice:
    def __init__(self, cc: PathLike) -> None:
        self._cc = cc

    @property
    def is_clang(self) -> bool:
        return isinstance(self._found, Compiler) and self._found.name == CLANG

    @property
    def readable(self) -> dict[str, str]:
        """The language of each suffix."""
        if isinstance(self._found, FeatlogError):  # Its lack is to be told, and nothing else.
            return languages_by_suffix(GCC) | languages_by_suffix(CLANG)
        return languages_by_suffix(self._found.name)

    def for_languages(self, languages: Collection[str]) -> Compiler:
        if LLVM_IR not in languages:
            if isinstance(self._found, FeatlogError):
                raise self._found
            return self._found
        if sources := sorted(set(languages) - {LLVM_IR}):
            raise FeatlogError(
                f"LLVM IR and {' and '.join(sources)} can't be read together, since their values "
                "come from different compilers; read them one after the other"
            )
        return ir_reader()

    @cached_property
    def _found(self) -> Compiler | FeatlogError:
        try:
            return find_compiler(self._cc, allow_clang=True)
        except FeatlogError as error:
            return error
