"""Fills in the page. Its template escapes all text."""

import base64
import hashlib
import math
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import jinja2

from featlog.datalog import plural
from featlog.extractor import FUNCTION, Extractor, Feature, FeatureTable, made_with

from . import findings
from .listings import MOST_LINES, listings_of

FORMAT_VERSION = 1

_FOLDER = Path(__file__).parent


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
        programs=[program.name for program in extractor.programs],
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
        data={row: astuple(listings[row]) for row in shown},
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=style,
    )


def _read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


def _number(value: float) -> str:
    if math.isnan(value):
        return "unknown"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.3g}"
