"""Defines the space of choices for each function."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from featlog.datalog import write_file
from featlog.extractor import FUNCTION, FeatlogError, features_by_column
from featlog.extractor.project import Unit, flag_pattern
from featlog.learner import Floats

from ...build_fragments import Settings
from ...measuring.bench import Bench, UnusableProgramError
from ...objectives import Configuration
from ...output_paths import check_folder, free_name
from ...program_vectors import Extraction
from ...stored_model import Model, model_for
from ...workload import Workload
from ..flags.flag_prediction import fixed_settings
from ..flags.gcc_settings import accepted, setting_name, usable_configurations, wished
from ..search_space import GUIDED, Handover, Outcome, Search, Space, built_file_by_file, outcome_of
from .choice_order import Ordering
from .function_plan import from_words, plan_text
from .plan_builder import SOURCE, Compiled, PlanBuilder, plugin_flags
from .stacking import Stacking

_BEFORE_INLINING = """
    -fno-ipa-sra -fno-partial-inlining -fno-early-inlining -fno-inline-functions-called-once
    -fno-ipa-cp -fno-tree-forwprop -fno-guess-branch-probability
    --param=logical-op-non-short-circuit=0
"""
FOR_FILES = [(flag,) for flag in _BEFORE_INLINING.split()]
"""These flags act before or while GCC inlines, so they can't be chosen for one function."""
_LINK_TIME = flag_pattern("-flto")


class FunctionSpace(Space):
    name = "functions"
    strategies = (GUIDED, "random")

    def admitted(self, workload: Workload, notes: list[str]) -> Workload:
        if any(_LINK_TIME.match(flag) for unit in workload.units for flag in unit.flags):
            raise UnusableProgramError("a plan can't be applied with -flto; see `linked-size`")
        return built_file_by_file(self.name, super().admitted(workload, notes), notes)

    def builder(self, workload: Workload) -> PlanBuilder:
        return PlanBuilder(workload, self.lab)

    def strategy(self, bench: Bench, search: Search) -> Stacking:
        assert isinstance(bench.builder, PlanBuilder)
        workload, target = bench.workload, self.lab.compiler.target
        model = search.model or model_for("size", None, self.name, target)
        ordering, chance = Ordering(model), random.Random(search.seed)
        (usual,), own = ordering.of(None), {}
        if search.model and search.extraction.suits([workload], model.recipe):
            places, vectors = _vectors(workload, model, search.extraction)
            own = dict(zip(places, ordering.of(vectors), strict=True)) if places else {}
        allowed = self._allowed(workload, [*usual, *FOR_FILES])
        added = [(word,) for word in workload.wishes.added]

        def usable(trials: Sequence[Configuration]) -> list[Configuration]:
            return [kept for each in trials if (kept := tuple(x for x in each if x in allowed))]

        def orders(unit: Unit, compiled: Compiled) -> Mapping[str, Sequence[Configuration]]:
            found = {
                k: own.get((unit.source.resolve(), x.line), usual)
                for k, x in compiled.functions.items()
            }
            if search.strategy != GUIDED:
                found = {name: chance.sample(usual, len(usual)) for name in found}
            return {name: added + usable(trials) for name, trials in found.items()}

        notes, fixed = search.extraction.notes, fixed_settings(workload)
        (flags,) = usable_configurations([ordering.flags], "-Os", self.lab.compiler, notes, fixed)
        flags = wished(flags, workload.wishes)
        return Stacking(workload, bench.builder, flags, orders, usable(FOR_FILES), search.budget)

    def _allowed(self, workload: Workload, trials: Sequence[Configuration]) -> set[str]:
        words, fixed = {word for each in trials for word in each}, fixed_settings(workload)
        flags = sorted(word for word in words if word.startswith(("-f", "--param=", "-O")))
        known = accepted(self.lab.compiler, (x for x in flags if not x.startswith("-fplugin")))
        known |= {word for word in words if word.startswith("skip=")}
        return {x for x in known if setting_name(x) not in fixed and not workload.wishes.forbids(x)}

    def handover(self, bench: Bench, output: Path | None, paths: Sequence[str]) -> Handover:
        builder, workload = bench.builder, bench.workload
        assert isinstance(builder, PlanBuilder)
        folder = output or free_name(Path(workload.name).stem or "program", "", paths)
        check_folder(folder, "a plan is handed over in several files")

        def hand_over(winner: Configuration | None, notes: list[str]) -> Outcome:
            flags, plans = from_words(winner or bench.default)
            if not plans:
                return outcome_of(Settings(flags), output, notes)
            checksums = {}
            for unit in workload.units:
                name = workload.file_name(unit)
                compiled = builder.result(unit, flags, plans.get(name, {}))
                assert compiled
                checksums[name] = {k: each.checksum for k, each in compiled.functions.items()}
            plan, plugin = (folder.absolute() / name for name in ("plan.txt", builder.plugin.name))
            text = plan_text(plans, self.lab.compiler.version, checksums)
            write_file(plan, text.encode(errors="surrogateescape"))
            write_file(plugin, builder.plugin.read_bytes())
            write_file(folder / "plugin.cc", (SOURCE / "plugin.cc").read_bytes())
            outcome = outcome_of(Settings([*flags, *plugin_flags(plugin, plan)]), folder, notes)
            outcome.more["plan"] = str(plan)
            return outcome

        return hand_over


def _vectors(
    workload: Workload, model: Model, extraction: Extraction
) -> tuple[list[tuple[Path, int]], Floats]:
    catalog = model.recipe.catalog([])
    features = features_by_column(catalog)
    if not features.keys() >= set(model.recipe.columns):
        raise FeatlogError("the model's rules no longer give its features")
    needed = catalog.only(features[column] for column in model.recipe.columns)
    table = extraction.extractor([workload]).table(needed, FUNCTION)
    matrix = table.to_numpy()[:, [table.columns.index(each) for each in model.recipe.columns]]
    rows = np.flatnonzero(~np.isnan(matrix).all(axis=1))
    keys = table.keys
    return [(Path(str(keys[row][0])).resolve(), int(keys[row][2])) for row in rows], matrix[rows]
