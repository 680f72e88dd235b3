"""Measure and write the shipped model for `--space functions`. It resumes from build/trials/.

python -m benchmarks.training.function_model [--target arm|riscv] [--files N]

Each candidate is tried alone, on all functions of a file at once. All are tried on a fifth of the
files, and those that helped there on the rest. It needs the suite `size` of training_sets.py.
A microcontroller needs `size_firmware` and its model for flags. Its candidates are the choices of
x86-64 and the words of that model, and all are tried on all files.
"""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.training.firmware_targets import HOST, TARGETS
from benchmarks.training.training_sets import SUITES
from featlog.extractor.features.feature_catalog import load_catalog
from featlog.extractor.features.levels import FUNCTION
from featlog.extractor.toolchain.gcc import Gcc
from featlog.search.lab import Lab
from featlog.search.measuring.sandbox import TrialError
from featlog.search.program_vectors import DEFAULT_SETS, Extraction
from featlog.search.spaces.flags.gcc_settings import in_force, setting_name
from featlog.search.spaces.functions.function_plan import as_words
from featlog.search.spaces.functions.plan_builder import APART
from featlog.search.stored_model import SHIPPED, Model, model_for
from featlog.search.suite import load_suite
from featlog.search.workload import Workload

TRIALS = SUITES.parent / "trials"
KEPT = 84
PASSES = """
    tree-ccp1 tree-forwprop1 tree-ethread tree-esra tree-fre1 tree-evrp tree-phiopt1 tree-tailr1
    tree-iftoswitch tree-switchconv tree-cunrolli tree-forwprop2 tree-fre3 tree-threadfull1
    tree-vrp1 tree-cselim tree-ifcombine tree-phiopt2 tree-ch2 tree-sra tree-thread1 tree-dom2
    tree-isolate-paths tree-reassoc1 tree-forwprop3 tree-phiopt3 tree-pre tree-sink1 tree-ivcanon
    tree-ldist tree-cunroll tree-ivopts tree-reassoc2 tree-slsr tree-fre5 tree-dom3 tree-strlen1
    tree-threadfull2 tree-vrp2 tree-forwprop4 tree-sink2 tree-phiopt4 tree-store-merging tree-tailc
    tree-uncprop1 rtl-cse1 rtl-fwprop1 rtl-cprop1 rtl-hoist rtl-cprop2 rtl-ce1 rtl-cprop3 rtl-cse2
    rtl-fwprop2 rtl-ce2 rtl-ree rtl-ce3 rtl-cprop_hardreg rtl-bbro rtl-sched2
"""
FLAGS = """
    -fcaller-saves -fmove-loop-invariants -fshrink-wrap -ftree-loop-im -ftree-scev-cprop
    -ftree-tail-merge -fno-tree-slp-vectorize -ftree-pre -fno-code-hoisting -fno-tree-ter
    -fno-tree-coalesce-vars -fno-tree-dominator-opts -fno-tree-loop-optimize -fno-tree-reassoc
    -fno-tree-fre -fno-tree-vrp -fno-tree-forwprop -fno-ssa-phiopt -fno-tree-sink -fno-thread-jumps
    -fno-gcse -fno-expensive-optimizations -fno-forward-propagate -fno-if-conversion
    -fno-cse-follow-jumps -fno-crossjumping -fno-jump-tables -fno-bit-tests -fno-tree-pta
    -fno-ipa-ra -fno-lra-remat -fno-ira-hoist-pressure -fira-loop-pressure
    -fira-region=all -fira-region=mixed -fira-algorithm=priority -fno-ira-share-spill-slots
    -flive-range-shrinkage -fweb -frename-registers -fgcse-after-reload -fgcse-las -fgcse-sm
    -fschedule-insns -fno-guess-branch-probability -fno-omit-frame-pointer -fno-split-wide-types
    -freorder-blocks-algorithm=stc -fconserve-stack -fno-defer-pop -fno-hoist-adjacent-loads
    --param=case-values-threshold=3 --param=case-values-threshold=12
    --param=jump-table-max-growth-ratio-for-size=150 --param=min-crossjump-insns=1
    --param=gcse-cost-distance-ratio=0 --param=gcse-unrestricted-cost=0
    --param=sink-frequency-threshold=100 --param=max-jump-thread-duplication-stmts=15
    --param=max-cse-path-length=2 --param=iv-consider-all-candidates-bound=5
"""
CANDIDATES = [*FLAGS.split(), *(f"skip={name}" for name in PASSES.split())]

Sizes = dict[str, dict[str, dict[str, list[int]] | None]]
"""By file and choice, each function's line and size. None is a failure."""


def measure(
    file: Workload, lab: Lab, flags: list[str], choices: list[str], known: Sizes, log: Path
) -> None:
    own, (unit,) = known.setdefault(file.name, {}), file.units
    builder = lab.space.builder(file)
    for choice in (each for each in ["", *choices] if each not in own):
        plan = dict.fromkeys(own[""], (choice,)) if choice else {}
        try:
            with lab.sandbox.folder() as folder:
                builder.build(as_words(flags, {file.file_name(unit): plan}), folder, 60)
            found = builder.result(unit, flags, plan)
            own[choice] = {k: [found.functions[k].line, size] for k, size in found.sizes.items()}
        except TrialError as error:
            print(file.name, choice, error, flush=True)
            own[choice] = None
        with log.open("a") as lines:
            lines.write(json.dumps([file.name, choice, own[choice]]) + "\n")


def gains_of(own: dict, name: str, choices: list[str]) -> list[float]:
    before = own[""][name][1]
    after = [own[each] and own[each].get(name, [0, before])[1] for each in choices]
    return [np.log(before / size) if size else -np.inf for size in after]


def firmware_candidates(compiler: Gcc, flags: list[str], for_files: Model) -> list[str]:
    """A word that all files get is turned round, so that a function can do without it."""
    usual, taken = in_force(compiler, flags[0]), set(map(setting_name, flags))
    choices = model_for("size", None, "functions").configurations[1:]
    words = [word for each in (*choices, *for_files.configurations) for word in each]
    undoing = sorted(word for word in usual if setting_name(word) in taken)
    fresh = (x for x in dict.fromkeys([*words, *undoing]) if x not in flags)
    return [x for x in fresh if x not in usual or setting_name(x) in taken]


def helpful(files: list[Workload], candidates: list[str], known: Sizes) -> list[str]:
    """Those that never fail, by the root of what they save, so that many wins beat one large."""
    rows = [(known[x.name], name) for x in files for name in known[x.name][""]]
    gains = np.array([gains_of(own, name, candidates) for own, name in rows])
    sizes = np.array([own[""][name][1] for own, name in rows])
    worth = np.sqrt(sizes[:, None] * np.maximum(gains, 0)).sum(axis=0)
    order = np.argsort(-worth, kind="stable")
    return [candidates[k] for k in order if worth[k] and np.isfinite(gains[:, k]).all()][:KEPT]


def model_of(
    compiler: Gcc, files: list[Workload], flags: list[str], choices: list[str], known: Sizes
) -> Model:
    extraction, catalog = Extraction(compiler), load_catalog(DEFAULT_SETS)
    recipe, _ = extraction.fresh(files[:1], DEFAULT_SETS, [])
    table = extraction.extractor(files).table(catalog, FUNCTION)
    vectors = dict(
        zip(((Path(k[0]).resolve(), k[2]) for k in table.keys), table.to_numpy(), strict=True)
    )
    rows = [
        (file, name, vectors[place])
        for file in files
        for name, (line, _) in known[file.name][""].items()
        if (place := (file.units[0].source.resolve(), line)) in vectors
    ]
    origins = {
        column.rpartition(".")[0]: x
        for column, x in zip(recipe.columns, recipe.origins, strict=True)
    }
    columns = tuple(table.columns)
    return Model(
        "size", "functions", extraction.compiler.version, extraction.compiler.target,
        tuple(f"{file.name}:{name}" for file, name, _ in rows),
        tuple(file.family for file, _, _ in rows),
        ("",) * len(rows),
        (tuple(flags), *((each,) for each in choices)),
        replace(recipe, columns=columns, origins=tuple(map(origins.get, columns))),
        np.array([vector for _, _, vector in rows]),
        np.array([[0, *gains_of(known[file.name], name, choices)] for file, name, _ in rows]),
    )  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=TARGETS)
    parser.add_argument("--files", type=int, help="default: 100, or 28 with --target")
    parser.add_argument("-j", "--jobs", type=int)
    options = parser.parse_args()
    target, name = TARGETS.get(options.target, HOST), "functions"
    suite, count, compiler = "size.toml", options.files or 100, Gcc.find(target.cc)
    for_files = model_for("size", None, target=compiler.target)
    flags = list(for_files.configurations[np.nan_to_num(for_files.gains).mean(axis=0).argmax()])
    candidates, step = CANDIDATES, 5
    if options.target:
        name, suite, count = f"{name}-{options.target}", "size_firmware.toml", options.files or 28
        candidates, step = firmware_candidates(compiler, flags, for_files), 1
    everything = load_suite([str(SUITES / suite)], target.flags).workloads
    files = [everything[k * len(everything) // count] for k in range(count)]
    known: Sizes = {}
    TRIALS.mkdir(parents=True, exist_ok=True)
    (log := TRIALS / f"{name}.jsonl").touch()
    for file, choice, sizes in map(json.loads, log.read_text().splitlines()):
        known.setdefault(file, {})[choice] = sizes
    with (
        Lab(compiler, "size", jobs=options.jobs, space="functions") as lab,
        ThreadPoolExecutor(lab.jobs) as pool,
    ):
        apart, screened = [*flags, APART], files[::step]
        list(pool.map(lambda x: measure(x, lab, apart, candidates, known, log), screened))
        choices = helpful(screened, candidates, known)
        list(pool.map(lambda x: measure(x, lab, apart, choices, known, log), files))
    model_of(compiler, files, flags, choices, known).save(SHIPPED / f"{name}.npz")


if __name__ == "__main__":
    main()
