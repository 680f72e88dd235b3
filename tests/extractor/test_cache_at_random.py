"""Edits a project at random, and holds what the cache gives to a fresh run."""

import os
import random
import shutil
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest

from featlog.extractor import Extractor, Options
from featlog.extractor.facts.fact_columns import SymbolColumn
from featlog.extractor.features.feature_catalog import load_library
from featlog.extractor.frontends import layout_for

EDITS = 40
LAYOUT = layout_for(
    load_library(), ["direct_call", "function", "function_name", "function_location"]
)
FOLDERS = ["p", "first", "first/sub", "second", "v1", "v2", "v1/sub", "v2/sub"]
HEADERS = ["a.h", "b.h", "extra.h"]
# Link names are longer than their targets', so that GCC lists the targets.
LINKS = {
    "system_headers": ["v1", "v2", "second"],
    "linked_headers": ["first", "second", "v2"],
    "v1/sub_by_a_link": ["sub", "../v2/sub", "../first/sub"],
    "v1/header_by_a_link.h": ["a.h", "../v2/b.h", "../second/extra.h"],
}
USES = [
    '#include "a.h"',
    "#include <a.h>",
    "#include <b.h>",
    "#if __has_include(<extra.h>)\n#include <extra.h>\n#endif",
    "#if __has_include(<sub/a.h>)\n#define MORE g();\n#endif",
    "#if __has_include(<sub_by_a_link/b.h>)\n#include <sub_by_a_link/b.h>\n#endif",
    "#if __has_include(<header_by_a_link.h>)\n#include <header_by_a_link.h>\n#endif",
    "#define NAME <extra.h>\n#if __has_include(NAME)\n#include NAME\n#endif",
]


class Project:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.count = 0
        for folder in (*FOLDERS, "last"):
            os.makedirs(folder, exist_ok=True)
        for path in ("last/a.h", "last/b.h", "v1/a.h", "v2/a.h", "v1/sub/b.h", "v2/sub/b.h"):
            self.write_header(Path(path))
        for link, targets in LINKS.items():
            os.symlink(targets[0], link)
        for name in "xyz":
            self.write_source(name)

    @property
    def flags(self):
        system = ["-isystem", os.path.abspath("system_headers"), "-idirafter", "last"]
        return ["-Ifirst", "-Ilinked_headers", *system]

    def edit(self):
        edits = [self.write_header] * 3 + [self.remove_header, self.precompile, self.write_source]
        self.rng.choice(edits + [self.retarget] * 3 + [self.swap_folders])()

    def any_header(self):
        return Path(self.rng.choice(FOLDERS), self.rng.choice(HEADERS))

    def write_header(self, path=None):
        self.count += 1
        body = "g();" * self.rng.randrange(5)
        text = f"#pragma once\n#undef CALLS\n#define CALLS {body}\nvoid g(void);\n"
        text += f"static inline void helper{self.count}(void) {{ {body} }}\n"
        (path or self.any_header()).write_text(text)

    def remove_header(self):
        self.any_header().unlink(missing_ok=True)

    def precompile(self):
        if (header := self.any_header()).exists():
            subprocess.run(["gcc", "-w", "-O1", "-g", header], check=True)

    def write_source(self, name=None):
        name = name or self.rng.choice("xyz")
        uses = "\n".join([self.rng.choice(USES[:3]), *self.rng.sample(USES, 2)])
        end = f"#ifndef MORE\n#define MORE\n#endif\nvoid {name}(void) {{ CALLS MORE }}\n"
        Path("p", f"{name}.c").write_text(f"{uses}\n{end}")

    def retarget(self):
        link = self.rng.choice(list(LINKS))
        Path(link).unlink(missing_ok=True)
        os.symlink(self.rng.choice(LINKS[link]), link)

    def swap_folders(self):
        for old, new in (("first/sub", "aside"), ("v2/sub", "first/sub"), ("aside", "v2/sub")):
            shutil.move(old, new)


def plain(column):
    is_text = isinstance(column, SymbolColumn)
    return [column.symbols[code] for code in column.codes] if is_text else column.tolist()


def answer(project, cache):
    sources = Extractor(["p"], Options(flags=project.flags, cache=cache))
    units = [
        (unit.claimed, {name: list(map(plain, r)) for name, r in unit.result.facts.columns.items()})
        for unit in sources.compile(LAYOUT)
    ]
    return units, sources.problems


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_cached_facts_are_fresh_facts_after_every_edit(write, cache_folder, seed):
    project, answers, hits = Project(seed), [], 0
    for step in range(EDITS):
        entries = {path: path.stat().st_ino for path in cache_folder.glob("*.facts")}
        answers.append(answer(project, cache=True))
        assert answers[-1] == answer(project, cache=False), f"after edit {step}"
        hits += bool(entries) and entries == {p: p.stat().st_ino for p in cache_folder.iterdir()}
        project.edit()
    changes = sum(before != after for before, after in pairwise(answers))
    assert changes >= 5 and hits >= 5
