"""Chooses the compiler of a run. Its absence counts only once code that needs it is found."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ..errors import FeatlogError
from ..frontends import languages_by_suffix
from ..options import Options, PathLike
from ..project import Project, discover
from ..toolchain.compiler import Compiler
from ..toolchain.compiler_kinds import DRIVERS, WITHOUT_PROGRAM, find_driver

if TYPE_CHECKING:
    from ..project.relocation import Relocation


class CompilerChoice:
    def __init__(self, options: Options) -> None:
        self._options = options

    @property
    def readable(self) -> dict[str, str]:
        driver = self._driver
        drivers: Sequence[type[Compiler]] = (
            DRIVERS if isinstance(driver, FeatlogError) else [type(driver)]
        )
        return languages_by_suffix(*drivers, *WITHOUT_PROGRAM)

    def discover(
        self, paths: Sequence[PathLike], relocation: "Relocation | None" = None
    ) -> Project:
        options = self._options
        screen = Compiler.screen if isinstance(self._driver, FeatlogError) else self._driver.screen
        asked = options.flags, self.readable, options.language
        return discover(
            paths, *asked, screen=screen, exclude=options.exclude, relocation=relocation
        )

    def for_languages(self, languages: Collection[str]) -> Compiler:
        for kind in WITHOUT_PROGRAM:
            if set(languages) <= set(languages_by_suffix(kind).values()):
                return kind.find(self._options.cc)
        if isinstance(self._driver, FeatlogError):
            raise self._driver
        compiled = set(languages_by_suffix(*DRIVERS).values())
        if others := sorted(set(languages) - compiled):
            raise FeatlogError(
                f"{' and '.join([*others, *sorted(compiled.intersection(languages))])} can't be "
                "read "
                "together, since their values come from different compilers; read them one after "
                "the other"
            )
        return self._driver

    @cached_property
    def _driver(self) -> Compiler | FeatlogError:
        try:
            return find_driver(self._options.cc)
        except FeatlogError as error:
            return error
