"""What decides a unit's facts, apart from the content of its headers."""

import hashlib
import importlib.util
import json
import os
import sys
from functools import cache
from pathlib import Path

from ..gimple.job_flags import environment_of, own_flags
from ..snapshot import Snapshot
from ..units import SOURCE, Job

_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX", "SOURCE_DATE_EPOCH")
_RUN_UNKNOWN_CODE = ("-fplugin", "-wrapper")
_EXTRACTOR = Path(__file__).parents[1]
_STATES_FACTS = ("*.py", "gimple/*.py", "project/*.py", "source/*.py")


def can_be_kept(job: Job) -> bool:
    """Nothing tells what a plugin or a wrapper reads."""
    return not any(flag.startswith(_RUN_UNKNOWN_CODE) for flag in job.unit.flags)


def key_of(job: Job, snapshot: Snapshot) -> str:
    """Raises `OSError` if the source can't be read."""
    unit = job.unit
    flags = own_flags(job)
    parts: list[object] = [
        code_digest(),
        sys.byteorder,
        sorted(job.front_ends),
        _parser_version() if SOURCE in job.front_ends else None,
        job.compiler.build,
        repr(job.stage),
        job.keep,
        [str(unit.source), str(unit.directory), flags],
        snapshot.digest_of(str(unit.source)).hex(),
        [os.environ.get(name) for name in _VARIABLES],
    ]
    # These select what lies outside the flags. Machines may share a home folder.
    if any(flag.endswith("=native") or flag.startswith(("-B", "-specs")) for flag in flags):
        parts.append(environment_of(job).build)
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


@cache
def code_digest() -> str:
    """Of the code that states facts. It stands for the schema, and can't be left out of date."""
    state = hashlib.sha256()
    for path in sorted(path for pattern in _STATES_FACTS for path in _EXTRACTOR.glob(pattern)):
        state.update(path.read_bytes())
    return state.hexdigest()


@cache
def _parser_version() -> str:
    """pycparser states its version in this file, and importing it is slow."""
    spec = importlib.util.find_spec("pycparser")
    return (
        hashlib.sha256(Path(spec.origin).read_bytes()).hexdigest() if spec and spec.origin else ""
    )
