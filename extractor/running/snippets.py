"""Snippets as the code of a run. Each is a program of one unit."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ..errors import FeatlogError
from ..facts.columns import Layout
from ..facts.programs import CompiledUnit, ProgramIndex
from ..frontends import WITHOUT_COMPILER, front_ends_for
from ..options import Options
from ..project import PathNames, Project, Unit
from ..project.discovery import user_options
from ..project.hints import first_error
from ..project.languages import CXX, FORTRAN, LLVM_IR, C, chosen_languages, is_ir
from ..project.options import option_words
from ..snippets.library import Library
from ..snippets.model import Readers, Reading
from ..toolchain.build import Build
from ..toolchain.invocation import scratch_folder
from ..toolchain.llvm import Clang
from ..toolchain.processes import CompileError
from .cache import renamed
from .snippet_runner import SnippetRunner
from .sources import Sources

COMPILER_MEMORY_MB = 2000
FACTS_PER_GROUP = 1_000_000

_MOST_IN_GROUP = 2000
_FIRST_STRICT_GCC = 14
_SAMPLES = 25


class Snippets(Sources):
    """The rules see one group of snippets at a time, which `groups` moves on."""

    has_disjoint_programs = True

    def __init__(self, snippets: Sequence[object], options: Options) -> None:
        asked = chosen_languages(options.language, (C, CXX, FORTRAN, LLVM_IR))
        is_unsaid = not asked or {C, LLVM_IR} <= asked
        self._is_ir = _are_mostly_ir(snippets) if is_unsaid else LLVM_IR in asked
        super().__init__(Project((), (), (), PathNames(Path.cwd())), options)
        if options.scheduler:
            raise FeatlogError("snippets are read on this machine; leave out the scheduler")
        if isinstance(self.compiler, Clang):
            raise FeatlogError("snippets of source need GCC; clang reads only files and `Code`")
        self._sources = [language for language in (C, CXX) if language in (asked or {C, CXX})]
        if not (self._sources or self._is_ir):
            raise FeatlogError("a snippet is in C, C++ or LLVM IR, not in Fortran")
        self._flags = option_words(user_options(options.flags, Path.cwd()))
        self._snippets = snippets
        self._group: list[Reading] = []

    def _languages(self) -> Collection[str]:
        return [LLVM_IR if self._is_ir else C]

    def groups(self, layout: Layout) -> Iterator[list[Reading]]:
        """All readings, in order. A program's name is its place in the group."""
        with scratch_folder() as folder:
            runner = SnippetRunner(self._readers(layout, folder), self.options)
            self._group, size, total = [], 0, len(self._snippets)
            self._progress(0, total)
            for done, reading in enumerate(runner.map(self._snippets), 1):
                self._progress(done, total)
                if size >= FACTS_PER_GROUP or len(self._group) == _MOST_IN_GROUP:
                    yield self._group
                    self._group, size = [], 0
                self._group.append(reading)
                size += reading.result.facts.size if reading.result and reading.result.facts else 0
            self.warn(runner.notes)
        yield self._group

    def compile(
        self, layout: Layout, spare: Layout | None = None, delegated: object = None
    ) -> Iterator[CompiledUnit]:
        self.programs = [ProgramIndex(str(number)) for number in range(len(self._group))]
        for number, reading in enumerate(self._group):
            if result := reading.result:
                names = {name: f"{number}/{name}" for name in (*result.paths, result.file)}
                result = renamed(result, names)
                yield self._claim(number, number, result, list(result.functions))

    def _readers(self, layout: Layout, folder: Path) -> Readers:
        if self._is_ir:
            choice = front_ends_for(LLVM_IR, layout, self.compiler)
            self._note_shortfalls({LLVM_IR: choice}, layout)
            build = Build(Unit(folder, folder, (), language=LLVM_IR), self.compiler, self.stage)
            chosen = {LLVM_IR: choice.front_ends}
            return Readers({}, chosen, WITHOUT_COMPILER, layout, self.options.cache, build)
        return self._source_readers(layout, folder)

    def _source_readers(self, layout: Layout, folder: Path) -> Readers:
        compiler = replace(self.compiler, memory_mb=COMPILER_MEMORY_MB)
        choices = {each: front_ends_for(each, layout, self.compiler) for each in self._sources}
        if any(each.repeats_build for choice in choices.values() for each in choice.front_ends):
            raise FeatlogError("a snippet has no build of its own, and so no labels or profile")
        self._note_shortfalls(choices, layout)
        libraries: dict[str, Library] = {}
        front_ends = {language: choice.front_ends for language, choice in choices.items()}
        for language, (chosen, lack) in choices.items():
            if lack and not chosen:
                self.notes.append(
                    f"{language} gives only its syntax: {'; '.join(filter(None, lack.args))}"
                )
            own = ["-std=gnu17"] * (language == C)
            own += ["-fpermissive"] * (language == CXX or compiler.major >= _FIRST_STRICT_GCC)
            unit = Unit(folder, Path.cwd(), (*own, *self._flags), language=language)
            if not chosen:  # Only its syntax is read, so C's names will do.
                unit = replace(unit, flags=tuple(self._flags), language=C)
            (place := folder / str(len(libraries))).mkdir()
            try:
                library = Library.make(Build(unit, compiler, self.stage), place)
            except CompileError as error:
                said = first_error(unit, str(error), self.project.names)[1]
                raise FeatlogError(
                    f"GCC can't read {language}'s standard headers: {said}"
                ) from None
            build = replace(library.build, unit=replace(library.build.unit, language=language))
            libraries[language] = replace(library, build=build)
        return Readers(libraries, front_ends, WITHOUT_COMPILER, layout, self.options.cache)


def _are_mostly_ir(snippets: Sequence[object]) -> bool:
    texts = (each for each in snippets if isinstance(each, str | bytes) and each.strip())
    verdicts = list(map(is_ir, islice(texts, _SAMPLES)))
    return 2 * sum(verdicts) > len(verdicts)
