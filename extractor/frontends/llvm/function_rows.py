"""Chooses the functions of a module that have rows, and names them."""

import re
from collections import Counter, defaultdict
from collections.abc import Container

from ...facts.unit_result import FunctionKey
from ...project.languages import C
from ...toolchain.authorship import Authorship
from ..front_end import UnitFacts
from .function_origins import Origins
from .ir_module import Function, Module
from .ir_names import demangled, source_name

_DELETING_DESTRUCTOR = re.compile(r"D0Ev$")
_DEFAULT_VERSION = re.compile(r"\.default(\.\d+)?$")
# The digits stand for the file's place on the disk.
_OFFLOADED = re.compile(r"__omp_offloading_[0-9a-f]+_[0-9a-f]+_.*(_l\d+)")

Rows = dict[Function, FunctionKey]


def rows_of_ir(facts: UnitFacts, module: Module, seen: Counter[str]) -> Rows:
    """Gives each definition a row, under the name of the IR file."""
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
    """Gives rows to what the user wrote, under its files' names, and to what is made of it.

    The clones of a constructor, say, get the one with the row as their stand-in.
    """
    authorship, is_c = authorship_of(facts, module), facts.job.unit.language == C
    clones: dict[FunctionKey, list[Function]] = defaultdict(list)
    for function in module.definitions:
        if function not in origins.made_of and _is_users(function, authorship, is_c):
            clones[_key(facts, function, _written_name(function, is_c))].append(function)
    rows = {}
    for key, alike in clones.items():
        best = max(
            alike, key=lambda x: (not _DELETING_DESTRUCTOR.search(x.symbol), len(x.body or ""))
        )
        module.stand_ins |= dict.fromkeys(alike, best)
        rows[best] = key
    for made, wholes in origins.made_of.items():
        whole = next((x for x in map(module.stand_in, wholes) if x in rows), None)
        if made in origins.resolvers:
            continue
        if whole is None:
            if made.declared and made.declared.line and authorship.is_users(made.declared.path):
                rows[made] = _key(facts, made, source_name(made.symbol_text))
        elif made.declared == whole.declared and not facts.job.stage.uses_own_flags:
            module.stand_ins[made] = whole  # It is a version, which no pass has changed yet.
        else:
            rows[made] = _key_of_part(facts, made, whole, rows[whole])
            facts.result.origins[rows[made]] = rows[whole]
    return rows


def unused_key(key: FunctionKey, taken: Container[FunctionKey]) -> FunctionKey:
    new, number = key, 1
    while new in taken:
        number += 1
        new = key._replace(function=f"{key.function} #{number}")
    return new


def _key_of_part(
    facts: UnitFacts, part: Function, whole: Function, key_of_whole: FunctionKey
) -> FunctionKey:
    key = _key(facts, part, _name_of_part(part, whole))
    if not key.line:
        key = key_of_whole._replace(function=key.function)
    return unused_key(key, facts.result.origins)


def _name_of_part(part: Function, whole: Function) -> str:
    """Names a part after its whole, if the compiler has not, as with `.omp_outlined.`."""
    name = _OFFLOADED.sub(r".omp_offloading\1", part.symbol_text)
    if not name.startswith((".", "__captured")):
        return source_name(name)
    return source_name(".".join([whole.symbol_text, *filter(None, name.split("."))]))


def _key(facts: UnitFacts, function: Function, name: str) -> FunctionKey:
    if place := function.declared:
        return FunctionKey(facts.file_name(place.path), name, place.line)
    return FunctionKey(facts.own_file, name, 0)


def _written_name(function: Function, is_c: bool) -> str:
    symbol = _DEFAULT_VERSION.sub("", function.symbol_text)
    if is_c and function.declared and symbol.isidentifier() and not symbol.startswith("_Z"):
        return function.declared.name or symbol  # They differ after an `asm` label.
    return source_name(symbol)


def _is_users(function: Function, authorship: Authorship, is_c: bool) -> bool:
    if place := function.declared:
        is_implicit = place.is_generated and not is_c  # In C, only an attribute says so.
        return bool(place.line) and not is_implicit and authorship.is_users(place.path)
    return function.is_public  # It is marked `nodebug`.
