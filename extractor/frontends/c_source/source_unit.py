"""States the source facts of one translation unit."""

from functools import cache, partial

from ...errors import Problem
from ...facts.unit_result import FunctionKey
from ...project import stage_flags, target_flags
from ...toolchain.authorship import Authorship
from ...toolchain.result_probes import function_result
from ..front_end import REPORT_HINT, UnitFacts
from .c_scopes import Symbol
from .definition_reader import Definition, Reader
from .preprocessing import check_compiles, preprocess
from .source_entities import Entities
from .target_types import Target
from .token_stream import SourceError, deep_recursion
from .tree_facts import TreeWriter


def read_source(facts: UnitFacts, front_end: str) -> None:
    """States the facts. If an earlier front end has run, only its functions have rows."""
    job, unit = facts.job, facts.job.unit
    flags = stage_flags(unit.flags, keep_optimisation=False)
    surroundings = job.compiler.environment(tuple(target_flags(flags)), unit.directory)
    files: list[str] = []
    text = preprocess(job.compiler, unit, flags, files)
    facts.note_files(files)
    if not facts.readers:
        check_compiles(job.compiler, unit, flags, text)
    target = Target(surroundings.macros, flags)
    probe = cache(partial(function_result, job.compiler, unit.source, unit.directory, flags))
    with deep_recursion():
        reader = Reader(text, target, probe)
        authorship = Authorship(unit, surroundings.system_folders, reader.defines_public_function)
        writer = _FunctionWriter(facts, Entities(facts, target.byte), front_end)
        for definition in reader.read(lambda d: writer.wants(d) and authorship.is_users(d.file)):
            writer.write(definition)
        writer.finish()


class _FunctionWriter:
    def __init__(self, facts: UnitFacts, entities: Entities, front_end: str) -> None:
        self._facts = facts
        self._result = facts.result
        self._entities = entities
        self._front_end = front_end
        self._kept = set(facts.job.keep.wanted if facts.job.keep else ())
        self._awaited: dict[str, list[FunctionKey]] = {name: [] for name in self._kept}
        for key in facts.result.written_functions:
            if key not in facts.result.unreadable:
                self._awaited.setdefault(key.function, []).append(key)
        self._unparsed: list[tuple[Definition, FunctionKey]] = []

    def wants(self, definition: Definition) -> bool:
        """Wants every function once GCC has refused to keep one, which may be nested in any."""
        is_open = not self._facts.readers or bool(self._result.refused)
        return is_open or definition.name in self._awaited

    def write(self, definition: Definition) -> None:
        if definition.error:
            if key := self._key(definition.name, definition.file, definition.line):
                self._unparsed.append((definition, key))
            return
        symbols, rows = definition.meanings.symbols, []
        for tree in definition.meanings.parameters:
            coord = symbols[tree].coord
            if coord and (key := self._key(symbols[tree].name, coord.file, coord.line)):
                rows.append((tree, self._enter(key, symbols[tree])))
        for tree, entity in rows:
            self._facts.out.enter_function(entity)
            TreeWriter(definition, entity, self._entities).write(tree)

    def finish(self) -> None:
        for definition, key in self._unparsed:
            assert definition.error and definition.symbol
            self._facts.out.enter_function(self._enter(key, definition.symbol))
            self._report(key, definition.error)
        for key in (key for keys in self._awaited.values() for key in keys):
            self._report(key, SourceError("its definition was not found in the preprocessed text"))
        self._entities.finish()

    def _key(self, name: str, spelled_file: str, line: int) -> FunctionKey | None:
        key = FunctionKey(self._facts.file_name(spelled_file), name, line)
        if not self._facts.readers:
            return key
        if candidates := self._awaited.get(name):
            key = min(candidates, key=lambda known: abs(known.line - line))
            candidates.remove(key)
            return key
        if name not in self._kept:
            return None
        self._result.gaps.setdefault(key, set()).update(self._facts.readers)
        return key

    def _enter(self, key: FunctionKey, symbol: Symbol) -> int:
        functions = self._result.functions
        functions[key] = self._entities.function(symbol, functions.get(key))
        return functions[key]

    def _report(self, key: FunctionKey, error: SourceError) -> None:
        coord = error.coord
        where = f" (at {self._facts.file_name(coord.file)}:{coord.line})" if coord else ""
        message = f"the source features of `{key.function}` are empty: {error.cause}{where}"
        hint = "split it into smaller parts" if " nests " in error.cause else REPORT_HINT
        self._result.gaps.setdefault(key, set()).add(self._front_end)
        self._result.problems.append(Problem(f"{key.file}:{key.line}", message, hint))
