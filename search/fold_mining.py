"""Mines patterns on a fold's training programs alone, so that they can't leak from its tests."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from featlog.extractor import RuleSource
from featlog.learner import Floats
from featlog.patterns import MiningSettings, mine_rules

from .program_vectors import Extraction
from .workload import Workload


@dataclass(frozen=True)
class FoldMiner:
    extraction: Extraction
    workloads: Sequence[Workload]
    graph: str
    settings: MiningSettings
    rule_files: Sequence[RuleSource] = ()

    def __call__(self, training: Sequence[str]) -> dict[str, Floats]:
        names = set(training)
        code = self.extraction.extractor([each for each in self.workloads if each.name in names])
        with tempfile.TemporaryDirectory(prefix="featlog-") as folder:
            path = Path(folder, "mined.dl")
            path.write_text(mine_rules(code, self.graph, self.settings, self.rule_files))
            _, matrix = self.extraction.fresh(self.workloads, (), [path])
        return {each.name: row for each, row in zip(self.workloads, matrix, strict=True)}
