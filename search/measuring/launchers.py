"""Chooses what goes before a program on its command line: an emulator, a counter or nothing."""

import os
import platform
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from featlog.extractor import FeatlogError
from featlog.extractor.toolchain import Compiler

from .sandbox import Sandbox, TrialError

COUNTS = "../counts"
"""A counter writes cachegrind's lines to this file, seen from the folder of a run."""

_QEMU_NAMES = {r"i\d86": "i386", "arm64": "aarch64", r"armv\d.*": "arm", "powerpc(.*)": r"ppc\1"}
_SECONDS = 60
_INSTALL_QEMU = "install qemu-user (on Debian or Ubuntu: apt install qemu-user)"


def plain_launcher(compiler: Compiler, emulator: Sequence[str]) -> list[str]:
    if emulator:
        if not (found := shutil.which(emulator[0])):
            raise FeatlogError(f"the emulator `{emulator[0]}` is not on the PATH")
        return [os.path.abspath(found), *emulator[1:]]
    if _is_native(compiler):
        return []
    if qemu := _qemu(compiler):
        return qemu
    raise FeatlogError(f"to run {compiler.target} programs, {_INSTALL_QEMU} or give --emulator")


def counting_launcher(compiler: Compiler, emulator: Sequence[str], sandbox: Sandbox) -> list[str]:
    qemu = plain_launcher(compiler, emulator) or _qemu(compiler)
    lack = "there is no qemu-user"
    if qemu:
        try:
            return [qemu[0], "-plugin", _build_plugin(qemu[0], sandbox), *qemu[1:]]
        except TrialError as error:
            lack = str(error)
    if not emulator and _is_native(compiler) and (valgrind := shutil.which("valgrind")):
        options = ["--tool=cachegrind", "--cache-sim=no", "--log-file=/dev/null"]
        return [valgrind, *options, "--cachegrind-out-file=%q{FEATLOG_COUNTS}.%p"]
    raise FeatlogError(f"can't count instructions: {lack}; {_INSTALL_QEMU} or valgrind")


def read_count(folder: Path) -> int:
    counts = [
        int(count)
        for file in folder.glob(f"{COUNTS}*")
        for count in re.findall(rb"^summary: (\d+)", file.read_bytes(), re.MULTILINE)
    ]
    if not counts:
        raise TrialError("the counter gave no count")
    return sum(counts)


def _processor(name: str) -> str:
    for pattern, spelling in _QEMU_NAMES.items():
        if found := re.fullmatch(pattern, name):
            return found.expand(spelling)
    return name


def _is_native(compiler: Compiler) -> bool:
    return _processor(compiler.target.partition("-")[0]) == _processor(platform.machine())


def _qemu(compiler: Compiler) -> list[str]:
    qemu = shutil.which(f"qemu-{_processor(compiler.target.partition('-')[0])}")
    if qemu is None or _is_native(compiler):
        return [qemu] if qemu else []
    library = Path(compiler.output(["-print-file-name=libc.so.6"]).strip())
    return [qemu, "-L", str(library.resolve().parents[1])] if library.is_absolute() else [qemu]


def _build_plugin(qemu: str, sandbox: Sandbox) -> str:
    usage, version = (
        sandbox.run([qemu, option], sandbox.root, os.environ, _SECONDS).messages
        for option in ("-h", "-version")
    )
    if "-plugin" not in usage or not (major := re.search(r"version (\d+)", version)):
        raise TrialError(f"{qemu} is not a qemu-user that takes plugins")
    # qemu 9 stopped taking plugins written for version 1.
    interface = f"-DINTERFACE_VERSION={2 if int(major[1]) >= 9 else 1}"
    source, plugin = Path(__file__).with_name("count_instructions.c"), sandbox.root / "counter.so"
    host_compiler = shutil.which("gcc") or "cc"
    words: list[str | Path] = [host_compiler, "-O2", "-shared", "-fPIC", interface, source]
    built = sandbox.run([*words, "-o", plugin], sandbox.root, os.environ, _SECONDS)
    if built.status != 0:
        raise TrialError(f"qemu's plugin does not build: {built.messages.strip()}")
    return "file=" + str(plugin).replace(",", ",,")
