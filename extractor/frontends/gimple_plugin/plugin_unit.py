"""Has the plugin state the facts of one translation unit."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ...errors import Problem
from ...facts.unit_result import MOST_KEPT_AHEAD, FunctionKey, Keep
from ...project.error_hints import first_error
from ...project.languages import FORTRAN, C
from ...toolchain.fortran_modules import working_folder
from ...toolchain.invocation import NO_BACK_END, NO_OUTPUT, QUIET, scratch_folder, unit_words
from ...toolchain.pipes import Pipe
from ...toolchain.precompiled import preferring_plain_headers
from ...toolchain.processes import CompileError
from ...toolchain.unit_inputs import listed_files, listing_flags
from ..front_end import REPORT_HINT, Job, UnitFacts, UnreadableError
from ..kept_functions import compile_kept, note_refused
from .plugin_build import NAME, SWITCH
from .plugin_output import Tables, later_outputs, read_tables, take_rows
from .resident_gcc import NoAnswerError, resident_for

_Request = list[tuple[str, object]]
_ERROR_LINE = re.compile(r"^.*: (?:error|sorry, unimplemented): .*", re.MULTILINE | re.IGNORECASE)
_CRASH = re.compile(
    "internal compiler error|(?<!Killed) signal terminated program|cannot load plugin"
)


@dataclass(frozen=True)
class _Output:
    tables: Tables
    files_read: list[str] | None
    later: Sequence[bytes] = ()


class _RefusedError(CompileError):
    """GCC refused some kept functions. `culprits` has the error of each that the plugin blames."""

    culprits: dict[str, CompileError]


def read_unit(facts: UnitFacts, plugin: Path) -> None:
    job = facts.job
    if job.keep is None:
        output = _compile(facts, plugin, ())
    elif job.keep in facts.compiled_ahead:
        content, files = facts.compiled_ahead[job.keep]
        output = _Output(read_tables(content, facts.file_name), files)
        del output.tables["#kept_ahead"]
    else:
        kept, refused = compile_kept(job.keep, partial(_compile, facts, plugin), _culprits)
        note_refused(facts, refused)
        output = kept or _Output({"#owner": [np.zeros(1, np.uint32)]}, None)
    facts.note_files(output.files_read)
    _adopt(facts, output.tables)
    for content in output.later:
        ((are_unused,),) = take_rows(read_tables(content, str), "#kept_ahead")
        discarded = facts.result.discarded.items()
        names = tuple(key.function for key, is_unused in discarded if is_unused == are_unused)
        facts.compiled_ahead[Keep(names, (), bool(are_unused))] = content, output.files_read


def _adopt(facts: UnitFacts, tables: Tables) -> None:
    result, rows = facts.result, partial(take_rows, tables)
    result.functions |= {FunctionKey(*key): entity for *key, entity in rows("#function")}
    discarded = {FunctionKey(*key): bool(is_unused) for *key, is_unused in rows("#discarded")}
    result.discarded = {} if facts.job.keep else discarded
    result.origins = {FunctionKey(*row[:3]): FunctionKey(*row[3:]) for row in rows("#origin")}
    for user, used in rows("#needs"):
        result.needs.setdefault(user, []).append(used)
    facts.out.shared |= dict(rows("#shared"))
    callables, types = rows("#callable"), rows("#type")
    if len(facts.job.front_ends) > 1:
        facts.functions_by_name |= dict(reversed([*callables]))
        facts.types.adopt(types)
    (owners,) = tables.pop("#owner")
    facts.out.adopt(tables, np.asarray(owners))


def _compile(facts: UnitFacts, plugin: Path, kept: Sequence[str]) -> _Output:
    if facts.job.unit.language == FORTRAN or facts.job.unit.may_use_precompiled:
        return _run(facts, plugin, kept, ())
    output, is_listed = preferring_plain_headers(partial(_run, facts, plugin, kept))
    return output if is_listed else replace(output, files_read=None)


def _run(facts: UnitFacts, plugin: Path, kept: Sequence[str], more_flags: Sequence[str]) -> _Output:
    job, unit = facts.job, facts.job.unit
    flags = [*job.flags_with_back_end(), *more_flags, *QUIET, *NO_OUTPUT]
    if job.keep:  # All that fail are then found at once.
        flags += [*job.keep.flags, "-fmax-errors=0"]
    request = [*_request(facts), *(("keep", name) for name in kept)]
    if job.only_text_differs:
        with suppress(NoAnswerError):
            return _run_resident(facts, plugin, flags, request)
    words = [*flags, *unit_words(unit)]
    with (
        scratch_folder() as folder,
        working_folder(job.compiler, unit, lambda u: replace(job, unit=u).compile_flags()) as place,
    ):
        try:
            return _ask(
                facts, plugin, request, folder, lambda x: job.compiler.run(words + x, place)
            )
        except CompileError as error:
            if _CRASH.search(str(error)):
                with suppress(CompileError):
                    job.compiler.run(words, place)
                    raise UnreadableError(_crash(job, error)) from None
            raise


def _run_resident(facts: UnitFacts, plugin: Path, flags: list[str], request: _Request) -> _Output:
    job = facts.job
    gcc = resident_for(job.compiler, job.unit, (plugin, job.stage, *flags))
    if gcc.has_ended:
        raise NoAnswerError
    request = [*request, *gcc.request]
    output = _ask(facts, plugin, request, gcc.folder, lambda added: gcc.compile(flags + added))
    return replace(output, files_read=output.files_read and gcc.without_stub(output.files_read))


def _ask(
    facts: UnitFacts,
    plugin: Path,
    request: _Request,
    folder: Path,
    run: Callable[[list[str]], object],
) -> _Output:
    """Gives `run` the flags that make GCC load the plugin and list the files that it reads."""
    job, unit = facts.job, facts.job.unit
    try:
        with Pipe(folder, "facts") as output, Pipe(folder, "rule") as rule:
            entries = "".join(f"{k}={v}\0" for k, v in [("output", output.path), *request])
            (written := folder / "request").write_bytes(os.fsencode(entries))
            # GCC would lose a letter of the argument for each `=` in it.
            escaped = str(written).replace("%", "%25").replace("=", "%3D")
            added = [f"-fplugin={plugin}", f"-fplugin-arg-{NAME}-request={escaped}"]
            run(added + (listing_flags(rule) if unit.language != FORTRAN else []))
    except CompileError as error:
        raise _with_culprits(error, output.content) if job.keep else error from None
    files = listed_files(rule) if unit.language != FORTRAN else unit.prerequisites.all_files()
    later = list(later_outputs(output.content)) if job.keeps_ahead else ()
    return _Output(read_tables(output.content, facts.file_name), files, later)


def _request(facts: UnitFacts) -> Iterator[tuple[str, object]]:
    job = facts.job
    yield "pass", job.stage.gcc_pass
    yield from (("system", folder) for folder in job.authorship.system_folders)
    yield from (("flagged", folder) for folder in job.authorship.flagged_folders)
    # The dumps of C are made so, which changes a rare function. Of C++, it would erase the classes.
    if job.unit.language == C and NO_BACK_END[0] in job.stage.flags:
        yield "link_time", ""
    if facts.out.wants("statement_text"):
        yield "statement_text", ""
    if job.keeps_ahead:
        yield "keep_ahead", MOST_KEPT_AHEAD
        yield from (("met", file) for file in job.files_met)


def _with_culprits(error: CompileError, output: bytes) -> CompileError:
    refusal = _RefusedError(*error.args)
    refusal.culprits, said = {}, _ERROR_LINE.findall(str(error))
    with suppress(CompileError):  # GCC crashed before the plugin could write.
        for name, number in take_rows(read_tables(output, str), "#refused"):
            refusal.culprits[name] = CompileError(said[number]) if number < len(said) else error
    return refusal


def _culprits(names: Sequence[str], error: CompileError) -> dict[str, CompileError]:
    return error.culprits if isinstance(error, _RefusedError) else {}


def _crash(job: Job, error: CompileError) -> Problem:
    report, _ = first_error(job.unit, str(error), job.names)
    hint = REPORT_HINT
    if job.unit.language == C:
        hint += f"; with {SWITCH}=1, C is read without the plugin"
    message = f"GCC compiles it, but crashes with featlog's plugin: {report}"
    return Problem(job.names.display(job.unit.source), message, hint)
