"""Compare the `autophase` set with the program in CompilerGym's wheel that computes it.

python -m benchmarks.accuracy.autophase --clang PATH [PACKAGE...] [--also FILE...]

That program reads only LLVM 10's bitcode, so PATH must be clang 10, which conda-forge has. It also
needs libtinfo5. The wheel and the IR are kept in build/autophase/.
"""

import argparse
import ast
import re
import shutil
import sys
import zipfile
from collections import Counter
from pathlib import Path

import featlog
from benchmarks.shared import ROOT, corpus
from benchmarks.usage import run_quietly

FOLDER = ROOT / "build" / "autophase"
VERSION = "0.2.5"
PACKAGE = FOLDER / "wheel" / f"compiler_gym-{VERSION}.data" / "purelib" / "compiler_gym"
PROGRAM = PACKAGE / "envs" / "llvm" / "service" / "compute_observation"
BUILDS = ("-O0", "-O0 -g", "-O2", "-O2 -g", "-O3 -march=skylake-avx512")


def install(clang: Path) -> None:
    if not PROGRAM.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        download = "-m", "pip", "download", "--no-deps", f"compiler_gym=={VERSION}"
        run_quietly([sys.executable, *download], FOLDER)
        with zipfile.ZipFile(next(FOLDER.glob(f"compiler_gym-{VERSION}-*.whl"))) as wheel:
            wheel.extractall(FOLDER / "wheel")
        PROGRAM.chmod(0o755)
    # The program also measures each module's size, with tools that it looks for here.
    tools = FOLDER / "site" / "llvm-v0" / "bin"
    tools.mkdir(parents=True, exist_ok=True)
    for name, target in (("clang", clang), ("llvm-size", shutil.which("size"))):
        (tools / name).unlink(missing_ok=True)
        (tools / name).symlink_to(str(target))


def counter_names() -> list[str]:
    """In CompilerGym's order, from its own source."""
    source = (PACKAGE / "third_party" / "autophase" / "__init__.py").read_text()
    (names,) = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.List))
    return list(ast.literal_eval(names))


def by_compiler_gym(bitcode: Path) -> list[int]:
    saved = bitcode.with_suffix(".txt")
    if not saved.exists():
        site = str(FOLDER / "site")
        said = run_quietly([PROGRAM, "AUTOPHASE", bitcode], FOLDER, COMPILER_GYM_SITE_DATA=site)
        saved.write_text(said)
    return [int(value) for value in re.findall(r"value: (\d+)", saved.read_text())]


def made(clang: Path, units: dict[str, corpus.Unit], build: str) -> list[Path]:
    """Bitcode for each unit, with the same module as text beside it."""
    folder = FOLDER / build.replace(" ", "")
    folder.mkdir(exist_ok=True)
    for name, unit in units.items():
        bitcode, text = folder / f"{name}.bc", folder / f"{name}.ll"
        if not text.exists():
            words = [*unit.flags, *build.split(), "-w", "-emit-llvm", "-c", unit.file]
            run_quietly([clang, *words, "-o", bitcode], unit.directory)
            printing = "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"
            run_quietly([clang, *printing, bitcode, "-o", text], folder)
    return [folder / f"{name}.bc" for name in units]


def compare(title: str, modules: list[Path]) -> None:
    names = counter_names()
    table = featlog.extract(modules, sets="autophase", stage="given", level="file", jobs=1)
    frame = table.to_pandas().set_index("file")
    assert [column.removesuffix(".sum") for column in frame.columns] == names
    ours = {Path(str(file)).name: row.tolist() for file, row in frame.iterrows()}
    differing, shown, compared, instructions = Counter[str](), list[str](), 0, 0
    for module in modules:
        theirs = dict(zip(names, by_compiler_gym(module.with_suffix(".bc")), strict=True))
        if not theirs["TotalBlocks"]:  # A module without a definition has no row.
            continue
        compared, instructions = compared + 1, instructions + theirs["TotalInsts"]
        for name, value in zip(names, ours[module.name], strict=True):
            if value != theirs[name]:
                differing[name] += 1
                shown.append(f"  {module.name}: {name} is {value}, not {theirs[name]}")
    print(f"{title}: {compared} modules, {instructions:,} instructions, {differing.total()} differ")
    for line in shown[:10]:
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clang", type=Path, required=True, metavar="PATH")
    parser.add_argument("--also", nargs="*", type=Path, default=[], metavar="FILE", help="sources")
    corpus.add_package_argument(parser)
    options = parser.parse_args()
    clang = options.clang.resolve()
    install(clang)
    units = {
        f"{package}_{unit.file.parent.name}_{unit.file.stem}": unit
        for package in options.packages or corpus.DEFAULT
        for unit in corpus.units(package)
    }
    units |= {x.name: corpus.Unit(x.resolve().parent, x.resolve(), ()) for x in options.also}
    for build in BUILDS:
        modules = made(clang, units, build)
        compare(f"{build}, bitcode", modules)
        compare(f"{build}, text", [module.with_suffix(".ll") for module in modules])


if __name__ == "__main__":
    main()
