"""The compilers that tests/setup.sh installs, by name."""

import os
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
NEWEST_PREFIX = BUILD / "gcc-newest"

COMMANDS = {
    "gcc-11": "gcc-11",
    "gcc-12": "gcc-12",
    "newest": str(NEWEST_PREFIX / "bin" / "x86_64-conda-linux-gnu-gcc"),
    "mipsel": "mipsel-linux-gnu-gcc",
    "aarch64": "aarch64-linux-gnu-gcc",
    "cortex-m": "arm-none-eabi-gcc",
    "risc-v": "riscv64-linux-gnu-gcc",
    "clang": "clang",
}
NATIVE = ("gcc-11", "gcc-12", "newest")
CROSS = ("mipsel", "aarch64")


def leaves_out_newest():
    """The newest GCC comes from conda-forge, which not every machine has. CI requires it."""
    return not (os.environ.get("FEATLOG_REQUIRE_NEWEST_GCC") or shutil.which(COMMANDS["newest"]))


def compiler(name):
    """The path of a compiler, given its name in COMMANDS, or any other command or path."""
    path = shutil.which(COMMANDS.get(name, name))
    if path is None:
        raise FileNotFoundError(f"no compiler {name!r}: run tests/setup.sh")
    return str(Path(path).absolute())
