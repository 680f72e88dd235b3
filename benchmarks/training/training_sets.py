"""Fetch pinned outside code and write the suites for training and testing into build/suites/.

python -m benchmarks.training.training_sets [size] [size_firmware] [size_unseen] [speed]

It needs Debian 12's apt. Files are chosen by the size of their code, so another compiler than
GCC 12.2 for x86-64 may choose a few others.
"""

import argparse
import json
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from benchmarks.shared import corpus
from benchmarks.training import training_size, training_speed

SUITES = corpus.CORPUS.parent / "suites"

Program = dict[str, object]


def size_programs(
    packages: dict[str, corpus.Package],
    choose: Callable[[corpus.Package, Path], Collection[str]],
    needs_all: bool = True,
) -> Iterator[Program]:
    for name, package in packages.items():
        with corpus.fetched(name, package.origin) as folder:
            sources = choose(package, folder)
        if not sources and not needs_all:
            continue
        if not sources:
            raise RuntimeError(f"no file of {name} compiles")
        yield {
            "name": name,
            "folder": f"../corpus/{name}",
            "sources": list(sources),
            "flags": package.flags,
            "each_file": True,
        }


PROGRAMS: dict[str, Callable[[], Iterator[Program]]] = {
    "size": lambda: size_programs(training_size.TRAINING, training_size.sample),
    "size_firmware": lambda: size_programs(
        training_size.TRAINING, training_size.firmware_sample, needs_all=False
    ),
    "size_unseen": lambda: size_programs(training_size.UNSEEN, training_size.candidates),
    "speed": training_speed.programs,
}


def write_suite(name: str) -> Path:
    lines = ["format_version = 1"]
    for program in PROGRAMS[name]():
        # Strings, booleans and their lists are spelled alike in JSON and TOML.
        lines += ["", "[[program]]", *(f"{k} = {json.dumps(v)}" for k, v in program.items())]
    SUITES.mkdir(parents=True, exist_ok=True)
    partial = SUITES / f"{name}.partial"
    partial.write_text("\n".join(lines) + "\n")
    return partial.replace(SUITES / f"{name}.toml")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="default: all")
    names = parser.parse_args().suites or list(PROGRAMS)
    if unknown := set(names) - set(PROGRAMS):
        parser.error(f"{', '.join(sorted(unknown))}: not one of {', '.join(PROGRAMS)}")
    for name in names:
        print(write_suite(name))


if __name__ == "__main__":
    main()
