"""Whole libraries with our drivers, as programs to tune. A timed run takes about 80 ms."""

from dataclasses import replace

from benchmarks.shared import ROOT, corpus
from benchmarks.training.training_archives import ARCHIVES
from benchmarks.training.training_size import UNSEEN
from featlog.search.suite import load_program
from featlog.search.workload import BINARY, Run, Workload

DRIVERS = ROOT / "benchmarks" / "drivers" / "whole"
ORIGINS = ARCHIVES | {name: package.origin for name, package in corpus.PACKAGES.items()}

# Name: (package, sources, flags, timed rounds).
OTHERS = {
    "bzip2": ("bzip2", "bl*.c bzlib.c co*.c crc*.c de*.c hu*.c ra*.c", "-I.", 3),
    "kissfft": ("kissfft", "kiss_fft.c", "-I.", 12),
    "libgsm": (
        "libgsm",
        "src/[alprs]*.c src/*code.c src/gsm_[cd]*e*.c src/table.c",
        "-Iinc -DSASR",
        7,
    ),
    "mujs": ("mujs", "js*.c regexp.c utf.c", "-I.", 8),
    "zlib": ("zlib", "[acdtuz]*.c inf[flt]*.c", "-I.", 3),
}
NEVER_SEEN = {
    "chipmunk": ("chipmunk", "src/c?[A-GI-Zi]*.c src/cpHash*.c", "-Iinclude -DNDEBUG", 4),
    "giflib": ("giflib", "?gif_lib.c gif_hash.c gifalloc.c openbsd*.c", "-I.", 8),
    "libyaml": ("libyaml", "src/*.c", " ".join(UNSEEN["libyaml"].flags), 4),
    "lua": ("lua", "l[a-svz]*.c lt[am]*.c lu[nt]*.c", "-I. -DLUA_USE_POSIX", 7),
    "lz4": ("lz4", "lz4.c", "-I.", 80),
    "stb_image": ("stb", "stb_image.c stb_image_w*.c", "-I. -DSTBI_ONLY_PNG -DSTBI_ONLY_JPEG", 3),
    "stb_resize": ("stb", "stb_image_resize.c", "-I.", 9),
    "zopfli": ("zopfli", "src/zopfli/*[!n].c src/zopfli/k*.c", "-Isrc/zopfli", 1),
}  # fmt: skip


def sources_and_flags(name: str) -> tuple[list[str], list[str]]:
    package, patterns, flags, _ = (OTHERS | NEVER_SEEN)[name]
    with corpus.fetched(package, ORIGINS[package]) as folder:
        files = sorted({str(file) for each in patterns.split() for file in folder.glob(each)})
    words = [f"-I{folder / x[2:]}" if x.startswith("-I") else x for x in flags.split()]
    return [*files, str(DRIVERS / f"{name}.c")], [*words, "-w"]


def program(name: str) -> Workload:
    """Its profile is taken on the input of another seed."""
    package, _, _, rounds = (OTHERS | NEVER_SEEN)[name]
    with corpus.fetched(package, ORIGINS[package]) as folder:
        timed, training = (BINARY, str(rounds), "1"), (BINARY, str(rounds), "2")
        run = Run((BINARY,), folder, timed_words=timed, training_words=training)
    workload, suite = load_program(*sources_and_flags(name), run, None)
    assert not suite.problems, suite.problems
    return replace(workload, name=name, family=name)
