"""Runs a cluster's jobs inside Dask's workers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Generic, TypeVar

from ...errors import FeatlogError
from ...frontends.front_end import code_digest
from ...toolchain.compiler import Compiler
from ..deadline import Overdue
from ..workers import WorkerDiedError, Workers

Result = TypeVar("Result")

# Dask runs tasks on threads, which can neither be stopped nor parse dumps at the same time.
_PROCESSES = Workers()


@dataclass(frozen=True)
class Requirements:
    kind: type[Compiler]
    cc: str
    title: str
    target: str
    packages: tuple[str, ...]
    code: str
    run: str
    """This random text makes each run look at the worker's compiler afresh."""


@dataclass(frozen=True)
class Reply(Generic[Result]):
    """Carries an exception as a value, since Dask takes some as the end of the worker."""

    value: Result | None = None
    error: BaseException | None = None


class RefusedError(Exception):
    """A worker is unfit. The argument ends a sentence that starts with the worker's name."""


def check(required: Requirements) -> Reply[None]:
    try:
        _compiler_for(required)
    except RefusedError as refusal:
        return Reply(error=refusal)
    return Reply()


def run(
    required: Requirements, function: Callable[[Compiler], Result], seconds: float | None
) -> Reply[Result]:
    from distributed import get_worker

    try:
        return Reply(_PROCESSES.call(function, _compiler_for(required), seconds))
    except RefusedError as refusal:
        return Reply(error=RefusedError(f"{get_worker().address} {refusal}"))
    except (Overdue, WorkerDiedError, FeatlogError) as error:
        return Reply(error=error)


def installed_code(packages: tuple[str, ...]) -> str:
    return " ".join(code_digest(Path(import_module(name).__path__[0])) for name in packages)


@cache
def _compiler_for(required: Requirements) -> Compiler:
    if installed_code(required.packages) != required.code:
        raise RefusedError("has another version of featlog")
    try:
        compiler = required.kind.find(required.cc)
    except FeatlogError as error:
        raise RefusedError(f"can't compile: {error}") from None
    if (compiler.title, compiler.target) != (required.title, required.target):
        raise RefusedError(
            f"has {compiler.title} for {compiler.target} as `{required.cc}`, but this "
            f"machine has {required.title} for {required.target}"
        )
    return compiler
