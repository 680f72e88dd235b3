"""Defines the one way into the extractor, for the commands, the API, mining and tuning."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa

from featlog.datalog import RuleSet

from .facts.linking import link
from .facts.unit_result import FunctionKey
from .features.feature_catalog import Catalog
from .features.fingerprint import Signature
from .features.levels import Level
from .features.snippet_rows import with_snippet_keys
from .features.table import FeatureTable
from .features.table_assembly import make_table, signature_of
from .frontends import layout_for
from .options import Options
from .project.code import Code, project_of, refuse_tables
from .project.discovery import as_one_program
from .running.compiler_choice import CompilerChoice
from .running.fact_memory import RememberingSources

if TYPE_CHECKING:
    from .graphs.graph import Graph
    from .graphs.graph_plan import GraphPlan
    from .inspection.expectations import Outcome
    from .project.snippet_tables import SnippetTable


class Extractor(RememberingSources):
    """Holds code that has been found, and reads it with any rules.

    After each call, `programs` has its functions and `problems` what could not be read.
    """

    @classmethod
    @contextmanager
    def of(cls, inputs: Sequence[Any], options: Options) -> Iterator[Self]:
        """Opens paths and `Code`, or with `options.code_column` tables of snippets.

        `Code` is in temporary files while the context lasts.
        """
        if options.code_column is not None:
            from .project.snippet_tables import read_snippets

            yield cls.of_snippets(read_snippets(inputs, options.code_column), options)
            return
        refuse_tables(inputs)
        if all(isinstance(each, Code) for each in inputs):
            options = replace(options, cache=False)  # An entry goes by its path.
        choice = CompilerChoice(options)
        with project_of(inputs, choice.discover, choice.readable, options.language) as project:
            yield cls(as_one_program(project) if options.one_program else project, options, choice)

    @classmethod
    def of_snippets(cls, table: "SnippetTable", options: Options) -> Self:
        from .project.snippet_programs import project_of_snippets

        return cls(project_of_snippets(table, options), options)

    def table(self, catalog: Catalog, level: Level, keys: Sequence[str] = ()) -> FeatureTable:
        """Computes the features. A snippet's file and program are called by its row: `row 0`."""
        return make_table(self, catalog, level, keys)

    def keyed_table(self, catalog: Catalog, level: Level, keys: Sequence[str] = ()) -> FeatureTable:
        """Computes the features, and keys a snippet's rows by the other columns of its table."""
        table = self.table(catalog, level, keys)
        return with_snippet_keys(self, table) if self.project.snippets else table

    def signature(self, catalog: Catalog, level: Level) -> Signature:
        return signature_of(self, catalog, level)

    def relations(
        self, rules: RuleSet, keys: Sequence[str], *, labelled: bool = False
    ) -> dict[str, pa.Table]:
        """Gives sorted relations, from one database of all the programs."""
        from .inspection.query_answers import read_relations

        return read_relations(self, rules, keys, labelled)

    def relations_by_program(
        self, rules: RuleSet, keys: Sequence[str]
    ) -> Iterator[tuple[dict[FunctionKey, int], dict[str, pa.Table]]]:
        """Gives the functions and relations of each program, or of many if that is the same."""
        layout = layout_for(rules, keys)
        for programs, units in self.in_groups(rules, keys, self.compile(layout)):
            linked = link(programs, units, layout)
            yield linked.functions, self.evaluate(rules, linked.facts, keys)

    def query(self, rules: RuleSet, *, labelled: bool = True) -> pa.Table:
        from .inspection.query_answers import answer_query

        return answer_query(self, rules, labelled)

    def graph(self, plan: "GraphPlan") -> "Graph":
        from .graphs.graph_reading import GraphReader

        return GraphReader(self, plan).whole()

    def graphs(self, plan: "GraphPlan", *, per_function: bool) -> Iterator["Graph"]:
        """Gives a graph for each function, or else for each program or snippet."""
        from .graphs.graph_reading import GraphReader

        return GraphReader(self, plan).each(per_function=per_function)

    def explain(
        self,
        catalog: Catalog,
        name: str,
        function: str | None,
        line: int | None,
        depth: int,
        width: int,
    ) -> Iterator[str]:
        from .inspection.explanation import explain_name

        return explain_name(self, catalog, name, function, line, depth, width)

    def check(self, catalog: Catalog) -> "Outcome":
        from .inspection.expectations import check_expectations

        return check_expectations(self, catalog)

    def export(self, catalog: Catalog, folder: Path, form: str) -> None:
        from .inspection.facts_folder import export_facts

        export_facts(self, catalog, folder, form)
