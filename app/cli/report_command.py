from pathlib import Path
from typing import Annotated

from featlog.datalog import plural
from featlog.extractor import FeatlogError

from . import shared_options as options
from .click_signatures import output_option
from .code_commands import Code, reads_code
from .printing import complain, warn_about


@reads_code
def report(
    code: Code,
    output: Annotated[Path, output_option("FILE.html", "The page to write.")],
    sets: options.Sets = None,
    rules: options.RuleFiles = None,
) -> None:
    """Write an HTML page: a map of the functions, outliers, near-twins and distributions."""
    from featlog.datalog import write_file
    from featlog.extractor import FUNCTION, check_output, load_catalog

    from .._report.page import render_report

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
