"""Asks a compiler what it is, and what a set of flags makes of its target."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .invocation import source_words
from .processes import run_program

_MACRO = re.compile(r"^#define (\w+) (.*)$", re.MULTILINE)
_SEARCH_LIST = re.compile(r"#include <\.\.\.> search starts here:\n(.*)End of search", re.DOTALL)
_SEARCHED = re.compile(
    r'^ignoring \w+ directory "(.*)"$|search starts here:\n((?: .*\n)*)', re.MULTILINE
)
_COMPILER_PROPER = re.compile(r"^ (\S*/cc1(?:plus)?) ", re.MULTILINE)
_SPECS = re.compile(r"^Reading specs from (.*)$", re.MULTILINE)
_OWN_FOLDER = re.compile(r"-f\w+-compilation-dir=.*? -(?=[a-z])")
_TARGET = re.compile(r"^Target: (.*)$", re.MULTILINE)
_PLAIN_REPORTS: dict[object, tuple[str, object]] = {}


@dataclass(frozen=True)
class Environment:
    macros: Mapping[str, str]
    system_folders: tuple[Path, ...]
    search_path: tuple[str, ...]
    """Lists every folder that the compiler seeks headers in, as it spells them, existing or not."""
    build: str
    """This digest covers the programs, the specs and the processor that the flags select."""
    target: str


def ask_compiler(
    path: str, flags: Sequence[str] = (), directory: Path | None = None, language_option: str = "c"
) -> Environment:
    report, folder = _describe(path, flags, directory, language_option), directory or Path()
    search_list, target = _SEARCH_LIST.search(report), _TARGET.search(report)
    folders = search_list[1].splitlines() if search_list else []
    return Environment(
        dict(_MACRO.findall(report)),
        tuple((folder / each.strip()).resolve() for each in folders),
        _search_path(report),
        _build(path, report, folder),
        target[1].strip() if target else "",
    )


def _files_behind(path: str, report: str, directory: Path) -> list[object]:
    programs = [directory / program for program in (path, *_COMPILER_PROPER.findall(report))]
    files = [(str(p), (s := p.stat()).st_size, s.st_mtime_ns) for p in programs if p.is_file()]
    specs = [directory / name for name in _SPECS.findall(report)]
    return [files, [file.read_bytes() for file in specs if file.is_file()]]


def _build(path: str, report: str, directory: Path) -> str:
    # The macros come in an order that differs from run to run.
    settings = [
        *_files_behind(path, report, directory),
        _OWN_FOLDER.sub("", _MACRO.sub("", report)),
        sorted(_MACRO.findall(report)),
    ]
    return hashlib.sha256(ascii(settings).encode()).hexdigest()


def _search_path(report: str) -> tuple[str, ...]:
    return tuple(folder for found in _SEARCHED.findall(report) for folder in _folders_in(*found))


def _folders_in(missing: str, listed: str) -> list[str]:
    return [missing] if missing else [line[1:] for line in listed.splitlines()]


def _describe(path: str, flags: Sequence[str], directory: Path | None, option: str) -> str:
    """Gives the compiler's report. One without flags is reused while all it names is unchanged."""
    question = path, option, *os.environ.items()
    if not flags and (known := _PLAIN_REPORTS.get(question)) and _state(path, known[0]) == known[1]:
        return known[0]
    # CPATH's folders would be listed with the system's, but they act as -I does.
    arguments = [*flags, "-E", "-dM", "-v", *source_words(os.devnull, option)]
    report = "".join(run_program(path, arguments, directory, ["CPATH"]))
    is_no_wrapper = f"\nCOLLECT_GCC={path}\n" in report
    if not flags and is_no_wrapper and all(map(os.path.isabs, _search_path(report))):
        _PLAIN_REPORTS[question] = report, _state(path, report)
    return report


def _state(path: str, report: str) -> object:
    folders = [(os.path.isdir(each), os.path.realpath(each)) for each in _search_path(report)]
    return os.path.realpath(path), _files_behind(path, report, Path()), folders
