"""Builds the plugin for a compiler, once, however many runs want it at the same time."""

import atexit
import fcntl
import hashlib
import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from featlog.datalog import private_folder

from ...facts.cache_folders import tools_folder
from ...project.languages import CXX, FORTRAN, C
from ...toolchain.compiler import Compiler
from ...toolchain.invocation import NO_OUTPUT, source_words
from ...toolchain.processes import CompileError
from ..front_end import UnavailableError, code_digest

NAME = "featlog"
SWITCH = "FEATLOG_NO_PLUGIN"

_SOURCE = Path(__file__).with_name("source")
_IDENTIFYING_HEADERS = ("plugin-version.h", "configargs.h", "auto-host.h")
# Loading C++'s shared library is a twentieth of a small file's time. The static one may be absent.
_OWN_RUNTIME = ("-static-libstdc++", "-static-libgcc", "-Wl,--exclude-libs,ALL,--gc-sections")
# The compiler proper of each further language, and how Debian's package of it starts.
_PROGRAMS = {CXX: ("cc1plus", "g++"), FORTRAN: ("f951", "gfortran")}


def check_installed(compiler: Compiler, language: str) -> None:
    if os.environ.get(SWITCH):
        raise UnavailableError(f"{SWITCH} is set", "unset it" if language != C else "")
    if language in _PROGRAMS:
        program, package = _PROGRAMS[language]
        if not shutil.which(compiler.output([f"-print-prog-name={program}"]).strip()):
            wanted = [_package(f"{package}-{compiler.major}", compiler), _headers_package(compiler)]
            raise UnavailableError(f"{compiler.path} has no {language} compiler", _install(*wanted))


def plugin_for(compiler: Compiler, source: Path = _SOURCE) -> Path:
    """Gives the plugin built from the folder `source`, or raises `UnavailableError`."""
    # Finding GCC's headers and trying the plugin would take as long as a small file does.
    name = f"{compiler.build} {code_digest(source)}"
    link = tools_folder() / f"{hashlib.sha256(name.encode()).hexdigest()[:24]}.tried"
    with suppress(OSError, ValueError):
        folder, stamp = link.read_text().split(" ", 1)
        if _stamp(plugin := link.with_name(folder) / f"{NAME}.so") == stamp:
            return plugin
    found = _outcome(replace(compiler, leading_flags=()), source)
    if isinstance(found, UnavailableError):
        raise found
    with suppress(OSError):
        link.write_text(f"{found.parent.name} {_stamp(found)}")
    return found


def _stamp(plugin: Path) -> str:
    status = plugin.stat()
    return f"{status.st_size} {status.st_ctime_ns}"


@lru_cache(maxsize=8)
def _outcome(compiler: Compiler, source: Path) -> Path | UnavailableError:
    try:
        headers = _headers(compiler)
        state = hashlib.sha256(code_digest(source).encode())
        for header in _IDENTIFYING_HEADERS:
            state.update((headers / header).read_bytes())
        name = state.hexdigest()[:24]
        try:
            return _built_in(_shelf() / name, compiler, headers, source)
        except OSError:  # An unwritable cache costs only time.
            return _built_in(_temporary_shelf() / name, compiler, headers, source)
    except UnavailableError as error:
        return error
    except (OSError, CompileError) as error:
        return UnavailableError(f"GCC's plugin can't be built: {error}", _reinstall(compiler))


def _shelf() -> Path:
    private_folder(tools_folder())
    return tools_folder()


@cache
def _temporary_shelf() -> Path:
    folder = tempfile.mkdtemp(prefix="featlog-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _headers(compiler: Compiler) -> Path:
    headers = Path(compiler.output(["-print-file-name=plugin"]).strip(), "include")
    if not (headers.is_absolute() and (headers / "plugin-version.h").is_file()):
        hint = _install(_headers_package(compiler), "g++")
        raise UnavailableError(f"{compiler.path} has no plugin headers", hint)
    if f'basever[] = "{compiler.version}"' not in (headers / "plugin-version.h").read_text():
        cause = f"the plugin headers in {headers} are not those of GCC {compiler.version}"
        raise UnavailableError(cause, _reinstall(compiler))
    return headers


def _built_in(folder: Path, compiler: Compiler, headers: Path, source: Path) -> Path:
    plugin = folder / f"{NAME}.so"
    if plugin.exists() and not _load_error(compiler, plugin):
        return plugin
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if _load_error(compiler, plugin):  # Unless another run has built it meanwhile.
            _build(compiler, headers, source, plugin)
            if error := _load_error(compiler, plugin):
                cause = f"GCC refuses a plugin that was built with its headers: {error}"
                raise UnavailableError(cause, _reinstall(compiler))
    return plugin


def _build(compiler: Compiler, headers: Path, source: Path, plugin: Path) -> None:
    # The plugin runs on this machine, whatever the compiler's target. Conda has only the second.
    beside = Path(compiler.path).with_name(Path(compiler.path).name.replace("gcc", "g++"))
    host = shutil.which("g++") or ("g++" in beside.name and shutil.which(beside))
    if not host:
        raise UnavailableError("there is no g++ to build a plugin with", _install("g++"))
    partial = plugin.with_suffix(".partial")
    words = ["-shared", "-fPIC", "-fno-rtti", "-O1", "-s", "-w", "-pipe", "-isystem", str(headers)]
    words += ["-idirafter", str(beside.parent.parent / "include")]  # GCC's headers need gmp.h.
    words += [str(source / "plugin.cc"), "-o", str(partial)]
    builder = Compiler(str(host), "", "")
    try:
        try:
            builder.run([*words, *_OWN_RUNTIME])
        except CompileError:
            builder.run(words)
    except CompileError as error:
        cause = f"the plugin does not compile with the headers in {headers}: {_first_error(error)}"
        raise UnavailableError(cause, _reinstall(compiler)) from None
    partial.replace(plugin)


def _load_error(compiler: Compiler, plugin: Path) -> str:
    try:
        compiler.run([f"-fplugin={plugin}", *NO_OUTPUT, *source_words(os.devnull)])
    except CompileError as error:
        return _first_error(error)
    return ""


def _first_error(error: CompileError) -> str:
    lines = str(error).strip().splitlines() or ["no message"]
    return next((line for line in lines if "error" in line), lines[-1])


def _headers_package(compiler: Compiler) -> str:
    return _package(f"gcc-{compiler.major}-plugin-dev", compiler)


def _package(native_name: str, compiler: Compiler) -> str:
    is_native = compiler.target.startswith(os.uname().machine)
    return native_name if is_native else f"{native_name}-{compiler.target.replace('_', '-')}"


def _install(*packages: str) -> str:
    return f"on Debian or Ubuntu: apt install {' '.join(packages)}"


def _reinstall(compiler: Compiler) -> str:
    hint = _install("--reinstall", _headers_package(compiler))
    return f"install the plugin headers of this very compiler; {hint}"
