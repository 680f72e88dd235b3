"""Leaves the user what the winning sequence makes of each file."""

import itertools
import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from featlog.datalog.export import write_file
from featlog.extractor.errors import FeatlogError
from featlog.extractor.output import check_output
from featlog.extractor.project.languages import LLVM_IR
from featlog.extractor.project.names import a_few

from ..measuring.staged import LLC_FLAGS, PassBuilder, StagedBuilder
from ..objectives import Configuration
from ..transforms.output import include_hint
from ..workload import Workload


@dataclass(frozen=True)
class Handover:
    workload: Workload
    builder: StagedBuilder
    targets: tuple[Path, ...]
    """One for each unit."""

    def write(self, sequence: Configuration, seconds: float, notes: list[str]) -> list[str]:
        """Gives the files' names."""
        names = list(map(str, self.targets))
        notes.append(f"wrote {a_few(names)}")
        for unit, target in zip(self.workload.units, self.targets, strict=True):
            text = self.builder.text(unit, sequence, seconds)
            write_file(target, text)
            if hint := include_hint(text.decode(errors="replace"), unit.source, target):
                notes.append(hint)
        if isinstance(self.builder, PassBuilder):
            clang_flags, opt_flags = map(shlex.join, self.builder.steps(sequence))
            start = f"the IR of `clang {clang_flags}`"
            if self.workload.languages == [LLVM_IR]:
                start = f"your IR, as `clang {clang_flags}` would leave it,"
            notes.append(
                f"this is {start} after `opt {opt_flags}`; "
                f"compile it with `llc {' '.join(LLC_FLAGS)}`"
            )
            if self.workload.run is None:
                notes.append("the program was not run, and passes can miscompile; give --run")
        return names

    def trimmed(self, sequence: Configuration) -> Configuration:
        """Without the steps that are known to change nothing."""
        program = self.builder.identify(sequence)
        for place in reversed(range(len(sequence))):
            shorter = sequence[:place] + sequence[place + 1 :]
            if self.builder.identify(shorter) == program:
                sequence = shorter
        return sequence


def plan_handover(
    workload: Workload, builder: StagedBuilder, output: Path | None, paths: Sequence[str]
) -> Handover:
    """`output` is a file for a program of one file, and else a folder. It is checked here."""
    sources = [unit.source for unit in workload.units]
    root = Path(os.path.commonpath([source.parent for source in sources]))
    if len(sources) == 1:
        if output:
            check_output(output, [builder.suffix], sources)
        target = output or _free_name(sources[0].stem, builder.suffix, paths)
        return Handover(workload, builder, (target,))
    output = output or _free_name(root.name, "", paths)
    existing = next(path for path in (output, *output.absolute().parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise FeatlogError(f"the program has several files, so {output} must be a writable folder")
    targets = tuple(output / path.relative_to(root).with_suffix(builder.suffix) for path in sources)
    for target in targets:
        if target.parent.is_dir():
            check_output(target, [builder.suffix], sources)
    return Handover(workload, builder, targets)


def _free_name(stem: str, suffix: str, paths: Sequence[str]) -> Path:
    # Inside a folder that is being tuned, it would pass for one of the sources the next time.
    is_inside = any(Path.cwd().is_relative_to(os.path.realpath(path)) for path in paths)
    start = f".tuned/{stem}" if is_inside else stem
    names = (Path(f"{start}.tuned{n if n > 1 else ''}{suffix}") for n in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))
