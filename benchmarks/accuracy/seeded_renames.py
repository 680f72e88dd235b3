"""Rename, move, edit, add and remove functions of C at random, and see how `diff` pairs them.

python -m benchmarks.accuracy.seeded_renames FOLDER [--seeds 1 2 3] [--exclude GLOB]...
"""

import argparse
import random
import re
import shutil
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import featlog
from benchmarks.accuracy.tagged_functions import TOKEN, Tag, tags_of

PAIRED = ("renamed", "moved", "renamed and moved")
KINDS = (*PAIRED, *(f"{kind}, edited" for kind in PAIRED), "added", "removed")
SHARE_OF_EACH = 0.03
DECLARATIONS = "void seeded_trace(int); extern int seeded_level;\n"


class Seeded(NamedTuple):
    kind: str
    file: str
    tag: Tag
    new_name: str


def candidates(folder: Path, exclude: Sequence[str]) -> Iterator[tuple[str, Tag]]:
    """Gives the functions with a row and a name of their own that can be cut out by lines."""
    keys = featlog.extract(folder, exclude=exclude, jobs=1, strict=True).keys
    uses, rows = Counter(name for _, name, _ in keys), set(keys)
    for file in sorted({file for file, _, _ in keys}):
        lines = ["", *Path(file).read_text().split("\n")]
        for tag in tags_of(Path(file)):
            text = "\n".join(lines[tag.line : tag.last_line + 1])
            stands_alone = re.search(r"(^|\*/|[;}])\s*$", lines[tag.line - 1]) and "#" not in text
            is_unique = uses[tag.name] == 1 and tag.name != "main"
            if stands_alone and is_unique and (file, tag.name, tag.line) in rows:
                yield str(Path(file).relative_to(folder)), tag


def drawn(functions: Sequence[tuple[str, Tag]], chance: random.Random) -> list[Seeded]:
    kinds = KINDS * round(SHARE_OF_EACH * len(functions))
    return [
        Seeded(kind, file, tag, f"q{chance.getrandbits(32):x}" if "renamed" in kind else tag.name)
        for kind, (file, tag) in zip(kinds, chance.sample(functions, len(kinds)), strict=True)
    ]


def edited(text: str, chance: random.Random) -> str:
    """Adds a call, adds a call under a test, or turns a comparison round."""
    edits = [
        text.replace("{", "{ seeded_trace(7);", 1),
        text.replace("{", "{ if (seeded_level > 2) seeded_trace(7);", 1),
        text.replace(" == ", " != ", 1),
    ]
    return chance.choice([each for each in edits if each != text])


def rewrite(folder: Path, plan: Sequence[Seeded], is_new: bool, chance: random.Random) -> None:
    """A moved function goes to a file that is included in its place, so that it still compiles."""
    for number, (kind, file, tag, _) in enumerate(sorted(plan, key=lambda x: -x.tag.line)):
        lines = (path := folder / file).read_text().split("\n")
        text = "\n".join(lines[tag.line - 1 : tag.last_line])
        if kind == ("removed" if is_new else "added"):
            text = text.partition("{")[0] + "\n;"
        if is_new and "edited" in kind:
            text = edited(text, chance)
        if is_new and re.search(r"\bmoved", kind):
            path.with_name(f"part{number}.h").write_text(text + "\n")
            text = f'#include "part{number}.h"'
        lines[tag.line - 1 : tag.last_line] = [text]
        path.write_text("\n".join(lines))
    names = {each.tag.name: each.new_name for each in plan} if is_new else {}
    for path in folder.rglob("*.[ch]"):
        text = path.read_text(errors="surrogateescape")
        path.write_text(TOKEN.sub(lambda x: names.get(x[0], x[0]), text), errors="surrogateescape")


def outcomes(
    folder: Path, plan: Sequence[Seeded], exclude: Sequence[str], chance: random.Random
) -> Iterator[tuple[Seeded, bool]]:
    with tempfile.TemporaryDirectory() as scratch:
        old, new, header = (Path(scratch, name) for name in ("old", "new", "seeded.h"))
        header.write_text(DECLARATIONS)
        for version in (old, new):
            shutil.copytree(folder, version, ignore=shutil.ignore_patterns(".git"))
            rewrite(version, plan, version == new, chance)
        options = {"exclude": exclude, "flags": ["-include", str(header)], "cache": False}
        keys = featlog.diff(old, new, jobs=1, strict=True, **options).keys
    found = {(change, old_name, name) for _, name, _, change, _, old_name, _ in keys}
    for each in plan:
        change = each.kind.partition(",")[0].split()[-1]
        old_name = None if change == "added" else each.tag.name
        yield each, (change, old_name, each.new_name) in found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--exclude", action="append", default=[])
    given = parser.parse_args()
    warnings.filterwarnings("ignore", "some code has no row|--exclude")
    functions = list(candidates(folder := given.folder.resolve(), given.exclude))
    total, right = Counter[str](), Counter[str]()
    for chance in map(random.Random, given.seeds):
        for each, is_right in outcomes(folder, drawn(functions, chance), given.exclude, chance):
            total[each.kind] += 1
            right[each.kind] += is_right
            if not is_right:
                size = each.tag.last_line - each.tag.line + 1
                print(f"  wrong: {each.kind}: {each.tag.name}, {size} lines", flush=True)
    for kind in KINDS:
        print(f"{kind}: {right[kind]} of {total[kind]}")


if __name__ == "__main__":
    main()
