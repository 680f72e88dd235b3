"""Predict and tune firmware libraries that no model saw, in images that Make builds.

python -m benchmarks.tuning.firmware_sizes [LIBRARY...] [--target NAME] [--flags=FLAGS]

A LIBRARY is lwip, nanopb, or a folder of C files, which get FLAGS. Its image holds all its public
functions, picolibc's start-up code, and what they need of picolibc and libgcc.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.shared import corpus
from benchmarks.training.firmware_targets import TARGETS, Target

BUDGET = 30
LIBRARIES = {
    "lwip": corpus.Package(
        corpus.DebianSource(
            "lwip_2.1.3+dfsg1.orig.tar.xz",
            "0a8276d09fc4e97bbba2f953d74af2388fc2195ea156be9d7589e297a68fde24",
        ),
        sources=("src/core/*.c", "src/core/ipv4/*.c", "src/netif/ethernet.c"),
        # Its default options leave these empty.
        excluded=("altcp*", "autoip.c", "dhcp.c", "dns.c", "igmp.c", "raw.c", "stats.c", "sys.c"),
        flags=("-Isrc/include",),
    ),
    "nanopb": corpus.Package(
        corpus.DebianSource(
            "nanopb_0.4.7.orig.tar.gz",
            "e1d89b166367a3c42d42311bdc2ed57ff78f86aede9a66828516e45490d48c81",
        )
    ),
}
BOARD = {
    "main.c": "unsigned long sys_now(void) { return 0; }\nint main(void) { for (;;); }\n",
    "arch/cc.h": "#define LWIP_NOASSERT\n",
    "lwipopts.h": "#define NO_SYS 1\n#define SYS_LIGHTWEIGHT_PROT 0\n#define LWIP_STATS 0\n"
    "#define LWIP_NETCONN 0\n#define LWIP_SOCKET 0\n",
}
MAKEFILE = """\
CC = {cc}
CFLAGS = -Os {flags}
LDFLAGS = {machine} -Wl,--gc-sections,--gc-keep-exported,--defsym=__flash_size=1M,--defsym=__ram_size=1M
VPATH = {folders}
image.elf: {objects} main.o
\t$(CC) $(LDFLAGS) $^ -o $@
"""  # noqa: E501


def sources_and_flags(library: str, own_flags: list[str]) -> tuple[list[Path], list[str]]:
    if library not in LIBRARIES:
        return sorted(Path(library).resolve().glob("*.c")), own_flags
    package = LIBRARIES[library]
    with corpus.fetched(library, package.origin) as folder:
        files = sorted(file for pattern in package.sources for file in folder.glob(pattern))
    flags = [f"-I{folder / x[2:]}" if x.startswith("-I") else x for x in package.flags]
    return [file for file in files if not any(map(file.match, package.excluded))], flags


def measure(sources: list[Path], flags: list[str], target: Target, board: Path, more: list[str]):
    def output(*words: object) -> str:
        return subprocess.check_output(list(map(str, words)), cwd=board, text=True)

    def image_size(*options: str) -> int:
        output("make", "-s", "-B", "-f", "Makefile", *options)
        text, data, *_ = output(target.cc.replace("gcc", "size"), "image.elf").split()[6:]
        return int(text) + int(data)

    def featlog(*words: object) -> dict:
        common = "--objective", "size", "--cc", target.cc, "--json", *more, "--", *flags
        return json.loads(output(sys.executable, "-m", "featlog", *words, *sources, *common))

    flags = [*target.flags, *flags, f"-I{board}"]
    makefile = MAKEFILE.format(
        cc=target.cc,
        flags=shlex.join(flags),
        machine=shlex.join(target.flags),
        folders=" ".join({str(each.parent) for each in sources}),
        objects=" ".join(f"{each.stem}.o" for each in sources),
    )
    for name, text in (BOARD | {"Makefile": makefile}).items():
        (board / name).parent.mkdir(exist_ok=True)
        (board / name).write_text(text)
    default, prediction = image_size(), featlog("predict")
    predicted = image_size(f"CFLAGS={shlex.join([*prediction['flags'], *flags])}")
    tuned = featlog("tune", "--budget", BUDGET, "-o", "tuned")
    assert tuned["space"] == "functions"
    ratios = {
        "predict": predicted / default,
        "expected": prediction["expected_ratio"],
        **dict(zip(("from", "to"), prediction["held_out_ratios"], strict=True)),
        "tune": image_size("-f", "tuned/featlog.mk") / default,
        "in its objects": tuned["ratio"],
    }
    return f"{default} bytes; " + ", ".join(f"{k} {1 - x:.2%}" for k, x in ratios.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="*", metavar="LIBRARY", default=list(LIBRARIES))
    parser.add_argument("--target", choices=TARGETS, help="default: all")
    parser.add_argument("--flags", type=shlex.split, default=[])
    parser.add_argument("-j", "--jobs")
    options = parser.parse_args()
    more = ["-j", options.jobs] if options.jobs else []
    for name in [options.target] if options.target else TARGETS:
        for library in options.libraries:
            with tempfile.TemporaryDirectory() as board:
                given = sources_and_flags(library, options.flags)
                print(name, library, measure(*given, TARGETS[name], Path(board), more), flush=True)


if __name__ == "__main__":
    main()
