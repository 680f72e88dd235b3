"""Defines the space of GCC's flags, which are the same for a whole program."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from featlog.extractor import FeatlogError

from ...build_fragments import Settings
from ...measuring.bench import Bench
from ...objectives import COLLECT_SECTIONS, DEFAULT_BUILDS, PLAIN_SWITCHES, PROFILE, Configuration
from ...output_paths import check_folder, free_name
from ...strategies import Strategy
from ...workload import Workload
from ..search_space import (
    GUIDED,
    STRATEGIES,
    Handover,
    Outcome,
    Samples,
    Search,
    Space,
    outcome_of,
    unguided,
)
from .flag_builder import PORTABLE_PROFILE, FlagBuilder
from .flag_genes import FlagGenes
from .flag_prediction import Advisor, open_settings
from .gcc_settings import flag_space, usable_configurations
from .samplers import SAMPLERS, sample
from .switches import Switched, switches_for


class FlagSpace(Space):
    name = "flags"
    strategies = tuple(each for each in STRATEGIES if not each.endswith("-markov"))
    samplers = tuple(SAMPLERS)
    has_flags = True

    def builder(self, workload: Workload) -> FlagBuilder:
        return FlagBuilder(workload, self.lab)

    def strategy(self, bench: Bench, search: Search) -> Strategy:
        lab, workload = self.lab, bench.workload
        plain, others = switches_for(workload, lab.objective, lab.compiler, search.unsafe)
        if (
            (PROFILE,) in plain
            and (run := workload.run)
            and not (run.training_words or run.timed_words)
        ):
            search.extraction.notes.append(
                "the profile is taken from the run that is timed, which flatters it; "
                "give another input with --training-run"
            )
        inner, is_timed = self._inner(workload, search), lab.objective == "time"
        return Switched(inner, bench.default, plain, others, is_timed, workload.wishes)

    def _inner(self, workload: Workload, search: Search) -> Strategy:
        genes = FlagGenes(open_settings(workload, self.lab.compiler, search.unsafe))
        if search.model is None:
            return unguided(genes, search, None, None)
        advisor = Advisor(search.model, workload, search.extraction)
        profile = advisor.profile(search.names)
        if search.strategy == GUIDED:
            return advisor.guided(profile, self.lab.objective, search.unsafe, search.seed)
        vector = profile.features[profile.shares.argmax()] if profile else None
        return unguided(genes, search, advisor.model, vector)

    def handover(self, bench: Bench, output: Path | None, paths: Sequence[str]) -> Handover:
        builder, workload = bench.builder, bench.workload
        assert isinstance(builder, FlagBuilder)
        if output:
            check_folder(output, "flags are handed over in several files")

        def hand_over(winner: Configuration | None, notes: list[str]) -> Outcome:
            flags, folder = winner or bench.default, output
            # Under -flto the link makes the code, and the trials' links had the project's flags.
            link = [*flags, *(x for x in COLLECT_SECTIONS[:2] if x in workload.units[0].flags)]
            settings = Settings(flags, link)
            if PROFILE in flags and not workload.build:
                folder = output or free_name(Path(workload.name).stem or "program", "", paths)
                kept = folder.absolute() / "profiles"
                shutil.rmtree(kept, ignore_errors=True)
                shutil.copytree(builder.profile_folder(flags), kept)
                files = {
                    workload.file_name(x): builder.profile_flags(x, kept) for x in workload.units
                }
                settings = Settings([*flags, *PORTABLE_PROFILE], link, files)
            return outcome_of(settings, folder, notes)

        return hand_over

    def samples(
        self, sampler: str, count: int, length: int | None, seed: int, unsafe: bool
    ) -> Samples:
        if length is not None:
            raise FeatlogError("--length is for the spaces `source` and `passes`")
        compiler, (level,) = self.lab.compiler, DEFAULT_BUILDS[self.lab.objective]
        drawn = sample(sampler, compiler, flag_space(compiler, unsafe), level, count, seed)
        return [*self._usable([PLAIN_SWITCHES[self.lab.objective]], []), *drawn]

    def repeated(self, earlier: Sequence[Configuration], count: int, notes: list[str]) -> Samples:
        """The plain switches come first, since `evaluate` compares everything with them."""
        plain = PLAIN_SWITCHES[self.lab.objective]
        return self._usable([plain, *[each for each in earlier if each != plain][:count]], notes)

    def _usable(self, each: Sequence[Configuration], notes: list[str]) -> list[Configuration]:
        (level,) = DEFAULT_BUILDS[self.lab.objective]
        return usable_configurations(each, level, self.lab.compiler, notes)
