"""Our 10 evaluations beside OpenTuner's 100, with the same programs, flags and measuring.

python -m benchmarks.tuning.flag_opentuner [size] [instructions]

For size, the programs are the middle file of each unseen package. For instructions, they are
every fourth of our own, each with a model that lacks it. OpenTuner runs its default ensemble,
and starts from the default build, which it gets for free.
"""

import argparse
import logging
import math
import random
import tempfile
import warnings
from contextlib import chdir
from dataclasses import replace

import numpy as np
import opentuner
from opentuner.api import TuningRunManager
from opentuner.measurement.interface import DefaultMeasurementInterface
from opentuner.search.manipulator import ConfigurationManipulator, EnumParameter

from benchmarks.training.flag_models import OWN_SUITES
from benchmarks.training.training_sets import SUITES
from benchmarks.tuning.public_data import print_row
from featlog.extractor.toolchain.gcc import Gcc
from featlog.search import tuner as tuning
from featlog.search.lab import Lab
from featlog.search.measuring.bench import Bench
from featlog.search.objectives import DEFAULT_BUILDS
from featlog.search.program_vectors import Extraction
from featlog.search.spaces.flags.flag_prediction import Advisor
from featlog.search.spaces.flags.gcc_settings import consistent, flag_space
from featlog.search.spaces.flags.samplers import changes
from featlog.search.stored_model import Model, model_for
from featlog.search.suite import Suite, load_suite
from featlog.search.workload import Workload

OURS, THEIRS = 10, 100


def chosen(objective: str) -> list[Workload]:
    if objective != "size":
        return load_suite(OWN_SUITES).workloads[::4]
    packages: dict[str, list[Workload]] = {}
    for each in load_suite([str(SUITES / "size_unseen.toml")]).workloads:
        packages.setdefault(each.family, []).append(each)
    return [files[len(files) // 2] for files in packages.values()]


def without(model: Model, family: str) -> Model:
    rows = [row for row, name in enumerate(model.families) if name != family]
    names = ("programs", "families", "default_builds")
    lists = {name: tuple(getattr(model, name)[row] for row in rows) for name in names}
    return replace(model, features=model.features[rows], gains=model.gains[rows], **lists)


def our_gains(bench: Bench, lab: Lab) -> list[float]:
    model = without(model_for(lab.objective, None), bench.workload.family)
    advisor = Advisor(model, bench.workload, Extraction(lab.compiler))
    strategy = advisor.guided(advisor.profile(Suite().names), lab.objective)
    return [each.gain or 0 for each in tuning.search(strategy, bench.measure, OURS)]


def their_gains(bench: Bench, lab: Lab) -> list[float]:
    random.seed(0)
    np.random.seed(0)
    space, (level,) = flag_space(lab.compiler), DEFAULT_BUILDS[lab.objective]
    others = [word for word in space[0].words if word != level]
    choices = [[level, *others], *(["", *words] for words in changes(lab.compiler, space, level))]
    names = [f"{number:03}" for number in range(len(choices))]
    arguments = opentuner.default_argparser().parse_args(["--database=sqlite://", "--no-dups"])
    interface = DefaultMeasurementInterface(
        args=arguments,
        manipulator=ConfigurationManipulator(list(map(EnumParameter, names, choices))),
        project_name="featlog",
        program_name=bench.workload.name,
        program_version="1",
    )
    default = {name: words[0] for name, words in zip(names, choices, strict=True)}
    interface.seed_configurations = lambda: [default]
    manager, gains = TuningRunManager(interface, arguments), []
    logging.disable(logging.WARNING)
    warnings.filterwarnings("ignore", module="opentuner")
    while len(gains) <= THEIRS:
        if wanted := manager.get_next_desired_result():
            words = [word for name in names if (word := wanted.configuration.data[name])]
            trial = bench.measure(consistent(words))
            manager.report_result(wanted, opentuner.Result(time=trial.value or math.inf))
            gains.append(trial.gain or 0)
    manager.finish()
    return gains


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objectives", nargs="*", default=["size", "instructions"])
    for objective in parser.parse_args().objectives:
        print_row(f"{objective} saved", ["ours, 10", "OpenTuner, 10", "OpenTuner, 100"])
        table, workloads = [], chosen(objective)
        with Lab(Gcc.find("gcc"), objective) as lab:
            for workload in workloads:
                bench = lab.space.bench(workload)
                # OpenTuner writes a log where it runs.
                with tempfile.TemporaryDirectory() as folder, chdir(folder):
                    theirs = their_gains(bench, lab)
                table.append([max(0, *x) for x in (our_gains(bench, lab), theirs[:11], theirs)])
                print_row(workload.name[-20:], [f"{-math.expm1(-x):.2%}" for x in table[-1]])
        print_row("geometric mean", [f"{-math.expm1(-x):.2%}" for x in np.mean(table, axis=0)])


if __name__ == "__main__":
    main()
