import sys
from pathlib import Path
from typing import Annotated

from featlog.datalog import plural

from . import shared_options as options
from .click_signatures import Option, output_option
from .code_commands import Code, reads_code
from .printing import complain, warn_about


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
        Path | None, output_option("FILE", ".dot, .graphml or .npz [print DOT]")
    ] = None,
) -> None:
    """Export a graph, with its nodes' attributes and source lines."""
    from featlog.extractor import GRAPH_SUFFIXES, check_output, of_function, plan_graph

    if output is not None:
        check_output(output, GRAPH_SUFFIXES)
    plan = plan_graph(name, attributes or (), rules or ())
    warn_about(plan.rules, name, *(attributes or ()))
    with code.opened() as extractor:
        found = of_function(extractor.graph(plan), function)
        if output is None:
            sys.stdout.write(found.to_dot())
        else:
            found.save(output)
            size = f"{plural(len(found.nodes), 'node')} and {plural(len(found.edges), 'edge')}"
            complain(f"featlog: wrote {size} to {output}")
