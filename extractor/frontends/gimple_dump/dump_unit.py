"""States the GIMPLE facts of one translation unit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from ...errors import Problem
from ...facts.unit_result import FunctionKey
from ...toolchain.authorship import Authorship
from ...toolchain.dwarf import Entry
from ...toolchain.processes import CompileError
from ...toolchain.result_probes import function_result
from ..front_end import REPORT_HINT, UnitFacts
from ..kept_functions import note_refused
from .dump_body import BodyWriter
from .dump_compilation import Compilation, Dumps, dump_unit
from .dump_kept import context_of, dump_kept
from .dump_places import restore_written_places
from .dump_reader import CUT_SHORT, DumpedFunction, Locations, read_function
from .dump_repairs import Omissions, mentions_wide_types
from .dump_symbols import Symbol, Symbols
from .dump_syntax import Function
from .dump_types import Types

_ALL_TYPES = "-fno-eliminate-unused-debug-types"
_LINES_SHOWN = 5
_NUMBERED_ONLY_IN_SYMBOL = (".constprop", ".isra")

_Own = tuple[DumpedFunction, Symbol, Entry, FunctionKey]


class UnitReader:
    def __init__(self, facts: UnitFacts, front_end: str) -> None:
        self._facts, self._job, self._front_end = facts, facts.job, front_end
        self._environment = facts.job.environment()

    def read(self) -> None:
        facts, flags = self._facts, self._job.compile_flags()
        if not self._read(flags):
            return
        facts.clear()
        if unknown_types := self._read([*flags, _ALL_TYPES]):
            message = f"types in GCC's dump not understood: {', '.join(sorted(unknown_types))}"
            facts.result.problems.append(Problem(facts.result.file, message, REPORT_HINT))

    def _read(self, flags: Sequence[str]) -> set[str]:
        """States the facts, and gives the types that could not be resolved."""
        facts, job, unit = self._facts, self._job, self._job.unit
        dumps = self._dump(flags, facts)
        facts.note_files(dumps.files_read)
        out, result = facts.out, facts.result
        types = Types(dumps.debug, self._environment.macros)
        probe = cache(partial(function_result, job.compiler, unit.source, unit.directory, flags))
        symbols = Symbols(facts, dumps.debug, types, probe, dumps.aliases)

        folders = self._environment.system_folders
        authorship = Authorship(unit, folders, dumps.debug.defines_public_function)
        restore_written_places(dumps, unit, Authorship(unit, folders, lambda file: False))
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
                result.gaps[key] = {self._front_end}
                result.problems.append(_unrecognised(key, function))
                continue
            BodyWriter(function, symbol, entry, symbols).write(omissions)
        symbols.finish()
        self._find_discarded(dumps, authorship, facts)
        return types.unknown

    def _dump(self, flags: Sequence[str], facts: UnitFacts) -> Dumps:
        job, unit = self._job, self._job.unit
        words = [*flags, *job.stage.flags]
        compilation = Compilation(
            job.compiler, unit.source, unit.directory, words, job.stage.gcc_pass
        )
        if job.keep is None:
            return dump_unit(compilation)
        dumps, refused = dump_kept(compilation, job.keep)
        note_refused(facts, refused)
        return replace(dumps, definitions=[])

    def _needed(self, dumps: Dumps, own: Sequence[_Own]) -> set[str]:
        """Chooses the bodies to read. All, for a few kept functions, would double a unit's cost."""
        if (keep := self._job.keep) is None:
            return {function.name for function in dumps.functions}
        wanted = set(keep.wanted)
        names = [dumped.name for dumped, _, entry, _ in own if entry.get("name") in wanted]
        return context_of(dumps.functions, names)

    def _own_functions(self, dumps: Dumps, symbols: Symbols, authorship: Authorship) -> list[_Own]:
        """Declares every dumped function, and gives those that the user wrote."""
        own = []
        claimed: set[Entry] = set()
        made: list[tuple[DumpedFunction, Entry]] = []
        for dumped in dumps.functions:
            entry = symbols.unclaimed_definition(dumped.name, claimed)
            place = entry.place if entry else None
            origin = None if place else symbols.origin_of(dumped.name)
            if origin and origin.place and authorship.is_users(origin.place.file):
                made.append((dumped, origin))
                continue
            returns = symbols.types.parse(dumped.return_type_text, place and place._replace(line=0))
            symbol = symbols.function(dumped.uid, dumped.name, entry, returns)
            symbols.state_attributes(symbol, dumped.attributes)
            if entry and place and authorship.is_users(place.file):
                key = FunctionKey(symbols.file_name(place.file), entry.get("name"), place.line)
                own.append((dumped, symbol, entry, key))
        return [*own, *self._offshoots(made, own, symbols)]

    def _offshoots(
        self, made: Sequence[tuple[DumpedFunction, Entry]], own: Sequence[_Own], symbols: Symbols
    ) -> Iterator[_Own]:
        """Declares the functions that GCC made of the user's, each given with its origin."""
        origins, namesakes = {entry: symbol for _, symbol, entry, _ in own}, Counter[str]()
        for dumped, origin in made:
            place, name = origin.place, dumped.name
            assert place is not None
            if dumped.uid is None and namesakes[name]:
                continue  # GCC 11 prints nothing that tells two such clones apart.
            if name.endswith(_NUMBERED_ONLY_IN_SYMBOL):
                name += f".{namesakes[name]}"
            namesakes[dumped.name] += 1
            returns = symbols.types.parse(dumped.return_type_text, place._replace(line=0))
            symbol = symbols.offshoot(dumped, name, place, returns)
            if origin not in origins:
                origins[origin] = symbols.function(
                    None, origin.get("name"), origin, symbols.types.of(origin)
                )
            self._facts.out.add("function_origin", symbol.entity, origins[origin].entity)
            key = FunctionKey(symbols.file_name(place.file), name, place.line)
            self._facts.result.origins[key] = key._replace(function=origin.get("name"))
            yield dumped, symbol, origin, key

    def _find_discarded(self, dumps: Dumps, authorship: Authorship, facts: UnitFacts) -> None:
        """Finds the functions without a body. The debug dump defines only those that are used."""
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
