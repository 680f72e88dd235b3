"""Runnable programs from outside: loops of TSVC, and library files with our drivers."""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.shared import corpus
from benchmarks.training.training_archives import ARCHIVES

# As seen from a package's folder, so that the suite holds no absolute path.
DRIVERS = "../../../benchmarks/drivers"

GCC = corpus.DebianSource(
    "gcc-12_12.2.0.orig.tar.gz",
    "b8298be16aeeb96a889c6afed0a8e2241b47452e89cc81fe65ea849d5c740fcb",
)

# A round is 3 to 10 million instructions at -O3. The timed run does enough for about 60 ms.
# Name: (TSVC's iterations in a round, timed rounds).
LOOPS = {
    "s212": (500, 85),  # statements that need reordering
    "s231": (960, 70),  # loop interchange
    "s314": (200, 35),  # a maximum
    "s441": (400, 80),  # a three-way branch
    "s4112": (1200, 85),  # a gather
}
# Package: (the file under test, flags, timed rounds).
LIBRARIES = {
    "bearssl": ("src/symcipher/chacha20_ct.c", "-Iinc -Isrc", 90),
    "bzip2": ("huffman.c", "-I.", 36),
    "libgsm": ("src/preprocess.c", "-Iinc -DSASR -DNeedFunctionPrototypes=1", 60),
    "pcre2": (
        "src/pcre2_valid_utf.c",
        "-Isrc -DHAVE_CONFIG_H -DPCRE2_CODE_UNIT_WIDTH=8 -DSUPPORT_UNICODE",
        38,
    ),
    "xxhash": ("xxhash.c", "-I. -DXXH_NO_LONG_LONG", 78),
    "zlib": ("adler32.c", "-I.", 85),
}


@dataclass(frozen=True)
class Tsvc:
    """TSVC as GCC's test suite has it, in an archive inside Debian's archive."""

    gcc: corpus.DebianSource = GCC

    def copy_to(self, target: Path) -> None:
        inner = "gcc-12-12.2.0/gcc-12.2.0-dfsg.tar.xz"
        loops = "gcc-12.2.0/gcc/testsuite/gcc.dg/vect/tsvc"
        target.mkdir()
        with tempfile.TemporaryDirectory() as scratch:
            corpus.unpack(self.gcc.download(Path(scratch)), Path(scratch), inner)
            corpus.unpack(Path(scratch, inner), target, "--strip-components=6", loops)


def programs() -> Iterator[dict[str, object]]:
    with corpus.fetched("tsvc", Tsvc()) as folder:
        sources = {loop: _cut_out(loop, folder) for loop in LOOPS}
    for loop, (iterations, rounds) in LOOPS.items():
        macros = [f"-DLOOP={loop}", f"-Diterations={iterations}"]
        yield _program(f"tsvc_{loop}", "tsvc", [sources[loop]], macros, rounds)
    for name, (source, flags, rounds) in LIBRARIES.items():
        with corpus.fetched(name, ARCHIVES[name]):
            program = _program(name, name, [source, f"{DRIVERS}/{name}.c"], flags.split(), rounds)
        yield program


def _cut_out(loop: str, folder: Path) -> str:
    """Write a file with the loop's function, unchanged, and our header in place of TSVC's."""
    test = (folder / f"vect-tsvc-{loop}.c").read_text()
    function = re.search(rf"^real_t {loop}\(.*?^}}", test, re.MULTILINE | re.DOTALL)
    assert function
    (folder / f"{loop}.c").write_text(f'#include "{DRIVERS}/tsvc.h"\n\n{function[0]}\n')
    return f"{loop}.c"


def _program(
    name: str, family: str, sources: list[str], flags: list[str], rounds: int
) -> dict[str, object]:
    return {
        "name": name,
        "family": family,
        "folder": f"../corpus/{family}",
        "sources": sources,
        "flags": flags,
        "run": "{binary}",
        "timed_run": f"{{binary}} {rounds}",
    }
