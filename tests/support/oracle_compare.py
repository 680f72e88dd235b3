"""Compares featlog's `milepost` and `ctuning` tables with the oracle's values."""

import json
import math
import re
import subprocess
import warnings
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import oracle
import toolchains

import featlog

CSMITH_FLAGS = ("-isystem", "/usr/include/csmith")

# The paper's number for each of cTuning's features, in cTuning's order.
CTUNING_ORDER = (
    *range(1, 22),
    *range(23, 29),
    *(30, 31, 29, 33, 32),
    *range(34, 43),
    *(44, 43),
    *range(45, 57),
    22,
    *range(57, 66),
)
# The rules approximate the logarithm in Halstead's volume, and so his effort, to nine digits.
APPROXIMATE = {64, 65}
EXAMPLES_SHOWN = 3
# The flags for dropped functions, by whether they are unused.
APART = {
    False: ("-fno-ipa-icf",),
    True: ("-fno-ipa-icf", "-fno-ipa-cp-clone", "-fno-ipa-reference-addressable"),
}


class Unit(NamedTuple):
    file: Path
    directory: Path
    flags: tuple[str, ...]


class Mismatch(NamedTuple):
    function: oracle.Function
    featlog: float
    oracle: float


@dataclass
class Comparison:
    functions: int = 0
    values: int = 0
    mismatches: dict[str, list[Mismatch]] = field(default_factory=lambda: defaultdict(list))
    only_featlog: list[oracle.Function] = field(default_factory=list)
    only_oracle: list[oracle.Function] = field(default_factory=list)
    # Defined in the source, but gone before the pass and without a row. Late stages have many.
    in_neither: list[oracle.Function] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def agrees(self):
        faults = (self.mismatches, self.only_featlog, self.only_oracle, self.problems)
        return self.functions > 0 and not any(faults)

    def add(self, function, columns, numbers, row, truths):
        self.functions += 1
        for column, number, value in zip(columns, numbers, row, strict=True):
            self.values += 1
            truth = truths[number]
            if not math.isclose(value, truth, rel_tol=1e-8 if number in APPROXIMATE else 1e-12):
                self.mismatches[column].append(Mismatch(function, value, truth))

    def report(self):
        wrong = sum(map(len, self.mismatches.values()))
        lines = [f"{self.functions:,} functions, {self.values:,} values, {wrong:,} mismatches"]
        for column, found in self.mismatches.items():
            examples = [
                f"{_describe(m.function)}: featlog {m.featlog:.10g}, oracle {m.oracle:.10g}"
                for m in found
            ]
            lines += _section(column, examples)
        lines += _section("only featlog has", list(map(_describe, self.only_featlog)))
        lines += _section("only the oracle has", list(map(_describe, self.only_oracle)))
        lines += _section("dropped by GCC, no row", list(map(_describe, self.in_neither)))
        lines += _section("problems", self.problems)
        return "\n".join(lines)


def compare(path, cc="gcc-12", stage="early", flags=(), jobs=1):
    """`path` is a C file, a folder, or a compile_commands.json in the `arguments` form."""
    path, cc = Path(path).resolve(), toolchains.compiler(cc)
    with warnings.catch_warnings(action="ignore", category=featlog.FeatlogWarning):
        table = featlog.extract(
            path, sets=["milepost", "ctuning"], stage=stage, cc=cc, flags=list(flags), jobs=jobs
        )
    # Where the pass did run on such a function, its empty cells are mismatches below.
    comparison = Comparison(
        problems=[str(p) for p in table.problems if "did not run" not in str(p)]
    )
    rows = {}
    for (file, name, line), row in zip(table.keys, table.to_numpy().tolist(), strict=True):
        function = oracle.Function(_locate(file, path), name, line)
        if function in rows:
            comparison.problems.append(f"two rows for {_describe(function)}")
        rows[function] = row

    expected, defined = expected_values(path, cc, stage, flags, jobs, keep=rows.keys())
    with_values = {function for function, row in rows.items() if not math.isnan(row[0])}
    comparison.only_featlog = sorted(with_values - expected.keys())
    comparison.only_oracle = sorted(expected.keys() - rows.keys())
    comparison.in_neither = sorted(defined - rows.keys() - expected.keys())
    numbers = oracle_numbers(table.columns)
    for function in sorted(rows.keys() & expected.keys()):
        comparison.add(function, table.columns, numbers, rows[function], expected[function])
    return comparison


def expected_values(path, cc="gcc-12", stage="early", flags=(), jobs=1, keep=frozenset()):
    """The oracle's values for each function under `path`, and the set of all that are defined.

    The functions in `keep` that GCC drops from every unit are measured as docs/extracting.md says:
    in one more run for those that were used, and in another for those that were not.
    """

    def measure(unit, names=(), more_flags=(), stage=stage):
        words = (*unit.flags, *flags, *more_flags)
        return oracle.measure(unit.file, words, cc, stage, unit.directory, names)

    def used_in(unit):
        """Those that are still there when GCC makes basic blocks."""
        return measure(unit, (), oracle.NAMED_STAGES.get(stage, ("", ()))[1], "cfg").features

    def measure_dropped(unit, are_unused):
        gone = measured[unit].defined - measured[unit].features.keys()
        if stage in ("source", "early"):
            return measure(unit, [f.name for f in dropped[unit, are_unused]])
        kept = measured[unit].defined if are_unused else gone & used[unit].keys()
        return measure(unit, sorted(f.name for f in kept), APART[are_unused])

    units = _find_units(Path(path).resolve())
    with ThreadPoolExecutor(jobs) as pool:
        measured = dict(zip(units, pool.map(measure, units), strict=True))
        owners = _choose_owners({unit: found.features for unit, found in measured.items()})
        values = {function: measured[unit].features[function] for function, unit in owners.items()}

        used = dict(zip(units, pool.map(used_in, units), strict=True))
        definers = _choose_owners({unit: found.defined for unit, found in measured.items()})
        users = _choose_owners(used)
        dropped = defaultdict(list)
        for function, unit in sorted(definers.items()):
            is_own = function.file == unit.file
            if function in keep and function not in (measured[unit].features if is_own else values):
                unit = unit if is_own else users.get(function, unit)
                dropped[unit, function not in used[unit]].append(function)
        reruns = pool.map(lambda run: measure_dropped(*run), dropped)
        for functions, rerun in zip(dropped.values(), reruns, strict=True):
            values |= {f: rerun.features[f] for f in functions if f in rerun.features}
            origins = {f.name for f in functions}
            made = {f: x for f, x in rerun.features.items() if f.name.partition(".")[0] in origins}
            values = made | values
    return values, set(definers)


def write_csmith_programs(folder, count):
    """Write the programs of seeds 1 to `count`. They compile with CSMITH_FLAGS."""
    for seed in range(1, count + 1):
        # csmith also writes platform.info into its working folder.
        command = ["csmith", "--seed", str(seed), "--output", f"seed_{seed}.c"]
        subprocess.run(command, cwd=folder, check=True)


def _find_units(path):
    if path.suffix == ".json":
        return sorted(map(_unit_of_command, json.loads(path.read_text())))
    files = sorted(path.rglob("*.c")) if path.is_dir() else [path]
    return [Unit(file, Path.cwd(), ()) for file in files]


def _unit_of_command(command):
    directory = Path(command["directory"])
    flags = tuple(word for word in command["arguments"][1:] if word not in ("-c", command["file"]))
    return Unit((directory / command["file"]).resolve(), directory, flags)


def _choose_owners(functions_by_unit):
    """A function belongs to the unit of its own file, or else to the first that has it."""
    owners = {}
    for unit, functions in functions_by_unit.items():
        for function in functions:
            if function not in owners or function.file == unit.file:
                owners[function] = unit
    return owners


def oracle_numbers(columns):
    """The oracle's number for each column: `ft22_...` is the paper's, a bare `ft22` cTuning's."""
    numbers = []
    for column in columns:
        number, description = re.fullmatch(r"ft(\d+)(_\w+)?", column).groups()
        numbers.append(int(number) if description else CTUNING_ORDER[int(number) - 1])
    assert sorted(numbers) == sorted([*range(1, 57), *CTUNING_ORDER]), "columns are missing"
    return numbers


def _locate(file, path):
    candidates = [(path if path.is_dir() else path.parent) / file, Path.cwd() / file]
    return next((found.resolve() for found in candidates if found.exists()), Path(file))


def _describe(function):
    file = function.file
    shown = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
    return f"{shown}:{function.line} {function.name}"


def _section(title, items):
    if not items:
        return []
    return [f"  {title}: {len(items):,}", *(f"    {item}" for item in items[:EXAMPLES_SHOWN])]
