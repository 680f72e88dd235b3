"""Explains a failed compilation: GCC's first error, and what to try."""

import contextlib
import os
import re
import shlex
from collections import deque
from pathlib import Path

from ..errors import Problem
from .folder_listing import is_skipped
from .languages import C
from .path_names import PathNames, a_few, printable, real_path
from .project_model import Unit
from .shell_words import wide_encoding

_MOST_FOLDERS_SEARCHED = 2000  # a hint must not cost a walk through a whole home folder

_DIAGNOSTIC = re.compile(
    r"(?P<place>.+?)(?P<position>(?::\d+){0,2}): (?P<kind>warning|note|error|fatal error"
    r"|internal compiler error|sorry, unimplemented): (?P<text>.*)",
    re.IGNORECASE,
)
_REMARKS = ("warning", "note")
_MISSING_FILE = re.compile(r"(.+): No such file or directory|'(.+)' file not found.*")
_CPP_HEADER = re.compile(r"[a-z_]+|.*\.(hpp|hh|hxx)")
_DATABASE = "pass the project's compile_commands.json"
_CPP_HINT = "this looks like C++: name the file .cc"
_HINTS = (
    (
        r"^Cannot open module file|^Module file .* has not been generated",
        "name the module's source, or its folder, as a PATH too, and see that it compiles; for a "
        "compiled module, add its folder with `-- -IFOLDER`",
    ),
    (
        r"^Cannot read module file|is not a GNU Fortran module file",
        "another compiler made this module: choose it with --cc, or name the module's source too",
    ),
    (
        r"^(Type|Rank) mismatch (in|between) ",
        "newer GCCs refuse what older ones allowed: try `-- -std=legacy`",
    ),
    (
        r"only available (with|from|in)|in namespace 'std' does not name|not a member of 'std'",
        f"the code may need a later standard, such as `-- -std=c++20`; or {_DATABASE}",
    ),
    (
        r"^#error",
        f"the code refuses this configuration: define what it asks for with `-- -DNAME`, or "
        f"{_DATABASE}",
    ),
    (
        r"unrecognized (command.line option|argument)|^bad value|^unknown (value|argument)"
        r"|^missing argument|^invalid '?--param|valid for .* but not for C",
        "the compiler does not take that flag: remove it, or choose the project's own with --cc",
    ),
    (
        r"unknown type name '(class|namespace|template|using|typename)'|before '::?' token"
        r"|'__attribute__' before '<' token|identifier or '\(' before string constant"
        r"|'(new|std|(static|reinterpret|const)_cast)' undeclared|before '&' token",
        _CPP_HINT,
    ),
    (
        r"target specific option mismatch|impossible constraint|unknown register name",
        "the code is for another processor: add its -m flags after `--`, or choose a cross "
        "compiler with --cc",
    ),
    (
        r"implicit declaration|defaults to 'int'|incompatible pointer type|without a cast",
        "newer GCCs refuse what older ones allowed: try `-- -fpermissive` or `-- -std=gnu89`; a "
        "declaration may also need a -D flag",
    ),
    (
        r"unknown type name|undeclared|incomplete type|undefined type|storage size of",
        f"the file may need a -D or -std flag after `--` (or {_DATABASE}), or it is only meant to "
        "be #included by another file",
    ),
    (r"Permission denied", "make the file readable"),
    (r"No space left on device", "free some space in the temporary folder, or set TMPDIR"),
    (r"cannot execute", "this GCC is installed only in part: install it again, or use --cc"),
    (
        r"^stray '|null character",
        "the file may not be UTF-8 text: convert it, or name an encoding that extends ASCII with "
        "`-- -finput-charset=NAME`",
    ),
)
_KILLED = re.compile(r"Killed signal|out of memory|memory exhausted")
_CRASHED = re.compile(r"internal compiler error|signal terminated program|Segmentation fault")
_GENERAL_HINT = (
    f"check that the file compiles; give the flags that it needs after `--`, or {_DATABASE}"
)


def first_error(unit: Unit, stderr: str, names: PathNames) -> tuple[str, str]:
    """Gives gCC's first error, under the table's name for its file, and its text alone."""
    lines = [line for line in stderr.split("\n") if line.strip()]
    diagnostics = filter(None, map(_DIAGNOSTIC.fullmatch, lines))
    error = next((each for each in diagnostics if each["kind"].lower() not in _REMARKS), None)
    if error is None:
        text = lines[-1] if lines else "GCC failed without a message"
        return printable(text), text
    place = error["place"]
    if str(unit.source).endswith(f"\n{place}"):
        place = str(unit.source)
    if error["position"] and not place.startswith("<"):
        place = names.display(unit.path_of(place))
    return printable(f"{place}{error['position']}: {error['kind']}: {error['text']}"), error["text"]


def compile_problem(unit: Unit, stderr: str, names: PathNames, root: Path) -> Problem:
    """Gives the problem of a unit that GCC refused. Headers are looked for under `root`."""
    report, text = first_error(unit, stderr, names)
    if _KILLED.search(report):
        hint = "GCC was killed or ran out of memory: try fewer jobs with -j"
    elif _CRASHED.search(report) or not stderr.strip():
        hint = "GCC itself crashed: try another version with --cc, or another --stage"
    elif conversion := _conversion_hint(unit, report, names):
        hint = conversion
    elif (missing := _MISSING_FILE.fullmatch(text)) and text[:7].lower() != "cannot ":
        hint = _missing_header_hint(missing[1] or missing[2], unit, names, root)
    else:
        plain = re.sub("[\u2018\u2019]", "'", text)
        fitting = (hint for cause, hint in _HINTS if re.search(cause, plain))
        hint = next((h for h in fitting if unit.language == C or h != _CPP_HINT), _GENERAL_HINT)
    if unit.withheld:
        hint += (
            f". It may need flags of its entry that featlog leaves out: {a_few(unit.withheld, 6)}"
        )
    return Problem(names.display(unit.source), f"does not compile: {report}", printable(hint))


def _conversion_hint(unit: Unit, report: str, names: PathNames) -> str | None:
    """Advises converting UTF-16 or UTF-32, since `-finput-charset` applies to every header too."""
    for path in (Path(report.partition(":")[0]), unit.source):
        with contextlib.suppress(OSError, ValueError):
            if path.is_file() and (encoding := wide_encoding(path.read_bytes())):
                name = shlex.quote(names.display(path.absolute()))
                return (
                    f"the file is {encoding.upper()}, which GCC can't read beside other headers: "
                    f"save it as UTF-8, which `iconv -f {encoding.upper()} -t UTF-8 {name}` prints"
                )
    return None


def _missing_header_hint(header: str, unit: Unit, names: PathNames, root: Path) -> str:
    if unit.directory / header == unit.source:
        return "the file was removed while featlog ran"
    folders = [] if os.path.isabs(header) else _folders_near(unit.source, real_path(root))
    holders = [names.display(each) for each in folders if os.path.isfile(each / header)]
    if holders:
        flag = shlex.quote(f"-I./{holders[0]}" if holders[0][0] in "-=@$" else f"-I{holders[0]}")
        others = f" (it is also under {a_few(holders[1:])})" if holders[1:] else ""
        return f"add `-- {flag}`{others}, or {_DATABASE}"
    for folder in folders:
        for template in (folder / f"{header}.in", folder / f"{header}.cmake"):
            if os.path.isfile(template):
                return (
                    f"the build makes this header from {names.display(template)}: configure the "
                    f"project, then add its folder with `-- -IFOLDER` or {_DATABASE}"
                )
    if unit.language == C and _CPP_HEADER.fullmatch(header):
        return _CPP_HINT
    return (
        "add the header's folder with `-- -IFOLDER`, install the library that has it, or pass a "
        "compilation database (compile_commands.json)"
    )


def _folders_near(source: Path, root: Path) -> list[Path]:
    # Searching outwards from the source spends the limit where the header is likeliest to be.
    starts = [folder for folder in source.parents if folder.is_relative_to(root)] or [root]
    found: dict[Path, None] = {}
    for start in starts:
        pending = deque([start])
        while pending and len(found) < _MOST_FOLDERS_SEARCHED:
            folder = pending.popleft()
            if folder not in found:
                found[folder] = None
                pending += _subfolders(folder)
    return list(found)


def _subfolders(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            paths = [Path(entry.path) for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []
    return sorted(path for path in paths if not is_skipped(path))
