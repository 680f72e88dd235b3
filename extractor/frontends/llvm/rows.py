"""Chooses the functions of a module that have rows, and names them."""

import re
from collections import Counter, defaultdict
from collections.abc import Container

from ...facts.results import FunctionKey
from ...toolchain.authorship import Authorship
from ..base import UnitFacts
from .module import Function, Module
from .names import demangled, source_name
from .origins import Origins

_DELETING_DESTRUCTOR = re.compile(r"D0Ev$")
_DEFAULT_VERSION = re.compile(r"\.default(\.\d+)?$")
# The digits stand for the file's place on the disk.
_OFFLOADED = re.compile(r"__omp_offloading_[0-9a-f]+_[0-9a-f]+_.*(_l\d+)")

Rows = dict[Function, FunctionKey]


def rows_of_ir(facts: UnitFacts, module: Module, seen: Counter[str]) -> Rows:
    """Each definition has a row, under the name of the IR file."""
    rows = {}
    for function in module.definitions:
        name = demangled(function.symbol_text)
        seen[name] += 1
        name = name if seen[name] == 1 else f"{name} #{seen[name]}"
        line = function.declared.line if function.declared else 0
        rows[function] = FunctionKey(facts.own_file, name, line)
    return rows


def authorship_of(facts: UnitFacts, module: Module) -> Authorship:
    with_public = {x.declared.path for x in module.definitions if x.declared and x.is_public}
    job = facts.job
    return Authorship(job.unit, job.environment().system_folders, with_public.__contains__)


def rows_of_source(facts: UnitFacts, module: Module, origins: Origins) -> Rows:
    """What the user wrote has rows, under the names of their files, and so has what is made of it.

    The clones of a constructor, say, get the one with the row as their stand-in.
    """
    authorship = authorship_of(facts, module)
    clones: dict[FunctionKey, list[Function]] = defaultdict(list)
    for function in module.definitions:
        if function not in origins.made_of and _is_written_by_user(function, authorship):
            symbol = _DEFAULT_VERSION.sub("", function.symbol_text)
            clones[_key(facts, function, source_name(symbol))].append(function)
    rows = {}
    for key, alike in clones.items():
        best = max(
            alike, key=lambda x: (not _DELETING_DESTRUCTOR.search(x.symbol), len(x.body or ""))
        )
        module.stand_ins |= dict.fromkeys(alike, best)
        rows[best] = key
    for made, wholes in origins.made_of.items():
        if made not in origins.resolvers:
            _add_made(facts, module, rows, made, wholes, authorship, origins)
    return rows


def unused_key(key: FunctionKey, taken: Container[FunctionKey]) -> FunctionKey:
    new, number = key, 1
    while new in taken:
        number += 1
        new = key._replace(function=f"{key.function} #{number}")
    return new


def _add_made(
    facts: UnitFacts,
    module: Module,
    rows: Rows,
    made: Function,
    wholes: list[Function],
    authorship: Authorship,
    origins: Origins,
) -> None:
    place = made.declared
    whole = next(filter(rows.__contains__, (module.stand_ins.get(x, x) for x in wholes)), None)
    if whole is None:
        if place and place.path and authorship.is_users(place.path) and _holds_code(made, wholes):
            rows[made] = _key(facts, made, source_name(made.symbol_text))
        return
    is_version = whole in origins.defaults.values() and made.is_static == whole.is_static
    if is_version and not facts.job.stage.uses_own_flags and place == whole.declared:
        module.stand_ins[made] = whole  # No pass has made the versions differ yet.
        return
    key = _key(facts, made, _name_of_part(made, whole))
    if not key.line:
        key = rows[whole]._replace(function=key.function)
    rows[made] = key = unused_key(key, facts.result.origins)
    facts.result.origins[key] = rows[whole]


def _holds_code(made: Function, wholes: list[Function]) -> bool:
    return made.declared is not None and bool(made.declared.line or wholes)


def _name_of_part(part: Function, whole: Function) -> str:
    """One that is not called after its whole, as `.omp_outlined.` is not, gets that name first."""
    name = _OFFLOADED.sub(r".omp_offloading\1", part.symbol_text)
    if not name.startswith((".", "__captured")):
        return source_name(name)
    return source_name(".".join([whole.symbol_text, *filter(None, name.split("."))]))


def _key(facts: UnitFacts, function: Function, name: str) -> FunctionKey:
    if place := function.declared:
        return FunctionKey(facts.file_name(place.path), name, place.line)
    return FunctionKey(facts.own_file, name, 0)


def _is_written_by_user(function: Function, authorship: Authorship) -> bool:
    if place := function.declared:
        return bool(place.line) and not place.is_generated and authorship.is_users(place.path)
    return function.is_public  # It is marked `nodebug`.
