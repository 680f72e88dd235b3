"""Leaves the user what the winning sequence makes of each file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from featlog.datalog import write_file
from featlog.extractor import check_output
from featlog.extractor.project import a_few
from featlog.transforms import include_hint

from ...objectives import Configuration
from ...output_paths import check_folder, free_name
from ...workload import Workload
from .staged_builder import StagedBuilder


@dataclass(frozen=True)
class Handover:
    workload: Workload
    builder: StagedBuilder
    targets: tuple[Path, ...]

    def write(self, sequence: Configuration, seconds: float, notes: list[str]) -> list[str]:
        names = list(map(str, self.targets))
        notes.append(f"wrote {a_few(names)}")
        for unit, target in zip(self.workload.units, self.targets, strict=True):
            text = self.builder.text(unit, sequence, seconds)
            write_file(target, text)
            if hint := include_hint(text.decode(errors="replace"), unit.source, target):
                notes.append(hint)
        notes += self.builder.advice(sequence)
        return names

    def trimmed(self, sequence: Configuration) -> Configuration:
        program = self.builder.identify(sequence)
        for place in reversed(range(len(sequence))):
            shorter = sequence[:place] + sequence[place + 1 :]
            if self.builder.identify(shorter) == program:
                sequence = shorter
        return sequence


def plan_handover(
    workload: Workload, builder: StagedBuilder, output: Path | None, paths: Sequence[str]
) -> Handover:
    """Checks `output`, which is a file for a program of one file, and otherwise a folder."""
    sources = [unit.source for unit in workload.units]
    root = Path(os.path.commonpath([source.parent for source in sources]))
    if len(sources) == 1:
        if output:
            check_output(output, [builder.suffix], sources)
        target = output or free_name(sources[0].stem, builder.suffix, paths)
        return Handover(workload, builder, (target,))
    output = output or free_name(root.name, "", paths)
    check_folder(output, "the program has several files")
    targets = tuple(output / path.relative_to(root).with_suffix(builder.suffix) for path in sources)
    for target in targets:
        if target.parent.is_dir():
            check_output(target, [builder.suffix], sources)
    return Handover(workload, builder, targets)
