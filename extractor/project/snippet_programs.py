"""Makes each snippet of a table a program of one unit, which is named after its row."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from featlog.datalog import plural

from ..errors import FeatlogError
from ..options import Options
from .compiler_options import option_words
from .discovery import user_options
from .languages import CXX, FORTRAN, LLVM_IR, C, chosen_languages, is_ir
from .path_names import PathNames
from .project_model import Program, Project, Snippets, Unit
from .snippet_tables import SnippetTable

_SAMPLES = 25
_NOWHERE = Path("/dev/null")


def project_of_snippets(table: SnippetTable, options: Options) -> Project:
    if options.exclude:
        raise FeatlogError("a table of snippets has no files to exclude")
    count = len(table.snippets)
    for row in (row for row in options.rows if not 0 <= row < count):
        raise FeatlogError(f"there is no row {row}: the table has {plural(count, 'row')}, from 0")
    rows = list(dict.fromkeys(options.rows)) or range(count)
    cells, languages = [table.snippets[row] for row in rows], _languages(table, options.language)
    others = (
        table.others.take(list(rows)) if options.rows and table.others.num_columns else table.others
    )
    flags = tuple(option_words(user_options(options.flags, Path.cwd())))
    units = (
        Unit(_NOWHERE / f"row {n}", _NOWHERE, flags, f"row {n}", language=languages[0])
        for n in rows
    )
    programs = tuple(Program(unit.spelling, _NOWHERE, (unit,)) for unit in units)
    snippets = Snippets(cells, rows, others, languages, flags, table.warnings)
    return Project(programs, (), (), PathNames(_NOWHERE), snippets=snippets)


def _languages(table: SnippetTable, choice: str | Sequence[str] | None) -> tuple[str, ...]:
    asked = chosen_languages(choice, (C, CXX, FORTRAN, LLVM_IR))
    if not asked or {C, LLVM_IR} <= asked:
        texts = (x for x in table.snippets if isinstance(x, str | bytes) and x.strip())
        verdicts = list(map(is_ir, islice(texts, _SAMPLES)))
        asked = frozenset([LLVM_IR]) if 2 * sum(verdicts) > len(verdicts) else asked - {LLVM_IR}
    if LLVM_IR in asked:
        return (LLVM_IR,)
    if languages := tuple(each for each in (C, CXX) if each in (asked or {C, CXX})):
        return languages
    raise FeatlogError("a snippet is in C, C++ or LLVM IR, not in Fortran")
