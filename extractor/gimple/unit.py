"""States the GIMPLE facts of one translation unit."""

from collections.abc import Sequence
from functools import cache, partial

from ..errors import Problem
from ..project import stage_flags, target_flags
from ..units import GIMPLE, REPORT_HINT, FunctionKey, Job, UnitFacts
from .authorship import Authorship
from .body import BodyWriter
from .compiler import CompileError, Environment, environment
from .dumps import KEEPER, Dumps, dump_unit, function_result
from .dwarf import Entry
from .omissions import Omissions, mentions_wide_types
from .reader import DumpedFunction, Locations, read_function
from .symbols import Symbol, Symbols
from .syntax import Function
from .types import Types

_ALL_TYPES = "-fno-eliminate-unused-debug-types"
_LINES_SHOWN = 5


def read_gimple(job: Job) -> UnitFacts:
    return _UnitReader(job).read()


def compile_flags(job: Job) -> list[str]:
    """The project's flags, as they are when GCC makes its dumps."""
    flags = stage_flags(job.unit.flags, keep_optimisation=job.stage.uses_own_flags)
    macros = environment_of(job).macros
    if not job.stage.uses_own_flags and "_OPENMP" in macros:
        # GCC would move parallel regions out of the function that the user wrote them in.
        flags += ["-fno-openmp", f"-D_OPENMP={macros['_OPENMP']}"]
    return flags


def environment_of(job: Job) -> Environment:
    flags = stage_flags(job.unit.flags, keep_optimisation=job.stage.uses_own_flags)
    return environment(job.compiler, tuple(target_flags(flags)), job.unit.directory)


class _UnitReader:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._flags = compile_flags(job)
        self._environment = environment_of(job)

    def read(self) -> UnitFacts:
        facts, unknown_types = self._read(self._flags)
        if unknown_types:
            facts, unknown_types = self._read([*self._flags, _ALL_TYPES])
        if unknown_types:
            message = f"types in GCC's dump not understood: {', '.join(sorted(unknown_types))}"
            facts.result.problems.append(Problem(facts.result.file, message, REPORT_HINT))
        return facts

    def _read(self, flags: Sequence[str]) -> tuple[UnitFacts, set[str]]:
        job, unit = self._job, self._job.unit
        dumps = self._dump(flags)
        facts = UnitFacts(job)
        facts.files_read += dumps.files_read
        out, result = facts.out, facts.result
        types = Types(dumps.debug, self._environment.macros)
        probe = cache(partial(function_result, job.compiler, unit.source, unit.directory, flags))
        symbols = Symbols(facts, dumps.debug, types, probe)

        folders = self._environment.system_folders
        authorship = Authorship(unit, folders, dumps.debug.defines_public_function)
        locations = Locations([*dumps.debug.files, str(unit.source)])
        omissions = Omissions(
            ampersands=job.compiler.major < 12,
            temporary_types=not job.stage.in_ssa,
            wide_suffixes=mentions_wide_types(dumps.body, *dumps.debug.type_names),
        )
        for dumped, symbol, entry, key in self._own_functions(dumps, symbols, authorship):
            function = read_function(dumped, locations)
            result.functions[key] = symbol.entity
            out.enter_function(symbol.entity)
            if function.unrecognised:
                result.gaps[key] = {GIMPLE}
                result.problems.append(_unrecognised(key, function))
                continue
            BodyWriter(function, symbol, entry, symbols).write(omissions)
        symbols.finish()
        self._find_discarded(dumps, authorship, facts)
        return facts, types.unknown

    def _dump(self, flags: Sequence[str]) -> Dumps:
        """Where it changes no other function, what GCC discarded of this file is kept at once.

        That spares reading the whole dump a second time.
        """
        job, source = self._job, self._job.unit.source
        dump = partial(dump_unit, job.compiler, job.stage, source, job.unit.directory, flags)
        first = dump(job.keep)
        if job.keep or not job.stage.is_local:
            return first
        dumped = {function.name for function in first.functions}
        defined = dict.fromkeys(each.name for each in first.definitions if each.file == str(source))
        if not (absent := [name for name in defined if name not in dumped]):
            return first
        try:
            second = dump(absent)
        except CompileError:
            return first
        # __INCLUDE_LEVEL__ and __BASE_FILE__ show the code that it is now included.
        has_more = dumped < {function.name for function in second.functions}
        return second if has_more and KEEPER not in second.body else first

    def _own_functions(
        self, dumps: Dumps, symbols: Symbols, authorship: Authorship
    ) -> list[tuple[DumpedFunction, Symbol, Entry, FunctionKey]]:
        """Declares every dumped function, and gives those that the user wrote."""
        own = []
        claimed: set[Entry] = set()
        for dumped in dumps.functions:
            entry = symbols.unclaimed_definition(dumped.name, claimed)
            place = entry.place if entry else None
            returns = symbols.types.parse(dumped.return_type_text, place and place._replace(line=0))
            symbol = symbols.function(dumped.uid, dumped.name, entry, returns)
            if entry and place and authorship.is_users(place.file):
                key = FunctionKey(symbols.file_name(place.file), entry.get("name"), place.line)
                own.append((dumped, symbol, entry, key))
        return own

    def _find_discarded(self, dumps: Dumps, authorship: Authorship, facts: UnitFacts) -> None:
        dumped = {key.function for key in facts.result.functions}
        facts.result.discarded = [
            FunctionKey(facts.file_name(found.file), found.name, found.line)
            for found in dumps.definitions
            if found.name not in dumped and authorship.is_users(found.file)
        ]


def _unrecognised(key: FunctionKey, function: Function) -> Problem:
    lines = function.unrecognised
    shown = "".join(f"\n    {line[:200]}" for line in lines[:_LINES_SHOWN])
    more = f"\n    and {len(lines) - _LINES_SHOWN} more" if len(lines) > _LINES_SHOWN else ""
    return Problem(
        f"{key.file}:{key.line}",
        f"the cells of `{key.function}` are empty: GCC's dump has lines that were not understood:"
        f"{shown}{more}",
        REPORT_HINT,
    )
