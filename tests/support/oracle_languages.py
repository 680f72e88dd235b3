"""Checks featlog's rows for C++ and Fortran against `nm`, and its values against the oracle."""

import json
import math
import re
import shlex
import subprocess
import tempfile
import warnings
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

import oracle
import oracle_compare
import toolchains

import featlog

_WITH_VALUE = ("-o", "-MF", "-MT", "-J")
_LEFT_OUT = re.compile(r"-c$|-O|-g|-M|-J|-W|-f(no-)?(fat-)?lto")
# Symbols of code that no source holds: thunks, and what gfortran adds to a program or a type.
_GENERATED = re.compile(r".* thunk to |_GLOBAL__|main$|__\w+_MOD___")
_FORTRAN_ADDS = re.compile(r"main$|__")


class Measured(NamedTuple):
    function: oracle.Function
    origin: str
    values: dict[int, float]


@dataclass
class Comparison(oracle_compare.Comparison):
    symbols: int = 0
    without_row: list[str] = field(default_factory=list)

    @property
    def agrees(self):
        return super().agrees and not self.without_row

    def report(self):
        rowless = "".join(f"\n    {name}" for name in self.without_row[:5])
        summary = f"{self.symbols:,} symbols at -O0, {len(self.without_row)} without a row"
        return f"{super().report()}\n  {summary}{rowless}"


def compare(database, cc="gcc-12", stage="early", flags=(), jobs=1):
    """Rows of discarded Fortran procedures are not compared, since the oracle can't keep those."""
    cc = toolchains.compiler(cc)
    options = {"cc": cc, "stage": stage, "flags": list(flags), "jobs": jobs, "language": "all"}
    with warnings.catch_warnings(action="ignore", category=featlog.FeatlogWarning):
        table = featlog.extract(database, sets=["milepost", "ctuning"], **options)
        symbols = _symbols_of_rows(database, options)
    comparison = Comparison(problems=list(map(str, table.problems)))
    if len(set(table.keys)) < len(table):
        comparison.problems.append("two rows have one key")
    rows = dict(zip(table.keys, table.to_numpy().tolist(), strict=True))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(jobs) as pool:
        builds = _Builds(units_of(database), cc, flags, Path(folder), pool)
        _check_symbols(comparison, builds, {name for row in rows for name in symbols[row]})
        expected, unclaimed = _expected(builds, stage, {row: symbols[row] for row in rows})
    comparison.only_oracle = unclaimed
    numbers = oracle_compare.oracle_numbers(table.columns)
    for (file, name, line), row in rows.items():
        function = oracle.Function(Path(file).resolve(), name, line)
        if (file, name, line) in expected:
            comparison.add(function, table.columns, numbers, row, expected[file, name, line])
        elif not _is_fortran(function.file) and not math.isnan(row[0]):
            comparison.only_featlog.append(function)
    return comparison


def _symbols_of_rows(database, options):
    names = ["function", "function_name", "function_location", "linkage_name"]
    found = {
        name: list(zip(*table.to_pydict().values(), strict=True))
        for name, table in featlog.relations(database, names, **options).items()
    }
    own, named = {f for (f,) in found["function"]}, dict(found["function_name"])
    keys = {f: (file, named[f], line) for f, file, line, _ in found["function_location"]}
    symbols = defaultdict(set)
    for function, symbol in found["linkage_name"]:
        symbols[keys[function] if function in own else None].add(symbol)
    return symbols


def units_of(database):
    units = {}
    for entry in json.loads(Path(database).read_text()):
        directory, words = Path(entry["directory"]), entry.get("arguments")
        words = (words or shlex.split(entry["command"]))[1:]
        flags = [
            f"-I{directory / word[2:]}" if word.startswith("-I") else word
            for before, word in zip(["", *words], words, strict=False)
            if word.startswith("-") and before not in _WITH_VALUE
            if not (_LEFT_OUT.match(word) or word in _WITH_VALUE)
        ]
        file = (directory / entry["file"]).resolve()
        units.setdefault(file, oracle_compare.Unit(file, directory, tuple(flags)))
    return sorted(units.values())


def _is_fortran(file):
    return file.suffix.lower().startswith(".f")


class _Builds:
    def __init__(self, units, cc, flags, folder, pool):
        self.units, self.pool = units, pool
        self._cc, self._flags, self._folder = cc, flags, folder
        waiting = [unit for unit in units if _is_fortran(unit.file)]
        while waiting:  # Whatever lacks a module is tried again.
            failed = [unit for unit in waiting if self._run(unit, "-fsyntax-only").returncode]
            assert len(failed) < len(waiting), f"{failed[0].file} does not compile"
            waiting = failed

    def _run(self, unit, *words):
        command = [self._cc, *unit.flags, *self._flags, "-w", *words, unit.file]
        return subprocess.run(command, cwd=self._folder, capture_output=True, text=True)

    def measure(self, unit, gcc_pass, words):
        with tempfile.NamedTemporaryFile("r") as output:
            plugin = oracle.plugin_words(self._cc, gcc_pass, output.name)
            done = self._run(unit, *plugin, *words)
            assert done.returncode == 0, done.stderr
            records = [line.rstrip("\n").split("\t") for line in output]
        resolve = cache(lambda file: Path(file).resolve())
        return [
            Measured(
                oracle.Function(resolve(file), name.lstrip("*"), int(line)),
                "generated" if _is_fortran(unit.file) and _FORTRAN_ADDS.match(name) else origin,
                dict(enumerate(map(float, values), 1)),
            )
            for kind, name, file, line, origin, *values in records
            if kind == "measured"
        ]


def _demangled(names):
    """Clones get one name even where c++filt is too old for their symbols."""
    text = re.sub("([CD])1E", r"\g<1>2E", "\n".join(names))
    done = subprocess.run(["c++filt"], input=text, capture_output=True, text=True)
    return set(done.stdout.splitlines())


def _check_symbols(comparison, builds, symbols_with_rows):
    def users_symbols(unit):
        with tempfile.NamedTemporaryFile(suffix=".o") as built:
            no_aliases = ["-fabi-compat-version=0"] * (not _is_fortran(unit.file))
            measured = builds.measure(unit, "cfg", ["-O0", *no_aliases, "-c", "-o", built.name])
            listing = subprocess.check_output(["nm", "--defined-only", built.name], text=True)
        # A nested procedure's symbol ends in a number.
        found = _demangled(re.findall(r" [TtW] (\S+?)(?:\.\d+)?$", listing, re.MULTILINE))
        others = _demangled([each.function.name for each in measured if each.origin != "user"])
        is_kept = lambda name: name == "main" and not _is_fortran(unit.file)  # noqa: E731
        return {name for name in found - others if is_kept(name) or not _GENERATED.match(name)}

    found = set().union(*builds.pool.map(users_symbols, builds.units))
    comparison.symbols = len(found)
    comparison.without_row = sorted(found - _demangled(symbols_with_rows))


def _expected(builds, stage, symbols):
    """The values of each row, and the measured functions of the user's that have none."""
    gcc_pass, stage_flags = oracle.NAMED_STAGES.get(stage, (stage, ()))
    words = [*(w for w in stage_flags if w not in oracle.SKIP_BACK_END), *oracle.COMMON_FLAGS]
    rows = {}
    for (file, name, line), own in symbols.items():
        path = Path(file).resolve()
        for each in [name.rpartition("::")[2]] if _is_fortran(path) else own:
            rows[oracle.Function(path, each, line)] = file, name, line
    expected, unclaimed = {}, set()

    def gather(more_words, wanted):
        results = builds.pool.map(
            lambda unit: builds.measure(unit, gcc_pass, [*words, *more_words(unit)]), builds.units
        )
        for unit, measured in zip(builds.units, results, strict=True):
            own = {}
            # Of a constructor's or destructor's clones, the one for a complete object counts.
            for function, origin, values in sorted(measured, key=_clone_order):
                if function in rows:
                    own.setdefault(rows[function], (function.file == unit.file, values))
                elif origin == "user" and "." not in function.name and wanted is symbols:
                    unclaimed.add(function)
            for row, (is_own_file, values) in own.items():
                if row in wanted and (is_own_file or row not in expected):
                    expected[row] = values

    gather(lambda unit: [], symbols)
    dropped = {row for row in symbols.keys() - expected.keys() if not _is_fortran(Path(row[0]))}
    if dropped:
        places = {f"{Path(file).resolve()}:{line}" for file, _, line in dropped}
        kept = [*oracle_compare.APART[True], *(f"-fplugin-arg-oracle-keep={p}" for p in places)]
        gather(lambda unit: kept, dropped)  # This also instantiates members that nobody uses.
    return expected, sorted(unclaimed)


def _clone_order(measured):
    return measured.function.name.replace("D0E", "D3E")
