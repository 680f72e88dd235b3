"""Reads the copy of one commit, and keeps the work tree's files out of its values."""

import filecmp
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import Problem
from ..extractor import Extractor
from ..facts.unit_result import UnitResult
from ..features.feature_catalog import Catalog
from ..features.levels import Level
from ..features.result_memory import ResultMemory
from ..features.table import FeatureTable
from ..features.table_assembly import make_table
from ..options import Options
from ..project import Project, a_few
from ..project.relocation import Relocation
from ..running.compiler_choice import CompilerChoice
from ..running.runner import Runner
from ..running.tasks import Task


class CommitExtractor(Extractor):
    def __init__(
        self,
        project: Project,
        options: Options,
        choice: CompilerChoice,
        relocation: Relocation,
        memory: ResultMemory,
    ) -> None:
        super().__init__(project, options, choice)
        self._relocation, self._memory = relocation, memory

    def table(self, catalog: Catalog, level: Level, keys: Sequence[str] = ()) -> FeatureTable:
        self._memory.start_run()
        return make_table(self, catalog, level, keys, self._memory)

    def _run(self, runner: Runner, tasks: Sequence[Task]) -> Iterator[UnitResult]:
        return map(self._checked, super()._run(runner, tasks))

    def _checked(self, result: UnitResult) -> UnitResult:
        """An absolute `#include`, or a variable such as CPATH, can lead back to the work tree."""
        start = f"{self._relocation.original}/"
        inside = (Path(each) for each in result.included if each.startswith(start))
        if strays := [self.project.names.display(x) for x in inside if self._is_other_version(x)]:
            message = f"includes {a_few(strays)} as the work tree has it, not as the commit does"
            hint = "include it by a relative name, from a folder that -I names"
            return UnitResult(result.file, problems=[Problem(result.file, message, hint)])
        return result

    def _is_other_version(self, path: Path) -> bool:
        own = self._relocation.moved(path)
        return own != path and not (own.is_file() and filecmp.cmp(own, path, shallow=False))
