"""Runs translated rules in a process of their own.

pyswip has one database for a whole process, and cannot be interrupted. A child process keeps
evaluations apart, and can be stopped at a limit whatever it is doing.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path

import psutil
import pyarrow

from ...arrow_tables import rows_of, table_of
from ...check.checked_program import CheckedProgram
from ...operating_system import supervised
from ...rule_errors import EvaluationError
from ...rule_schema import Relation, Value
from .. import faults
from ..limits import Limits, runaway
from .prolog_clauses import Translation
from .prolog_terms import compound, constant, engine_constant

_HERE = Path(__file__).parent
_IDLE_MB = 48  # what Python and SWI-Prolog take before there is a fact
_MISSING = {
    "pyswip": "the Prolog engine needs pyswip: pip install pyswip",
    "swipl": "the Prolog engine needs SWI-Prolog: apt install swi-prolog-nox on Debian and Ubuntu, "
    "or brew install swi-prolog on macOS",
}
_CAUSES = {
    "division_by_zero": faults.DIVISION_BY_ZERO,
    "overflow": faults.OVERFLOW,
    "not_a_number": faults.NOT_A_NUMBER,
    "bad_conversion": faults.BAD_CONVERSION,
    "bad_substring": faults.BAD_SUBSTRING,
}
_READERS: dict[str, Callable[[bytes], Value]] = {
    "number": int,
    "unsigned": int,
    "float": float,
    "symbol": bytes.decode,
}
_translate = lru_cache(maxsize=16)(Translation)


def run(
    program: CheckedProgram,
    facts: Mapping[str, pyarrow.Table],
    outputs: tuple[str, ...],
    limits: Limits,
) -> dict[str, pyarrow.Table]:
    translation = _translate(program, outputs)
    try:
        with tempfile.TemporaryDirectory(prefix="featlog-") as name:
            folder = Path(name)
            (folder / "rules.pl").write_text(translation.text, encoding="latin-1")
            _write_facts(folder / "facts.pl", translation, facts)
            _run_worker(folder, translation, limits)
            sections = (folder / "results").read_bytes().split(b"\xfd")
    except OSError as error:
        raise EvaluationError(f"cannot run the Prolog engine: {error}") from None
    return {
        key: _read_relation(program.relations[key], section)
        for key, section in zip(outputs, sections[:-1], strict=True)
    }


def _write_facts(path: Path, translation: Translation, facts: Mapping[str, pyarrow.Table]) -> None:
    with path.open("w", encoding="latin-1") as file:
        for key, table in facts.items():
            name = f"r{translation.numbers[key]}"
            primitives = [column.primitive for column in translation.program.relations[key].columns]
            file.writelines(
                f"{compound(name, map(engine_constant, row, primitives))}.\n"
                for row in rows_of(table)
            )


def _read_relation(relation: Relation, data: bytes) -> pyarrow.Table:
    readers = [_READERS[column.primitive] for column in relation.columns]
    rows = [
        tuple(read(field) for read, field in zip(readers, line.split(b"\xff"), strict=False))
        for line in data.split(b"\xfe")[:-1]
    ]
    return table_of(relation, rows)


def _run_worker(folder: Path, translation: Translation, limits: Limits) -> None:
    runtime = constant(str(_HERE / "runtime.pl"))
    room = min(limits.memory_mb * 2**20, 2**46)
    goal = f"consult({runtime}), main({constant(str(folder))}, {room})"
    # -P keeps this folder's modules from hiding the standard library's.
    command = [sys.executable, "-P", str(_HERE / "prolog_worker.py"), goal]
    with (
        (folder / "events").open("w") as events,
        (folder / "errors").open("w") as errors,
        supervised(command, stdout=events, stderr=errors) as worker,
    ):
        broken_limit = _watch(worker, limits)
    reports = [line.split() for line in (folder / "events").read_text().splitlines()]
    started = [int(report[1]) for report in reports if report[:1] == ["stratum"]]
    match reports[-1] if reports else []:
        case ["done"]:
            return
        case ["missing", package]:
            raise EvaluationError(_MISSING[package])
        case ["fault", site, cause]:
            raise translation.faults.error(int(site), _CAUSES[cause])
        case ["memory"]:
            broken_limit = limits.memory_limit
    if broken_limit and started:
        raise runaway(translation.strata[started[-1]], translation.program.relations, broken_limit)
    if broken_limit:
        raise EvaluationError(f"loading the rules and facts into Prolog went over {broken_limit}")
    complaint = (folder / "errors").read_text(errors="replace").strip()[-2000:]
    raise EvaluationError(f"SWI-Prolog stopped with status {worker.returncode}: {complaint}")


def _watch(worker: subprocess.Popen[bytes], limits: Limits) -> str | None:
    deadline = time.monotonic() + limits.seconds
    while worker.poll() is None:
        if time.monotonic() > deadline:
            return limits.time_limit
        if psutil.Process(worker.pid).memory_info().rss / 2**20 > limits.memory_mb + _IDLE_MB:
            return limits.memory_limit
        time.sleep(0.005)
    return None
