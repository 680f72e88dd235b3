"""The packages on which GCC's decisions are learnt and scored."""

from pathlib import Path

from benchmarks.shared import corpus
from benchmarks.training.training_size import TRAINING, candidates

_CXX = {
    "tinyxml2": corpus.Package(
        corpus.DebianSource(
            "tinyxml2_9.0.0+dfsg.orig.tar.xz",
            "96510f47a5db537f70dff3e83dd71fd2180cbba4aa76c589a549467e7f34bc9b",
        ),
        sources=("tinyxml2.cpp",),
    ),
    "re2": corpus.Package(
        corpus.DebianSource(
            "re2_20220601+dfsg.orig.tar.xz",
            "3bc61251da3b0b97be40a8a127818c517c62516e4eda11fc901d29496663df54",
        ),
        sources=("re2/*.cc",),
        flags=("-I.",),
    ),
    "fmt": corpus.Package(
        corpus.DebianSource(
            "fmtlib_9.1.0+ds1.orig.tar.gz",
            "84ce1c2d0be3a9863935137969dcec6970125caac032f82474640bfc81463583",
        ),
        sources=("src/format.cc", "src/os.cc"),
        flags=("-Iinclude",),
    ),
    "leveldb": corpus.Package(
        corpus.DebianSource(
            "leveldb_1.23.orig.tar.gz",
            "9a37f8a6174f09bd622bc723b55881dc541cd50747cbd08831c2a82d620f6d76",
        ),
        sources=("db/version_*.cc", "db/db_i*.cc", "db/memtable.cc", "table/*.cc"),
        excluded=("*_test.cc",),
        flags=("-I.", "-Iinclude", "-DLEVELDB_PLATFORM_POSIX"),
    ),
}
PACKAGES = corpus.PACKAGES | TRAINING | _CXX

DEVELOPMENT = (
    "brotli", "glpk", "littlecms", "lua", "opus", "re2", "sgt-puzzles", "stb", "tinyxml2",
)  # fmt: skip
"""The rules were written while reading what models got wrong on these."""
UNSEEN = ("bearssl", "bzip2", "leveldb", "libwebp", "lz4", "mujs", "qdbm", "qhull", "zlib")


def database_of(name: str) -> Path:
    package = PACKAGES[name]
    with corpus.fetched(name, package.origin) as folder:
        files = candidates(package, folder)
        units = [corpus.Unit(folder, folder / file, package.flags) for file in files]
        corpus.write_database(units, database := folder / "decisions.json")
    return database
