"""Cuts functions out of projects with Universal Ctags, which shares nothing with featlog."""

import json
import random
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

SUFFIXES = {".c": "C", ".cc": "C++", ".cpp": "C++", ".cxx": "C++"}
FEWEST_LINES = 3

# The lines of a function's head go up to one of these.
_BEFORE_HEAD = re.compile(r"\s*(?:$|#|//|\w+:\s*$)|.*(?:[;{}\\]|\*/)\s*(?://.*)?$")


class Body(NamedTuple):
    file: Path
    name: str
    line: int
    language: str
    text: str
    ragged: str
    """With the last line of text before it, and the first after it."""


def functions_of(project: Path) -> list[Body]:
    files = sorted(
        path for path in project.rglob("*") if path.suffix in SUFFIXES and path.is_file()
    )
    words = ["ctags", "--output-format=json", "--fields=+ne", "--kinds-C=f", "--kinds-C++=f"]
    words += ["--sort=no", "--extras=-{anonymous}", "-L", "-", "-o", "-"]
    listing = subprocess.check_output(words, input="\n".join(map(str, files)), errors="replace")
    bodies, path, lines = [], Path(), list[str]()
    for tag in map(json.loads, listing.splitlines()):
        if path != Path(tag["path"]):
            path = Path(tag["path"])
            lines = path.read_text(errors="replace").split("\n")
        first = tag["line"] - 1
        while first and not _BEFORE_HEAD.match(lines[first - 1]):
            first -= 1
        if tag.get("end", 0) - first >= FEWEST_LINES:
            text = "\n".join(lines[first : tag["end"]]) + "\n"
            before = [line for line in lines[max(0, first - 9) : first] if line.strip()][-1:]
            after = [line for line in lines[tag["end"] : tag["end"] + 9] if line.strip()][:1]
            ragged = "\n".join([*before, text, *after])
            place = path, tag["name"], tag["line"]
            bodies.append(Body(*place, SUFFIXES[path.suffix], text, ragged))
    return bodies


def sample(projects: Sequence[Path], counts: dict[str, int], seed: int = 0) -> list[Body]:
    """For each language, equally many from each project that is mostly in it."""
    chooser, chosen = random.Random(seed), []
    found = [bodies for bodies in map(functions_of, projects) if bodies]
    for language, count in counts.items():
        own = ([body for body in bodies if body.language == language] for bodies in found)
        pools = [
            pool for pool, bodies in zip(own, found, strict=True) if 2 * len(pool) > len(bodies)
        ]
        for number, pool in enumerate(pools):
            chosen += chooser.sample(pool, min(len(pool), len(range(number, count, len(pools)))))
    return chosen
