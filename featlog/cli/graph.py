"""`featlog graph`."""

import sys
from pathlib import Path
from typing import Annotated

from featlog.cli import options
from featlog.cli.printing import complain, warn_about
from featlog.cli.reading import Code, reads_code
from featlog.cli.signatures import Option
from featlog.datalog.errors import plural


@reads_code
def graph(
    code: Code,
    name: Annotated[
        str,
        Option(
            "--graph",
            metavar="NAME",
            help="cfg, dominators, control, data, calls, syntax, program, or a relation.",
        ),
    ] = "cfg",
    attributes: Annotated[
        list[str] | None,
        Option("--attribute", metavar="NAME", help="A relation that gives nodes a value."),
    ] = None,
    function: options.Function = None,
    rules: options.RuleFiles = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help=".dot, .graphml or .npz [print DOT]"),
    ] = None,
) -> None:
    """Export a graph, with its nodes' attributes and source lines."""
    from featlog.extractor.graphs.graph import SUFFIXES, of_function
    from featlog.extractor.graphs.plan import plan_graph
    from featlog.extractor.output import check_output

    if output is not None:
        check_output(output, SUFFIXES)
    plan = plan_graph(name, attributes or (), rules or ())
    warn_about(plan.rules)
    with code.opened() as extractor:
        found = of_function(extractor.graph(plan), function)
        if output is None:
            sys.stdout.write(found.to_dot())
        else:
            found.save(output)
            size = f"{plural(len(found.nodes), 'node')} and {plural(len(found.edges), 'edge')}"
            complain(f"featlog: wrote {size} to {output}")
