"""Reads the modules of an IR file or an object, or what clang makes of a source file."""

from collections import Counter
from dataclasses import dataclass

from ...errors import Problem
from ...project.languages import CXX
from ...project.path_names import printable
from ..front_end import REPORT_HINT, UnitFacts, UnreadableError
from .bitcode_containers import NoBitcodeError, modules_in
from .clang_compilation import Compilation
from .function_origins import Origins
from .function_rows import Rows, authorship_of, rows_of_ir, rows_of_source, unused_key
from .instruction_listing import DEBUG, Originals
from .ir_body import Body
from .ir_loading import load, producer_of
from .ir_module import Function, Module
from .ir_names import plain_name
from .ir_symbols import Symbols
from .loader_client import LoadError
from .pending_facts import Draft
from .unused_lambdas import is_call_operator, may_lack_lambdas, twins

_AS_GIVEN = ("llvm_original", "llvm_added_block", "llvm_declaration")
_OF_SYMBOLS = (
    "symbol_name",
    "symbol_flag",
    "symbol_variable",
    "symbol_function",
    "initial_address",
)
_EMBEDDING_HINT = "name its source, or build it with clang and -fembed-bitcode or -flto"


@dataclass(frozen=True)
class _Reading:
    module: Module
    origins: Origins
    originals: Originals | None
    broken: dict[Function, LoadError]

    def declarations(self) -> list[str]:
        return (self.originals or self.module).declarations()


def read_ir(facts: UnitFacts) -> None:
    """States the facts of an IR file. A module that can't be read costs only its own rows."""
    content, names = facts.job.unit.source.read_bytes(), Counter[str]()
    try:
        modules = modules_in(content)
    except NoBitcodeError:
        problem = Problem(facts.own_file, "holds no LLVM bitcode", _EMBEDDING_HINT)
        raise UnreadableError(problem) from None
    except LoadError as error:
        raise UnreadableError(_problem(facts.own_file, error, content)) from None
    failures: list[Problem] = []
    for number, each in enumerate(modules, 1):
        try:
            reading = _read(facts, each, is_source=False)
        except LoadError as error:
            which = f"module {number} of {len(modules)} " if len(modules) > 1 else ""
            failures.append(_problem(facts.own_file, error, each, which))
            continue
        rows = rows_of_ir(facts, reading.module, names)
        _state(facts, reading, rows)
        _state_declarations(facts, reading.declarations())
        for key in rows.values():
            facts.out.add("function_module", facts.result.functions[key], facts.own_file)
    if len(failures) == len(modules):
        raise UnreadableError(failures[0])
    facts.result.problems += failures


def read_source(facts: UnitFacts, flags: list[str]) -> None:
    compilation, is_fixed = Compilation(facts, flags), not facts.job.stage.uses_own_flags
    content = compilation.with_unused_functions() if is_fixed else compilation.as_built()
    is_whole = is_fixed and not facts.result.problems
    reading = _read_compiled(facts, content)
    module = reading.module
    _state(facts, reading, rows_of_source(facts, module, reading.origins))
    # It is featlog that has asked for debug information.
    _state_declarations(facts, [x for x in reading.declarations() if not x.startswith(DEBUG)])
    for clone in module.stand_ins:
        module.function_entity(clone.symbol)
    if is_whole and facts.job.unit.language == CXX:
        files = filter(authorship_of(facts, module).is_users, facts.files_read or ())
        if may_lack_lambdas(facts, module, files) and (more := compilation.with_unused_lambdas()):
            _add_lambdas(facts, module, _read_compiled(facts, more))


def _add_lambdas(facts: UnitFacts, first: Module, reading: _Reading) -> None:
    known = twins(first, reading.module)
    reading.module.borrow(first, known)
    origins = dict(facts.result.origins)
    rows = rows_of_source(facts, reading.module, reading.origins)
    facts.result.origins = origins
    new: Rows = {}
    for function, key in rows.items():
        if function not in known and is_call_operator(function):
            new[function] = unused_key(key, {*facts.result.functions, *new.values()})
    _state(facts, reading, new)


def _read_compiled(facts: UnitFacts, content: bytes) -> _Reading:
    try:
        return _read(facts, modules_in(content)[0], is_source=True)
    except LoadError as error:
        raise UnreadableError(_problem(facts.own_file, error, content)) from None


def _read(facts: UnitFacts, content: bytes, *, is_source: bool) -> _Reading:
    stage = facts.job.stage
    loaded = load(content, stage.llvm_passes, is_fresh=is_source and not stage.uses_own_flags)
    module = Module(loaded.text, facts)
    origins = Origins(module)
    module.stand_ins |= origins.defaults
    originals = None
    if loaded.given is not None and any(map(facts.out.wants, _AS_GIVEN)):
        originals = Originals(loaded.given, module)
    broken = {module.definitions[number]: error for number, error in loaded.broken.items()}
    return _Reading(module, origins, originals, broken)


def _problem(file: str, error: LoadError, content: bytes, which: str = "") -> Problem:
    producer = producer_of(content)
    origin = f"it was written by {producer}" if producer else "it does not say what wrote it"
    message = f"{which}can't be read as LLVM IR: {printable(error.cause)} ({origin})"
    return Problem(file + error.place, message, _version_hint())


def _version_hint() -> str:
    from llvmlite import __version__ as version

    return (
        f"llvmlite {version} reads it here. IR from a newer LLVM needs a newer llvmlite; text from "
        "before LLVM 14 can be made bitcode with its own `llvm-as`"
    )


def _state(facts: UnitFacts, reading: _Reading, rows: Rows) -> None:
    module, result = reading.module, facts.result
    for function, key in rows.items():
        function.name = key.function
    for function, key in rows.items():
        result.functions[key] = entity = module.function_entity(function.symbol)
        if problem := _state_body(facts, reading, function, entity):
            result.unreadable.add(key)
            result.problems.append(problem)
        for whole in reading.origins.made_of.get(function, ()):
            facts.out.add("function_origin", entity, module.function_entity(whole.symbol))
    if any(map(facts.out.wants, _OF_SYMBOLS)):
        Symbols(facts, module).state(rows)


def _state_body(
    facts: UnitFacts, reading: _Reading, function: Function, entity: int
) -> Problem | None:
    loss = f"the cells of `{function.name}` are empty"
    if refusal := reading.broken.get(function):
        message = f"{loss}: LLVM can't read it: {printable(refusal.cause)}"
        return Problem(facts.own_file + refusal.place, message, _version_hint())
    draft = Draft(facts.out, entity)
    try:
        blocks = Body(reading.module, function, entity, draft).state()
        if reading.originals:
            reading.originals.state(draft, function, blocks)
    except (ValueError, LookupError, ArithmeticError, AssertionError, RecursionError) as error:
        message = f"{loss}: its IR was not understood ({type(error).__name__}: {error})"
        return Problem(facts.own_file, message, REPORT_HINT)
    draft.commit()
    return None


def _state_declarations(facts: UnitFacts, symbols: list[str]) -> None:
    for symbol in symbols:
        facts.out.add("llvm_declaration", facts.own_file, plain_name(symbol))
