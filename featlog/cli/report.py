"""`featlog report`."""

from pathlib import Path
from typing import Annotated

from featlog.cli import options
from featlog.cli.printing import complain, warn_about
from featlog.cli.reading import Code, reads_code
from featlog.cli.signatures import Option
from featlog.datalog.errors import plural
from featlog.extractor.errors import FeatlogError


@reads_code
def report(
    code: Code,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE.html", help="The page to write.")
    ],
    sets: options.Sets = None,
    rules: options.RuleFiles = None,
) -> None:
    """Write an HTML page: a map of the functions, outliers, near-twins and distributions."""
    from featlog._report.page import render_report
    from featlog.datalog.export import write_file
    from featlog.extractor.features.catalog import load_catalog
    from featlog.extractor.features.levels import FUNCTION
    from featlog.extractor.output import check_output

    check_output(output, [".html", ".htm"])
    catalog = load_catalog(sets or (), rules or ())
    catalog.refuse_wide_vectors("report")
    for feature in catalog.features:
        if feature.level.height > FUNCTION.height:
            raise feature.relation.location.error(
                f"`{feature.name}` describes a {feature.level}, and a report is about functions"
            )
    rows = catalog.level(FUNCTION.name)
    warn_about(catalog.rules)
    with code.opened() as extractor:
        table = extractor.table(catalog, rows)
        if not len(table):
            raise FeatlogError("there is no function to report on")
        write_file(output, render_report(table, catalog.features, extractor).encode())
        complain(f"featlog: wrote a report on {plural(len(table), 'function')} to {output}")
