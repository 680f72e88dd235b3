"""Reads one module: an IR file, or what clang makes of a source file."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ...errors import Problem, UnbuiltFunction
from ...facts.results import FunctionKey
from ...project.hints import first_error
from ...project.names import printable
from ...toolchain.authorship import Authorship
from ...toolchain.inputs import listed_files, listing_flags
from ...toolchain.invocation import scratch_folder, unit_words
from ...toolchain.pipes import Pipe
from ...toolchain.processes import CompileError
from ..base import UnitFacts, UnreadableError
from .body import Body
from .loading import LoadError, load, producer_of
from .module import Function, Module
from .names import demangled, plain_name, source_name

_DELETING_DESTRUCTOR = re.compile(r"D0Ev$")
_EVERY_DEFINITION = "-femit-all-decls"


def read_ir(facts: UnitFacts) -> None:
    """Each definition has a row, under the name of the IR file."""
    module = _module(facts, facts.job.unit.source.read_bytes(), is_fresh=False)
    defined = [each for each in module.functions.values() if each.body is not None]
    names = _told_apart(demangled(plain_name(each.symbol)) for each in defined)
    rows = {
        each: FunctionKey(facts.own_file, name, each.declared.line if each.declared else 0)
        for each, name in zip(defined, names, strict=True)
    }
    for entity in _state(facts, module, rows):
        facts.out.add("function_module", entity, facts.own_file)


def read_source(facts: UnitFacts, flags: list[str]) -> None:
    """The functions that the user wrote have rows, under the names of their files."""
    is_fixed = not facts.job.stage.uses_own_flags
    content = _with_unused_functions(facts, flags) if is_fixed else _compiled(facts, flags)
    module = _module(facts, content, is_fresh=is_fixed)
    clones: dict[FunctionKey, list[Function]] = defaultdict(list)
    for function in _written_by_user(facts, module):
        place = function.declared
        file, line = (facts.file_name(place.path), place.line) if place else (facts.own_file, 0)
        clones[FunctionKey(file, source_name(plain_name(function.symbol)), line)].append(function)
    rows = {}
    for key, alike in clones.items():
        best = max(
            alike, key=lambda x: (not _DELETING_DESTRUCTOR.search(x.symbol), len(x.body or ""))
        )
        module.stand_ins |= dict.fromkeys(alike, best)
        rows[best] = key
    _state(facts, module, rows)
    for clone in module.stand_ins:
        module.function_entity(clone.symbol)


def _with_unused_functions(facts: UnitFacts, flags: list[str]) -> bytes:
    try:
        return _compiled(facts, [*flags, _EVERY_DEFINITION])
    except CompileError as error:
        said = str(error)
    if "amxintrin.h" in said:  # In clang 14 one of its functions is wrong, and it is seldom needed.
        with suppress(CompileError):
            return _compiled(facts, [*flags, _EVERY_DEFINITION, "-D__AMXINTRIN_H"])
    content = _compiled(facts, flags)
    cause = first_error(facts.job.unit, said, facts.job.names)[0]
    message = f"its unused functions have no rows, since clang can't compile one: {cause}"
    facts.result.problems.append(UnbuiltFunction(facts.own_file, message))
    return content


def _compiled(facts: UnitFacts, flags: list[str]) -> bytes:
    job = facts.job
    with scratch_folder() as folder:
        output = folder / "unit.bc"
        with Pipe(folder, "rule") as rule:
            words = [*flags, *listing_flags(rule), "-emit-llvm", "-c", "-o", str(output)]
            job.compiler.run([*words, *unit_words(job.unit)], job.unit.directory)
        facts.note_files(listed_files(rule))
        return output.read_bytes()


def _module(facts: UnitFacts, content: bytes, *, is_fresh: bool) -> Module:
    try:
        return Module(load(content, facts.job.stage.llvm_passes, is_fresh=is_fresh), facts)
    except LoadError as error:
        raise UnreadableError(_problem(facts.own_file, error, producer_of(content))) from None


def _problem(file: str, error: LoadError, producer: str | None) -> Problem:
    from llvmlite import __version__ as version

    cause, place = error.args
    origin = f"it was written by {producer}" if producer else "it does not say what wrote it"
    hint = (
        f"llvmlite {version} reads it here. IR from a newer LLVM needs a newer llvmlite; text from "
        "before LLVM 14 can be made bitcode with its own `llvm-as`"
    )
    return Problem(file + place, f"can't be read as LLVM IR: {printable(cause)} ({origin})", hint)


def _written_by_user(facts: UnitFacts, module: Module) -> Iterator[Function]:
    defined = [each for each in module.functions.values() if each.body is not None]
    public = [each for each in defined if not (each.is_static or each.is_mergeable)]
    with_public = {each.declared.path for each in public if each.declared}
    job = facts.job
    authorship = Authorship(job.unit, job.environment().system_folders, with_public.__contains__)
    for function in defined:
        if place := function.declared:
            if place.line and not place.is_generated and authorship.is_users(place.path):
                yield function
        elif function in public:  # It is marked `nodebug`.
            yield function


def _told_apart(names: Iterable[str]) -> Iterator[str]:
    seen = Counter[str]()
    for name in names:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} #{seen[name]}"


def _state(facts: UnitFacts, module: Module, rows: dict[Function, FunctionKey]) -> list[int]:
    for function, key in rows.items():
        function.name = key.function
    entities = [module.function_entity(function.symbol) for function in rows]
    for (function, key), entity in zip(rows.items(), entities, strict=True):
        facts.result.functions[key] = entity
        Body(module, function, entity).state()
    for function in module.functions.values():
        if function.body is None:
            facts.out.add("llvm_declaration", facts.own_file, plain_name(function.symbol))
    return entities
