"""Mines the patterns of some code, and gives the rule file that counts them in any other."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from featlog.datalog import plural
from featlog.extractor import Extractor, FeatlogError, RuleSource, load_library

from .frequent_patterns import Mined, Progress, mine, support_threshold
from .function_graphs import GraphRules, graph_rules, read_graphs
from .mined_rules import mined_rules, omissions
from .search_settings import MiningSettings, as_options


class Fitted(NamedTuple):
    text: str
    mined: Mined
    notes: list[str]


def mine_rules(
    extractor: Extractor,
    graph: str,
    settings: MiningSettings,
    rule_files: Sequence[RuleSource] = (),
    *,
    note: Callable[[str], None] = lambda message: None,
) -> str:
    """Gives the text of a rule file. `graph` may be a relation of `rule_files`.

    What the search leaves out goes to `note`, and to the top of the file.
    """
    chosen = graph_rules(load_library(rule_files), rule_files, graph)
    command = ["mine", "--graph", graph, *as_options(settings), "--stage", extractor.stage.name]
    prefix = default_prefix(chosen, settings)
    fitted = fit_patterns(extractor, chosen, settings, prefix, command)
    for message in fitted.notes:
        note(message)
    return fitted.text


def default_prefix(graph: GraphRules, settings: MiningSettings) -> str:
    return graph.name.lstrip("_") + ("_distinct" if settings.distinct else "")


def fit_patterns(
    extractor: Extractor,
    graph: GraphRules,
    settings: MiningSettings,
    prefix: str,
    command: Sequence[str],
    progress: Progress | None = None,
) -> Fitted:
    """Mines patterns and writes their rules under `command`. Finding none is an error."""
    support_threshold(settings.min_support, 1)
    graphs, strays = read_graphs(extractor, graph)
    mined = mine(graphs, settings, progress)
    outside = f"left out {plural(strays, 'edge')} of `{graph.relation}` outside any function"
    notes = [*([outside] if strays else []), *omissions(mined, settings, prefix)]
    if not mined.patterns:
        among = f"{mined.threshold} of {plural(mined.population, settings.support_by)}"
        cause = "lower --min-support" if len(graphs.owners) else "it has no edge in this code"
        message = f"no pattern of `{graph.relation}` occurs in {among}; {cause}"
        raise FeatlogError("\n  note: ".join([message, *notes]))
    return Fitted(mined_rules(graph, graphs, mined, settings, prefix, command), mined, notes)
