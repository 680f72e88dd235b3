"""Finds the user's compiler, runs it, and asks it about its target."""

import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from featlog.datalog.system import supervised

from ..errors import FeatlogError
from ..project.languages import CXX, OPENCL, C
from .invocation import source_words

GCC, CLANG, LLVM = "gcc", "clang", "llvm"
"""The names of the compilers. The last stands for whichever wrote an IR file."""
OLDEST_TESTED = {GCC: 11, CLANG: 14}
LLVMLITE_HINT = "install featlog with its extra, as in `pip install '.[llvm]'`"

_MACRO = re.compile(r"^#define (\w+) (.*)$", re.MULTILINE)
_SEARCH_LIST = re.compile(r"#include <\.\.\.> search starts here:\n(.*)End of search", re.DOTALL)
_SEARCHED = re.compile(
    r'^ignoring \w+ directory "(.*)"$|search starts here:\n((?: .*\n)*)', re.MULTILINE
)
_COMPILER_PROPER = re.compile(r"^ (\S*/cc1(?:plus)?) ", re.MULTILINE)
_SPECS = re.compile(r"^Reading specs from (.*)$", re.MULTILINE)
_MISHAP = re.compile(
    r"signal terminated program|out of memory|memory exhausted|Cannot allocate memory"
    r"|No space left|Too many open files|Input/output error|cannot execute|internal compiler error"
    r"|^error: (can't run|.* ended with status|GCC's dump)",
    re.MULTILINE,
)
_OWN_FOLDER = re.compile(r"-f\w+-compilation-dir=.*? -(?=[a-z])")
_TARGET = re.compile(r"^Target: (.*)$", re.MULTILINE)
# These make GCC write files of its own accord, or compile twice.
_DISTURBING_VARIABLES = ("DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES", "GCC_COMPARE_DEBUG")
_PLAIN_REPORTS: dict[object, tuple[str, object]] = {}
_INSTALL_HINT = "Install GCC (on Debian or Ubuntu: apt install gcc), or name one with --cc."


class CompileError(Exception):
    """GCC failed. The argument is what it printed."""

    @property
    def is_refusal(self) -> bool:
        """Whether that is GCC's verdict on its input, and not a crash or a lack of resources."""
        return "error" in str(self).lower() and not _MISHAP.search(str(self))


@dataclass(frozen=True)
class Compiler:
    path: str
    version: str
    target: str
    build: str = ""
    """Tells this program from another of the same version."""
    leading_flags: tuple[str, ...] = ()
    lookup: bytes = field(default_factory=lambda: os.urandom(8), repr=False)
    """Keeps a run from using what an earlier one in this process learnt of folders and links."""
    memory_mb: int | None = None
    """The most address space that one run may take."""
    name: str = GCC

    @property
    def title(self) -> str:
        return title_of(self.name, self.version)

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0])

    def run(self, arguments: Sequence[str], directory: Path | None = None) -> str:
        """Runs GCC and gives all that it printed."""
        return "".join(self._run(arguments, directory))

    def output(self, arguments: Sequence[str], directory: Path | None = None) -> str:
        """Runs GCC and gives its standard output."""
        return self._run(arguments, directory)[1]

    def _run(self, arguments: Sequence[str], directory: Path | None) -> tuple[str, str]:
        words = [*self.leading_flags, *arguments]
        if self.memory_mb is None:
            return _run(self.path, words, directory)
        # A lower limit that is already in force stays.
        limited = f'ulimit -v {self.memory_mb * 1024} 2>/dev/null; exec "$0" "$@"'
        return _run("/bin/sh", ["-c", limited, self.path, *words], directory)


@dataclass(frozen=True)
class Environment:
    """What a set of flags makes of the target."""

    macros: Mapping[str, str]
    system_folders: tuple[Path, ...]
    search_path: tuple[str, ...]
    """Every folder that GCC would look for headers in, as it spells them, existing or not."""
    build: str
    """As the compiler's, but with the programs, specs and processor that the flags select."""


def title_of(name: str, version: str = "") -> str:
    return f"{ {GCC: 'GCC', LLVM: 'LLVM IR'}.get(name, name) } {version}".strip()


def llvmlite_version() -> str | None:
    try:
        from llvmlite import __version__
    except ImportError:
        return None
    return str(__version__)


def ir_reader() -> Compiler:
    """Stands where a compiler would, for IR. Each module has its own producer and target."""
    if (version := llvmlite_version()) is None:
        raise FeatlogError(f"reading LLVM IR needs llvmlite: {LLVMLITE_HINT}")
    return Compiler("", f"through llvmlite {version}", "any target", version, name=LLVM)


def find_compiler(name: str | os.PathLike[str], *, allow_clang: bool = False) -> Compiler:
    name = os.fspath(name)
    found = shutil.which(name)
    if found is None:
        where = "is not a program" if os.sep in name else "is not on the PATH"
        if allow_clang and CLANG in os.path.basename(name):
            raise FeatlogError(f"`{name}` {where}; on Debian or Ubuntu: apt install clang")
        raise FeatlogError(f"no GCC: `{name}` {where}. {_INSTALL_HINT}")
    path = os.path.abspath(found)
    try:
        report = _describe(path, (), None)
    except CompileError as error:
        said = str(error).strip().splitlines()[-1:] or ["it printed nothing"]
        raise FeatlogError(f"`{name}` is not a working GCC: {said[0]}. {_INSTALL_HINT}") from None
    macros = dict(_MACRO.findall(report))
    target = _TARGET.search(report)
    if "__clang__" in macros and target:
        version = ".".join(macros[f"__clang_{part}__"] for part in ("major", "minor", "patchlevel"))
        if allow_clang:
            return Compiler(path, version, target[1].strip(), _build(path, report), name=CLANG)
        raise FeatlogError(
            f"`{name}` is clang {version}, and this command needs GCC. {_INSTALL_HINT}"
        )
    if "__GNUC__" not in macros or target is None:
        raise FeatlogError(f"`{name}` is not GCC. {_INSTALL_HINT}")
    parts = ("__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__")
    version = ".".join(macros[part] for part in parts)
    return Compiler(path, version, target[1].strip(), _build(path, report))


def _files_behind(path: str, report: str, directory: Path) -> list[object]:
    programs = [directory / program for program in (path, *_COMPILER_PROPER.findall(report))]
    files = [(str(p), (s := p.stat()).st_size, s.st_mtime_ns) for p in programs if p.is_file()]
    specs = [directory / name for name in _SPECS.findall(report)]
    return [files, [file.read_bytes() for file in specs if file.is_file()]]


def _build(path: str, report: str, directory: Path = Path()) -> str:
    # The macros come in an order that differs from run to run.
    settings = [
        *_files_behind(path, report, directory),
        _OWN_FOLDER.sub("", _MACRO.sub("", report)),
        sorted(_MACRO.findall(report)),
    ]
    return hashlib.sha256(ascii(settings).encode()).hexdigest()


@lru_cache(maxsize=1024)
def environment(
    compiler: Compiler, flags: tuple[str, ...], directory: Path, language: str = C
) -> Environment:
    """Fortran's preprocessor has the folders of C's."""
    option = {CXX: "c++", OPENCL: "cl"}.get(language, "c")
    report = _describe(compiler.path, [*compiler.leading_flags, *flags], directory, option)
    search_list = _SEARCH_LIST.search(report)
    folders = search_list[1].splitlines() if search_list else []
    return Environment(
        dict(_MACRO.findall(report)),
        tuple((directory / folder.strip()).resolve() for folder in folders),
        _search_path(report),
        _build(compiler.path, report, directory),
    )


def _search_path(report: str) -> tuple[str, ...]:
    return tuple(folder for found in _SEARCHED.findall(report) for folder in _folders_in(*found))


def _folders_in(missing: str, listed: str) -> list[str]:
    return [missing] if missing else [line[1:] for line in listed.splitlines()]


def _describe(path: str, flags: Sequence[str], directory: Path | None, option: str = "c") -> str:
    """What GCC itself says without flags is used again, while all that it names is unchanged."""
    question = path, option, *os.environ.items()
    if not flags and (known := _PLAIN_REPORTS.get(question)) and _state(path, known[0]) == known[1]:
        return known[0]
    # CPATH's folders would be listed with the system's, but they act as -I does.
    arguments = [*flags, "-E", "-dM", "-v", *source_words(os.devnull, option)]
    report = "".join(_run(path, arguments, directory, ["CPATH"]))
    is_no_wrapper = f"\nCOLLECT_GCC={path}\n" in report
    if not flags and is_no_wrapper and all(map(os.path.isabs, _search_path(report))):
        _PLAIN_REPORTS[question] = report, _state(path, report)
    return report


def _state(path: str, report: str) -> object:
    folders = [(os.path.isdir(each), os.path.realpath(each)) for each in _search_path(report)]
    return os.path.realpath(path), _files_behind(path, report, Path()), folders


def compiler_variables() -> dict[str, str]:
    """The environment to run GCC in. `__DATE__` and `__TIME__` are the same in every run."""
    variables = dict(os.environ, LC_ALL="C.UTF-8", LANGUAGE="C", CCACHE_DISABLE="1")
    variables.setdefault("SOURCE_DATE_EPOCH", "0")
    return {name: value for name, value in variables.items() if name not in _DISTURBING_VARIABLES}


def _run(
    path: str, arguments: Sequence[str], directory: Path | None, unset: Sequence[str] = ()
) -> tuple[str, str]:
    variables = compiler_variables()
    for name in unset:
        variables.pop(name, None)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    try:
        with supervised([path, *arguments], cwd=directory, env=variables, **pipes) as process:
            output, messages = (x.decode(errors="surrogateescape") for x in process.communicate())
    except (OSError, ValueError) as error:
        raise CompileError(f"error: can't run {path}: {error}") from None
    if process.returncode != 0:
        raise CompileError(messages or f"error: {path} ended with status {process.returncode}")
    return messages, output
