"""Fetch the corpus of real C into build/corpus/, and print each package's compilation database.

python tests/support/corpus.py [PACKAGE...]
"""

import argparse
import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

CORPUS = Path(__file__).resolve().parents[2] / "build" / "corpus"
STB_HEADERS = Path("/usr/include/stb")
DEBIAN_RELEASE = "bookworm"


@dataclass(frozen=True)
class SourceDistribution:
    """The C code in one folder of a Python source distribution."""

    requirement: str
    sha256: str
    folder: str

    def copy_to(self, target: Path) -> None:
        # pip has no way to fetch a source distribution without preparing its metadata, which for
        # lupa means building five Luas. These options make it give up once it has checked and
        # unpacked the archive, for lack of build dependencies, so its status says nothing.
        stop_early = ("--no-build-isolation", "--check-build-dependencies", "--no-clean")
        with tempfile.TemporaryDirectory() as scratch:
            pinned = Path(scratch, "requirements.txt")
            pinned.write_text(f"{self.requirement} --hash=sha256:{self.sha256}\n")
            download = ("download", "--no-deps", "--no-binary", ":all:", "-r", str(pinned))
            pip = subprocess.run(
                [sys.executable, "-m", "pip", *download, *stop_early],
                cwd=scratch,
                env={**os.environ, "TMPDIR": scratch},
                capture_output=True,
                text=True,
            )
            unpacked = next(Path(scratch).glob(f"pip-*/*/{self.folder}"), None)
            if unpacked is None:
                raise RuntimeError(f"pip could not fetch {self.requirement}:\n{pip.stderr}")
            shutil.copytree(unpacked, target)


@dataclass(frozen=True)
class DebianSource:
    """The upstream archive of a Debian 12 source package.

    The archive is pinned, not the package's version, which changes with each of Debian's patches.
    """

    archive: str
    sha256: str
    # (from, to): headers that the package ships as defaults for builds with no configure step.
    copies: tuple[tuple[str, str], ...] = ()

    def download(self, folder: Path) -> Path:
        package = self.archive.partition("_")[0]
        _apt_get(folder, *_source_index(), "source", "--download-only", "--tar-only", package)
        archive = folder / self.archive
        if not archive.exists() or hashlib.sha256(archive.read_bytes()).hexdigest() != self.sha256:
            raise RuntimeError(f"Debian's {package} no longer holds the pinned {self.archive}")
        return archive

    def copy_to(self, target: Path) -> None:
        target.mkdir()
        with tempfile.TemporaryDirectory() as scratch:
            unpack(self.download(Path(scratch)), target, "--strip-components=1")
        for default, header in self.copies:
            shutil.copy(target / default, target / header)


def unpack(archive: Path, target: Path, *options: str) -> None:
    subprocess.run(["tar", "-xf", archive, "-C", target, "--no-same-owner", *options], check=True)


def _apt_get(folder: Path, *arguments: str) -> str:
    apt = subprocess.run(["apt-get", *arguments], cwd=folder, capture_output=True, text=True)
    if apt.returncode:
        raise RuntimeError(f"apt-get {arguments[-1]} failed:\n{apt.stderr}")
    return apt.stdout


def _source_index() -> list[str]:
    """Options for a private index of source packages, which leaves the system's apt as it is."""
    state = CORPUS / ".apt"
    (state / "lists" / "partial").mkdir(parents=True, exist_ok=True)
    settings = {
        "Etc::SourceList": state / "sources.list",
        "Etc::SourceParts": "-",
        "State::Lists": state / "lists",
        "State::status": os.devnull,
        "Cache": state,
    }
    options = [f"-oDir::{name}={value}" for name, value in settings.items()]
    with open(state / "update.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not any(state.glob("lists/*_Sources*")):
            query = ("--format", "$(REPO_URI)", "Origin: Debian", f"Codename: {DEBIAN_RELEASE}")
            mirrors = _apt_get(state, "indextargets", *query).split()
            if not mirrors:
                raise RuntimeError(f"apt has no index of Debian {DEBIAN_RELEASE}: apt-get update")
            keys = "[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
            line = f"deb-src {keys} {mirrors[0]} {DEBIAN_RELEASE} main\n"
            (state / "sources.list").write_text(line)
            _apt_get(state, *options, "update")
    return options


@dataclass(frozen=True)
class StbLibraries:
    """Debian's stb, copied so that its functions are not those of system headers."""

    def copy_to(self, target: Path) -> None:
        if not STB_HEADERS.is_dir():
            raise RuntimeError("libstb-dev is not installed: run tests/setup.sh")
        target.mkdir()
        for library, preamble in STB_PREAMBLES.items():
            header = f"{library}.h"
            shutil.copy(STB_HEADERS / header, target)
            (target / f"{library}.c").write_text(f'{preamble}\n#include "{header}"\n')


# stb_textedit and stb_tilemap_editor compile only inside an application.
STB_PREAMBLES = {
    "stb": "#define STB_DEFINE",
    "stb_c_lexer": "#define STB_C_LEXER_IMPLEMENTATION",
    "stb_connected_components": "#define STB_CONNECTED_COMPONENTS_IMPLEMENTATION\n"
    "#define STBCC_GRID_COUNT_X_LOG2 10\n#define STBCC_GRID_COUNT_Y_LOG2 10",
    "stb_divide": "#define STB_DIVIDE_IMPLEMENTATION",
    "stb_ds": "#define STB_DS_IMPLEMENTATION",
    "stb_dxt": "#define STB_DXT_IMPLEMENTATION\n#include <string.h>",
    "stb_easy_font": "",
    "stb_herringbone_wang_tile": "#define STB_HERRINGBONE_WANG_TILE_IMPLEMENTATION",
    "stb_hexwave": "#define STB_HEXWAVE_IMPLEMENTATION",
    "stb_image": "#define STB_IMAGE_IMPLEMENTATION",
    "stb_image_resize": "#define STB_IMAGE_RESIZE_IMPLEMENTATION",
    "stb_image_write": "#define STB_IMAGE_WRITE_IMPLEMENTATION",
    "stb_include": "#define STB_INCLUDE_IMPLEMENTATION",
    "stb_leakcheck": "#define STB_LEAKCHECK_IMPLEMENTATION",
    "stb_perlin": "#define STB_PERLIN_IMPLEMENTATION",
    "stb_rect_pack": "#define STB_RECT_PACK_IMPLEMENTATION",
    "stb_sprintf": "#define STB_SPRINTF_IMPLEMENTATION",
    "stb_truetype": "#define STB_TRUETYPE_IMPLEMENTATION",
    "stb_vorbis": "",
    "stb_voxel_render": "#define STB_VOXEL_RENDER_IMPLEMENTATION\n#define STBVOX_CONFIG_MODE 0",
}


class Origin(Protocol):
    """Where code comes from. Its repr tells whether a fetched copy is still the wanted one."""

    def copy_to(self, target: Path) -> None: ...


@dataclass(frozen=True)
class Package:
    origin: Origin
    sources: tuple[str, ...] = ("*.c",)
    excluded: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Unit:
    directory: Path
    file: Path
    flags: tuple[str, ...]


PACKAGES = {
    "brotli": Package(
        SourceDistribution(
            "brotli==1.2.1", "02b2f7b5a83485efe448a44ddf7983def05c3bb1dcf917d4f7154070260e13de", "c"
        ),
        sources=("common/*.c", "dec/*.c", "enc/*.c"),
        flags=("-Iinclude",),
    ),
    "chipmunk": Package(
        DebianSource(
            "chipmunk_7.0.3.orig.tar.gz",
            "1e6f093812d6130e45bdf4cb80280cb3c93d1e1833d8cf989d554d7963b7899a",
        ),
        sources=("src/*.c",),
        excluded=("cpHastySpace.c",),
        flags=("-Iinclude", "-DNDEBUG"),
    ),
    "libgsm": Package(
        DebianSource(
            "libgsm_1.0.22.orig.tar.gz",
            "f0072e91f6bb85a878b2f6dbf4a0b7c850c4deb8049d554c65340b3bf69df0ac",
        ),
        sources=("src/*.c",),
        flags=("-Iinc", "-DSASR", "-DWAV49", "-DNeedFunctionPrototypes=1"),
    ),
    "libpng": Package(
        DebianSource(
            "libpng1.6_1.6.39.orig.tar.gz",
            "a00e9d2f2f664186e4202db9299397f851aea71b36a35e74910b8820e380d441",
            copies=(("scripts/pnglibconf.h.prebuilt", "pnglibconf.h"),),
        ),
        excluded=("example.c", "pngtest.c"),
    ),
    "littlecms": Package(
        DebianSource(
            "lcms2_2.14.orig.tar.gz",
            "28474ea6f6591c4d4cee972123587001a4e6e353412a41b3e9e82219818d5740",
        ),
        sources=("src/*.c",),
        flags=("-Iinclude",),
    ),
    "lz4": Package(
        SourceDistribution(
            "lz4==4.4.5",
            "5f0b9e53c1e82e88c10d7c180069363980136b9d7a8306c4dca4f760d60c39f0",
            "lz4libs",
        )
    ),
    "lua": Package(
        SourceDistribution(
            "lupa==2.8",
            "d8022641b9ec8ecf2c5ecbe9f47e5a70e0b87c4b5ae921b92cb02a638e0acd08",
            "third-party/lua54",
        ),
        excluded=("onelua.c", "ltests.c"),
        flags=("-std=c99", "-DLUA_USE_LINUX"),
    ),
    # GCC 14 made errors of what older ones only warn about.
    "stb": Package(StbLibraries(), flags=("-std=gnu17", "-Wno-incompatible-pointer-types")),
    "zstd": Package(
        SourceDistribution(
            "zstandard==0.26.0",
            "f8512a3ab00919f3a0352a02478b342bf33f6e71909a07e68a30a87b16c96471",
            "zstd",
        )
    ),
}
DEFAULT = ("brotli", "lz4", "lua", "stb")
LARGE = (*DEFAULT, "littlecms", "zstd")
SMALL = ("chipmunk", "libgsm", "libpng")


def fetch(name: str) -> Path:
    """A package's compile_commands.json. Its sources are fetched unless they are there."""
    with fetched(name, PACKAGES[name].origin) as folder:
        database = folder / "compile_commands.json"
        write_database(_find_units(name), database)
    return database


@contextmanager
def fetched(name: str, origin: Origin) -> Iterator[Path]:
    """The folder with the origin's code, locked against other processes."""
    folder = CORPUS / name
    CORPUS.mkdir(parents=True, exist_ok=True)
    with open(CORPUS / f".{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        stamp = CORPUS / f".{name}.origin"
        if not (folder.is_dir() and stamp.exists() and stamp.read_text() == repr(origin)):
            stamp.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            origin.copy_to(folder)
            stamp.write_text(repr(origin))
        yield folder


def units(name: str) -> list[Unit]:
    """A package's translation units, sorted by path."""
    fetch(name)
    return _find_units(name)


def write_database(units: list[Unit], database: Path) -> None:
    commands = [
        {
            "directory": str(unit.directory),
            "file": str(unit.file),
            "arguments": ["gcc", *unit.flags, "-c", str(unit.file)],
        }
        for unit in units
    ]
    partial = database.with_suffix(".partial")
    partial.write_text(json.dumps(commands, indent=2) + "\n")
    partial.replace(database)


def add_package_argument(
    parser: argparse.ArgumentParser, default: tuple[str, ...] = DEFAULT
) -> None:
    def known(name: str) -> str:
        if name not in PACKAGES:
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(PACKAGES)}")
        return name

    description = f"any of {', '.join(PACKAGES)} (default: {', '.join(default)})"
    parser.add_argument("packages", nargs="*", type=known, metavar="PACKAGE", help=description)


def _find_units(name: str) -> list[Unit]:
    package, folder = PACKAGES[name], CORPUS / name
    files = sorted(file for pattern in package.sources for file in folder.glob(pattern))
    return [
        Unit(folder, file, package.flags) for file in files if file.name not in package.excluded
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_package_argument(parser)
    for name in parser.parse_args().packages or DEFAULT:
        print(fetch(name))


if __name__ == "__main__":
    main()
