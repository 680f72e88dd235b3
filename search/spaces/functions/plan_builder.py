"""Compiles each file under its part of a plan, and reads the size of each of its functions."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from featlog.extractor import NAME, FeatlogError, UnavailableError, plugin_for
from featlog.extractor.project import Unit

from ...measuring.build_size import sections_of
from ...measuring.equipment import Equipment
from ...measuring.program_builder import Build, Builder
from ...measuring.sandbox import TrialError
from ...workload import Workload
from .function_plan import FilePlan, from_words, plan_text

SOURCE = Path(__file__).with_name("source")
APART = "-ffunction-sections"
"""This flag puts each function's code and jump tables in sections of their own."""
_OWN_SECTION = re.compile(r"\.(?:text|rodata)(?:\.(?:startup|unlikely|hot|exit))?\.([^.]+)")


class Function(NamedTuple):
    checksum: str
    line: int
    callees: frozenset[str]


@dataclass(frozen=True)
class Compiled:
    functions: dict[str, Function]
    sizes: dict[str, int]
    """If the file was compiled `APART`, each function with code of its own has a size."""
    total: int
    object_: Path


def plugin_flags(plugin: Path, plan: Path) -> list[str]:
    return [f"-fplugin={plugin}", f"-fplugin-arg-{plugin.stem}-plan={plan}"]


class PlanBuilder(Builder):
    def __init__(self, workload: Workload, lab: Equipment) -> None:
        super().__init__(workload, lab)
        try:
            self.plugin = plugin_for(lab.compiler, SOURCE)
        except UnavailableError as error:
            cause, remedy = error.args
            raise FeatlogError(f"a plan needs a plugin, and {cause}; {remedy}") from None
        self._kept = lab.sandbox.new_folder()
        self._results: dict[tuple[Unit, str], Compiled | TrialError] = {}

    def build(self, flags: Sequence[str], folder: Path, seconds: float) -> Build:
        common, plans = from_words(flags)

        def compile_unit(unit: Unit) -> Compiled | TrialError:
            plan = plans.get(self.workload.file_name(unit), {})
            if (key := self._key(unit, common, plan)) not in self._results:
                self._results[key] = self._compiled(unit, common, plan, seconds)
            return self._results[key]

        results, files = list(self._cores.map(compile_unit, self.workload.units)), []
        for number, result in enumerate(results):
            if isinstance(result, TrialError):
                raise result
            files.append(folder / f"{number}.o")
            os.link(result.object_, files[-1])
        return Build(tuple(files), self._digest(files, seconds))

    def result(self, unit: Unit, flags: Sequence[str], plan: FilePlan) -> Compiled | None:
        found = self._results.get(self._key(unit, flags, plan))
        return found if isinstance(found, Compiled) else None

    def _key(self, unit: Unit, flags: Sequence[str], plan: FilePlan) -> tuple[Unit, str]:
        return unit, " ".join(flags) + plan_text({"": plan}, "", {})

    def _compiled(
        self, unit: Unit, flags: Sequence[str], plan: FilePlan, seconds: float
    ) -> Compiled | TrialError:
        output = self._kept / f"{os.urandom(8).hex()}.o"
        with self._sandbox.folder() as folder:
            text = plan_text({self.workload.file_name(unit): plan}, self._compiler.version, {})
            (folder / "plan").write_bytes(os.fsencode(text))
            (report := folder / "report").touch()
            more = [
                *plugin_flags(self.plugin, folder / "plan"),
                f"-fplugin-arg-{NAME}-report={report}",
            ]
            try:
                self._compile_in_time(unit, [*flags, *more], output, seconds)
                sections = sections_of([output], self._compiler)
            except TrialError as error:
                return error
            lines = map(str.split, os.fsdecode(report.read_bytes()).splitlines())
        functions = {x[0]: Function(x[1], int(x[2]), frozenset(x[3:])) for x in lines}
        sizes = Counter[str]()
        for section, size in sections:
            if (found := _OWN_SECTION.match(section)) and found[1] in functions:
                sizes[found[1]] += size
        return Compiled(functions, dict(sizes), sum(size for _, size in sections), output)
