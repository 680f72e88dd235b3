"""Generates the reference pages from the rules, for `make docs`."""

import sys
from collections.abc import Iterator
from itertools import groupby, takewhile
from pathlib import Path

from featlog.datalog import Relation, decode
from featlog.rules import RULES_DIR

from ..facts.fact_columns import Layout
from ..frontends import FRONT_ENDS, layout_for, unstated
from ..project.languages import LLVM_IR, C
from ..toolchain.gcc import Gcc
from ..toolchain.llvm_compilers import Clang, GivenIr
from .feature_catalog import load_catalog, load_library, set_names, set_path, visible_relations
from .relation_search import MOST_NEEDED

_GENERATED = "<!-- Generated from the rules by `make docs`. -->"


def one_line(text: str) -> str:
    return " ".join(text.split())


def set_summary(name: str) -> str:
    return one_line(_header(set_path(name)).partition("\n\n")[0])


def pages() -> dict[str, str]:
    return {
        "features.md": "\n".join(_features_page()) + "\n",
        "relations.md": "\n".join(_relations_page()) + "\n",
    }


def _header(path: Path) -> str:
    lines = decode(path.read_bytes()).splitlines()
    comment = takewhile(lambda line: line.startswith("//"), lines)
    return "\n".join(line[3:] for line in comment)


def _cell(text: str) -> str:
    return one_line(text).replace("|", "\\|")


def _features_page() -> Iterator[str]:
    yield from ("# Features", "", _GENERATED, "")
    yield "Choose a set with `--set NAME`. Above its own level a feature has one column for each"
    yield "roll-up, such as `ft25_instructions.sum`. The last column names the inputs that lack"
    yield "some fact which the feature needs, so that its cells are empty."
    yield ""
    yield 'A meaning that names things, such as "Blocks with one successor", stands for their'
    yield "number. A share is between 0 and 1. A unit is one source file with all that it includes."
    yield "[relations.md](relations.md) describes the other names in `code` type."
    for name in set_names():
        yield from ("", f"## {name}", "", _header(set_path(name)), "")
        yield from ("| Column | Meaning | Roll-up | Empty with |", "|---|---|---|---|")
        catalog = load_catalog([name])
        for feature in catalog.features:
            rollups = ", ".join(feature.rollups)
            names = feature.span.split(" to ") if feature.is_sparse else feature.own_columns
            shown = (" to " if feature.is_sparse else ", ").join(f"`{name}`" for name in names)
            lacking = ", ".join(_lacking(layout_for(catalog.rules, feature.relations)))
            yield f"| {shown} | {_cell(feature.relation.doc)} | {rollups} | {lacking} |"


def _lacking(layout: Layout) -> Iterator[str]:
    for kind, language in ((Gcc, C), (Clang, C), (GivenIr, LLVM_IR)):
        able = [x.name for x in FRONT_ENDS if x.goes_with(kind) and language in x.languages]
        if unstated(layout, able):
            yield kind.kind_title


def _relations_page() -> Iterator[str]:
    rules = load_library()
    yield from ("# Relations", "", _GENERATED, "")
    yield 'What `.include "featlog.dl"` gives a rule file. The relations marked as facts come'
    yield "from the code; rules derive the others, and only when a feature needs them."
    yield ""
    yield "A unit is one source file with all that it includes. An analysis that over-approximates"
    yield "may list what can't happen, and one that under-approximates may miss what does. A"
    yield 'relation that is marked "Quadratic" can grow with the square of the size of a function,'
    yield "or of the call graph."
    yield from ("", "## The thirty that most features need", "")
    yield "`featlog list relations WORD` searches all the others."
    yield from ("", "| About | Relation | Meaning |", "|---|---|---|")
    for topic, names in MOST_NEEDED.items():
        for place, relation in enumerate(rules.relations[name] for name in names.split()):
            yield f"| {'' if place else topic} | `{relation}` | {_cell(relation.doc)} |"
    yield from ("", "## Types", "", "| Type | Meaning |", "|---|---|")
    for name, info in rules.types.items():
        if info.doc:
            yield f"| `{name}` | {_cell(info.doc)} |"
    for path, relations in groupby(visible_relations(rules), key=_file_of):
        yield from ("", f"## {path.relative_to(RULES_DIR.resolve()).as_posix()}", "")
        yield from (_header(path), "", "| Relation | Fact | Meaning |", "|---|---|---|")
        for relation in relations:
            yield f"| `{relation}` | {'yes' if relation.is_input else ''} | {_cell(relation.doc)} |"


def _file_of(relation: Relation) -> Path:
    return Path(relation.location.path).resolve()


if __name__ == "__main__":
    for file_name, page in pages().items():
        Path(sys.argv[1], file_name).write_text(page, encoding="utf-8")
