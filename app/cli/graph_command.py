import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from featlog.datalog import plural

from . import shared_options as options
from .click_signatures import Option, output_option
from .code_commands import Code, reads_code
from .printing import complain, warn_about

if TYPE_CHECKING:
    from featlog.extractor import GraphPlan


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
        Option("--attribute", metavar="NAME", help="A feature or relation with nodes' values."),
    ] = None,
    edges: Annotated[
        list[str] | None,
        Option("--edge", metavar="NAME", help="Add the edges of `flow`, or of a relation."),
    ] = None,
    function: options.Function = None,
    per: Annotated[
        str | None,
        Option(
            metavar="KIND",
            help="In Parquet, a graph for each function, program or snippet [snippet, or function]",
        ),
    ] = None,
    rules: options.RuleFiles = None,
    output: Annotated[
        Path | None,
        output_option(
            "PATH", ".dot, .graphml, .npz, or for many graphs .parquet or a folder [print DOT]"
        ),
    ] = None,
) -> None:
    """Export one graph of all the code, or a graph for each function, program or snippet."""
    from featlog.extractor import FeatlogError, holds_many_graphs, plan_graph

    plan = plan_graph(name, attributes or (), rules or (), edges or ())
    warn_about(plan.rules, *plan.defining)
    if function is not None:
        plan.refuse_flow_in_one_function()
    if output is not None and holds_many_graphs(output):
        _write_many(code, plan, function, per, output)
    elif per is None:
        _write_one(code, plan, function, output)
    else:
        raise FeatlogError("--per gives many graphs; write them with -o FOLDER or -o FILE.parquet")


def _write_one(code: Code, plan: "GraphPlan", function: str | None, output: Path | None) -> None:
    from featlog.extractor import GRAPH_SUFFIXES, check_output, of_function

    if output is not None:
        check_output(output, (*GRAPH_SUFFIXES, ".parquet"))
    with code.opened() as extractor:
        found = of_function(extractor.graph(plan), function)
        if output is None:
            sys.stdout.write(found.to_dot())
        else:
            found.save(output)
            size = f"{plural(len(found.nodes), 'node')} and {plural(len(found.edges), 'edge')}"
            complain(f"featlog: wrote {size} to {output}")


def _write_many(
    code: Code, plan: "GraphPlan", function: str | None, per: str | None, output: Path
) -> None:
    from featlog.extractor import FeatlogError, check_graphs_output, is_per_function, save_graphs

    if function is not None:
        raise FeatlogError("--function gives one graph; write it as .dot, .graphml or .npz")
    per_function = is_per_function(per, plan, of_snippets=code.has_snippets)
    check_graphs_output(output)
    with code.opened() as extractor:
        extractor.needs_a_unit |= not code.has_snippets
        count = save_graphs(extractor.graphs(plan, per_function=per_function), output)
        complain(f"featlog: wrote {plural(count, 'graph')} to {output}")
