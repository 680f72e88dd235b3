"""Reads one snippet as well as it can be: as it is, with guesses, or as syntax alone."""

import os
import re
import tempfile
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ..facts.unit_result import EXACT, FAILED, INFERRED, SYNTAX, Keep, UnitResult
from ..frontends.front_end import Job, SnippetText, UnavailableError, UnitFacts, UnreadableError
from ..frontends.grammars import parse
from ..frontends.unit_reading import collector_paused, read_with
from ..project import PathNames, Unit
from ..project.error_hints import first_error
from ..project.languages import CXX, C
from ..project.path_names import a_few, real_path
from ..toolchain.invocation import line_marker
from ..toolchain.processes import CompileError
from ..toolchain.self_report import Environment
from ..toolchain.unit_build import Build
from ..toolchain.unit_inputs import Inputs
from .drafts import Draft, Drafts, lacking
from .given_columns import with_given_columns
from .include_guarding import confine, guarded
from .ir_snippets import read_module
from .line_repairs import IN_HEADER, NO_CODE, Refusal
from .margins import code_outside_fences, is_code, without_fences
from .snippet_job import FILE_NAME, Reading, SnippetJob
from .snippet_tokens import Tokens
from .standard_headers import WHOLE_CXX_LIBRARY, Library

_PLAIN_QUOTES = dict.fromkeys((0x2018, 0x2019), "'")
# They are searched for in the tokens, joined by spaces.
_CXX_SIGNS = re.compile(
    r"\w :: [\w~]|\b(?:cin > >|cout <<|cerr <<|template <|using namespace|nullptr|\w+_cast <)"
    r"|(?:^|[;{}] )(?:class|namespace) \w+ [:{]|[=(,] new \w+ [\[(;<]|\btry \{|\bcatch \( "
    r"|\boperator [^\w\s;,)]+ (?:[^\w\s] )?\(|\) (?:const|override|noexcept|final) [{a-z]"
    r"|\bvirtual \w|\bauto (?:[&*]+ )?\w+ [=:]|[(,] const \w+ & \w|^[^{]*[(,] \w+ & \w+ [,)]"
    r"|^[^{;?]*\) : \w+ [({]|\bstring \w+ [;,=()\[]|\b(?:vector|map|set|queue|stack) < [\w ,]+ [<>]"
)
_CXX_HEADER = re.compile(r"#\s*include\s*<(?:\w+|bits/stdc\+\+\.h)>")
_STANDARD_NAME = re.compile(r"\bstd\s*::\s*(\w+)")
_NO_FUNCTION = "defines no function"
_PARSERS = ("c_source", "parse_tree")
"""These front ends take a function's column from the readable text of a draft."""


def read_snippet(job: SnippetJob) -> Reading:
    """Reads a snippet in a worker, whose temporary files are removed when it ends."""
    folder = _own_folder()
    with collector_paused():
        try:
            if job.readers.ir:
                return read_module(job, job.readers.ir, folder)
            return _Reader(job, folder).read()
        except Exception as error:  # One snippet's surprise must not cost the others their rows.
            cause = f"featlog failed on it: {type(error).__name__}: {error}"
            return Reading(FAILED, cause.replace(f"{folder}/", ""), is_repeatable=False)


@cache
def _own_folder() -> Path:
    """All the snippets of a process have the same paths, and so the same command."""
    return real_path(tempfile.mkdtemp(prefix="featlog-"))


@dataclass(frozen=True)
class _PlacelessJob(Job):
    """Makes `__FILE__` and its kin give a file's name without its temporary folder."""

    def own_flags(self) -> list[str]:
        return [*super().own_flags(), f"-fmacro-prefix-map={self.root}/="]

    def environment(self) -> Environment:
        """Leaves out the folder's flag, so that all snippets share one answer of the compiler."""
        return Build(self.unit, self.compiler, self.stage).environment()


class _InLanguage:
    """Prepares a snippet with the headers of one language."""

    def __init__(self, text: str, library: Library) -> None:
        self.library = library
        self.is_repeatable = True
        confined = confine(text, library.has_header)
        headers = confined.headers
        names, files, self.more_headers = library.names(), list[str](), ""
        lacks_names = not names.every.issuperset(_STANDARD_NAME.findall(text))
        if lacks_names and library.has_header(WHOLE_CXX_LIBRARY):
            self.more_headers = f"#include <{WHOLE_CXX_LIBRARY}>\n"
        self.has_own_headers = bool(self.more_headers) or not library.headers.issuperset(headers)
        if self.has_own_headers:
            directives = Tokens(confined.text, False).directives if headers else []
            try:
                names, files = library.names_after(self.more_headers + "\n".join(directives) + "\n")
                is_usable = all(map(library.allows, files))
            except CompileError:
                is_usable = self.is_repeatable = False
            if not is_usable:
                names, files = library.names(), []
                confined = confine(text, library.headers.__contains__)
        self.names, self.losses = names, confined.losses
        missing = (name for name in confined.dropped if not os.path.isabs(name))
        wanted = (*headers, *confined.asked, *missing)
        paths = tuple(str(library.build.unit.directory / file) for file in files)
        self.inputs = Inputs(paths, library.include_folders, wanted) if wanted or paths else None
        self.drafts = Drafts(confined.text, library.language, names, bool(headers))


class _Reader:
    def __init__(self, job: SnippetJob, folder: Path) -> None:
        self._job, self._readers, self._folder = job, job.readers, folder
        self._given = job.text.decode("latin-1")
        self._text = without_fences(self._given)
        self._source = folder / FILE_NAME
        self._names = PathNames(folder)
        self._made: dict[str, _InLanguage] = {}
        self._errors: dict[str, Refusal] = {}
        self._is_repeatable = not job.obstacle

    def read(self) -> Reading:
        likeliest, *others = self._languages()
        reading = None if self._job.obstacle else self._compiled(likeliest, others)
        reading = reading or self._syntax_alone(likeliest)
        inputs = [each.inputs for each in self._made.values() if each.inputs]
        parts = zip(*((each.files, each.folders, each.forced) for each in inputs), strict=True)
        joined = Inputs(*(sum(part, ()) for part in parts)) if inputs else None
        is_repeatable = self._is_repeatable and all(x.is_repeatable for x in self._made.values())
        return replace(reading, inputs=joined, is_repeatable=is_repeatable)

    def _in(self, language: str) -> _InLanguage:
        if language not in self._made:
            self._made[language] = _InLanguage(self._text, self._readers.libraries[language])
        return self._made[language]

    def _languages(self) -> list[str]:
        if len(self._readers.libraries) == 1:
            return list(self._readers.libraries)
        tokens = Tokens(self._text, is_cxx=False).all
        words = " ".join('""' if token.kind == "string" else token.text for token in tokens)
        if _CXX_SIGNS.search(words) or _CXX_HEADER.search(self._text):
            return [CXX, C]
        if self._job.obstacle or self._in(C).drafts.lacks_nothing:
            return [C, CXX]
        # Such as `sort`, or a struct's name without its keyword.
        in_c, in_cxx = (set(self._in(each).drafts.survey.unknown_names) for each in (C, CXX))
        return [CXX, C] if in_c and not in_cxx else [C, CXX]

    def _compiled(self, likeliest: str, others: list[str]) -> Reading | None:
        for language in (likeliest, *others):
            if self._readers.front_ends[language]:
                snippet = self._in(language)
                for draft in snippet.drafts:
                    outcome = self._compile(snippet, draft)
                    if isinstance(outcome, Reading):
                        return outcome
                    self._errors[language] = snippet.drafts.refusal = outcome
            elif language == likeliest:
                return None
        return None

    def _compile(self, snippet: _InLanguage, draft: Draft) -> Reading | Refusal:
        library = snippet.library
        unit = library.unit(self._folder / "unit", draft.needs_headers)
        self._source.write_text(draft.readable, "latin-1")
        marker = os.fsencode(line_marker(self._source)).decode("latin-1")
        before = draft.preamble + draft.declarations
        text, late_headers = guarded(before, marker, draft.code, library.has_header)
        more_headers = snippet.more_headers if draft.needs_headers else ""
        unit.source.write_text(more_headers + text, "latin-1")
        try:
            if not library.headers.issuperset(late_headers):
                library.check_reach(unit)
            is_plain = draft.needs_headers and not snippet.has_own_headers and not late_headers
            is_routine = is_plain and library.is_precompiled
            job = replace(self._job_for(library, unit), only_text_differs=is_routine)
            result = self._with_all_functions(job, library)
            undeclared = library.undeclared_calls(unit) if draft.may_call_undeclared else []
        except CompileError as error:
            self._is_repeatable &= error.is_refusal
            return self._refusal(library, str(error).translate(_PLAIN_QUOTES))
        except (UnreadableError, UnavailableError) as error:
            self._is_repeatable = False
            said = str(getattr(error.args[0], "message", error.args[0]))
            return Refusal(said.replace(f"{self._folder}/", ""))
        if not any(key not in result.unreadable for key in result.functions):
            return NO_CODE
        guesses = lacking(undeclared) if undeclared else draft.guesses
        if snippet.losses and not draft.guesses:
            guesses = "; ".join(filter(None, (f"can't include: {a_few(snippet.losses)}", guesses)))
        guesses = self._with_omissions(guesses, draft.left_out)
        is_compiled = self._readers.front_ends[library.language][0].name not in _PARSERS
        result = self._as_given(result, draft.code if is_compiled else draft.readable)
        quality = INFERRED if guesses else EXACT
        made_up = draft.declarations.encode("latin-1").decode(errors="replace")
        return Reading(quality, guesses, library.language, result, declarations=made_up)

    def _with_omissions(self, problem: str, left_out: Collection[int]) -> str:
        if not (lines := sorted({*left_out, *code_outside_fences(self._given, self._text)})):
            return problem
        omission = f"has code that is left out: on line {a_few([*map(str, lines)])}"
        return f"{problem}; {omission}" if problem else omission

    def _as_given(self, result: UnitResult, read: str) -> UnitResult:
        facts = result.facts and with_given_columns(result.facts, self._given, read)
        return replace(result, facts=facts)

    def _with_all_functions(self, job: Job, library: Library) -> UnitResult:
        """Reads a snippet, and keeps the functions that lack callers, which were cut away."""
        result = self._read(job, library)
        if lost := [key.function for key in result.discarded if key.file == FILE_NAME]:
            present = [key.function for key in result.functions]
            result = self._read(replace(job, keep=Keep((*present, *lost))), library)
        own = {key: entity for key, entity in result.functions.items() if key.file == FILE_NAME}
        return replace(result, file=FILE_NAME, functions=own, discarded={})

    def _read(self, job: Job, library: Library) -> UnitResult:
        result = read_with(facts := UnitFacts(job), job.front_ends)
        read = (file for file in facts.files_read or () if Path(file).parent != self._folder)
        if not all(map(library.allows, read)):
            raise CompileError("error: it reads a file outside the include folders")
        return result

    def _job_for(self, library: Library, unit: Unit) -> Job:
        readers, build = self._readers, library.build
        made = self._made.get(library.language)
        names = made.names if made else library.names()
        given = SnippetText(self._text.encode("latin-1"), names.macros, names.functions)
        return _PlacelessJob(
            unit, build.compiler, build.stage, self._folder, self._names, readers.layout,
            readers.front_ends[library.language], states_all=readers.states_all, snippet=given,
        )  # fmt: skip

    def _refusal(self, library: Library, messages: str) -> Refusal:
        """Words the first error. That of another file is not shown, since it may quote it."""
        report, text = first_error(library.unit(self._source), messages, self._names)
        text = text.removeprefix("error: ").replace(f"{self._folder}/", "")
        if place := re.match(rf"{FILE_NAME}:(\d+)", report):
            return Refusal(text, int(place[1]))
        cause = re.search(
            rf"/{FILE_NAME}:(\d+):\d+: +(?:required from|note: .*requested) here", messages
        )
        is_elsewhere = re.match(r"(?!unit:).*:\d+:", report)
        return Refusal(IN_HEADER if is_elsewhere else text, int(cause[1]) if cause else 0)

    def _syntax_alone(self, language: str) -> Reading:
        library = self._readers.libraries[language]
        if self._job.obstacle:  # Not even the preprocessor is run.
            drafts = Drafts(confine(self._text, bool).text, language, library.names())
        else:
            drafts = self._in(language).drafts
        if not is_code(text := drafts.readable, language):
            is_valid = not parse(self._text.encode("latin-1"), language).has_error
            return Reading(FAILED, _NO_FUNCTION if is_valid else "is not C or C++", language)
        self._source.write_text(text, "latin-1")
        unit, front_ends = library.unit(self._source), self._readers.without_compiler
        job = replace(self._job_for(library, unit), front_ends=front_ends)
        error = self._errors.get(language)
        problem = self._job.obstacle or (
            f"does not compile: {error.message}" if error else f"{language} can't be compiled here"
        )
        result = self._as_given(read_with(UnitFacts(job), front_ends), text)
        return Reading(SYNTAX, self._with_omissions(problem, drafts.left_out), language, result)
