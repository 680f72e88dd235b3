"""Fills in the page. Its template escapes all text."""

import base64
import hashlib
import math
import os
from collections.abc import Sequence
from pathlib import Path

import jinja2

from featlog.datalog import plural
from featlog.extractor import FUNCTION, Extractor, Feature, FeatureTable, made_with
from featlog.extractor.project import Project, printable

from . import findings
from .listings import MOST_LINES, Listing, listings_of

FORMAT_VERSION = 1

_FOLDER = Path(__file__).parent
_PARTS_OF_A_PROJECT = ("src", "source", "sources", "lib", "include", "build")


def render_report(table: FeatureTable, features: Sequence[Feature], extractor: Extractor) -> str:
    """Gives the HTML of the report on a table that has a row for each function."""
    matrix, listings = table.to_numpy(), listings_of(table, extractor)
    found = findings.Findings(matrix, listings)
    docs = {column: each.relation.doc for each in features for column in each.columns_at(FUNCTION)}
    shown = sorted({*found.listed, *(point.row for point in found.points)})
    script, style = (_read(name) for name in ("page.js", "page.css"))
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"number": _number, "counted": plural}
    return environment.from_string(_read("page.html")).render(
        format_version=FORMAT_VERSION,
        project=_project_name(extractor.project),
        table=table,
        made_with=made_with,
        columns=table.columns,
        docs=docs,
        matrix=matrix,
        listings=listings,
        files=len({listing.file for listing in listings}),
        found=found,
        limits=findings,
        most_lines=MOST_LINES,
        data={row: _for_script(listings[row]) for row in shown},
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=style,
    )


def _project_name(project: Project) -> str:
    """Names a project after its folder, even for `.` or `src`, and a file after itself."""
    if project.snippets:
        return "Snippets"
    first, *others = project.programs
    if not others and first.name == project.names.display(first.units[0].source):
        return Path(first.name).name
    folder = Path(os.path.commonpath([program.root for program in project.programs]))
    names = (each.name for each in (folder, *folder.parents))
    return printable(next(x for x in names if x.lower() not in _PARTS_OF_A_PROJECT) or folder)


def _for_script(listing: Listing) -> tuple[object, ...]:
    return listing.file, listing.name, listing.line, listing.length, listing.code, listing.full_name


def _read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


def _number(value: float) -> str:
    if math.isnan(value):
        return "unknown"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.3g}"
