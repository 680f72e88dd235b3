"""States the GIMPLE facts of one translation unit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from ..errors import Problem
from ..project.hints import first_error
from ..units import GIMPLE, REPORT_HINT, FunctionKey, Job, UnitFacts
from .authorship import Authorship
from .body import BodyWriter
from .compiler import CompileError
from .dumps import Compilation, Dumps, dump_unit
from .dwarf import Entry
from .job_flags import compile_flags, environment_of
from .keeping import context_of, dump_kept
from .omissions import Omissions, mentions_wide_types
from .probes import function_result
from .reader import CUT_SHORT, DumpedFunction, Locations, read_function
from .symbols import Symbol, Symbols
from .syntax import Function
from .types import Types

_ALL_TYPES = "-fno-eliminate-unused-debug-types"
_LINES_SHOWN = 5

_Own = tuple[DumpedFunction, Symbol, Entry, FunctionKey]


def read_gimple(job: Job) -> UnitFacts:
    return _UnitReader(job).read()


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
        facts = UnitFacts(job)
        dumps = self._dump(flags, facts)
        facts.note_files(dumps.files_read)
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
        own = self._own_functions(dumps, symbols, authorship)
        needed = self._needed(dumps, own)
        for dumped, symbol, entry, key in own:
            result.functions[key] = symbol.entity
            out.enter_function(symbol.entity)
            if dumped.name not in needed:
                result.unreadable.add(key)
                continue
            function = read_function(dumped, locations)
            if CUT_SHORT in function.unrecognised:
                raise CompileError(f"error: GCC's dump was cut short, inside `{key.function}`")
            if function.unrecognised:
                result.gaps[key] = {GIMPLE}
                result.problems.append(_unrecognised(key, function))
                continue
            BodyWriter(function, symbol, entry, symbols).write(omissions)
        symbols.finish()
        self._find_discarded(dumps, authorship, facts)
        return facts, types.unknown

    def _dump(self, flags: Sequence[str], facts: UnitFacts) -> Dumps:
        job, unit = self._job, self._job.unit
        words = [*flags, *job.stage.flags]
        compilation = Compilation(
            job.compiler, unit.source, unit.directory, words, job.stage.gcc_pass
        )
        if job.keep is None:
            return dump_unit(compilation)
        dumps, refused = dump_kept(compilation, job.keep)
        for name in job.keep.wanted:
            if name in refused:
                facts.result.refused[name] = first_error(unit, str(refused[name]), job.names)[0]
        return replace(dumps, definitions=[])

    def _needed(self, dumps: Dumps, own: Sequence[_Own]) -> set[str]:
        """Reading all of a large unit again, for a few kept functions, would double its cost."""
        if (keep := self._job.keep) is None:
            return {function.name for function in dumps.functions}
        wanted = set(keep.wanted)
        names = [dumped.name for dumped, _, _, key in own if key.function in wanted]
        return context_of(dumps.functions, names)

    def _own_functions(self, dumps: Dumps, symbols: Symbols, authorship: Authorship) -> list[_Own]:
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
        """The debug dump defines the functions that something leads to, and no others."""
        dumped = {key.function for key in facts.result.functions}
        used = {e.get("name") for entries in dumps.debug.definitions.values() for _, e in entries}
        facts.result.discarded = {
            FunctionKey(facts.file_name(found.file), found.name, found.line): found.name not in used
            for found in dumps.definitions
            if found.name not in dumped and authorship.is_users(found.file)
        }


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
