"""Gives the tuples of relations, as they are or with their entities named for people."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from featlog.datalog import QUERY, Relation, RuleSet, arrow_tables as arrow

from ..facts.fact_schema import holds_entities
from ..features.snippet_rows import with_input_columns
from ..running.fact_memory import RememberingSources
from .entity_labels import Labels, label_facts


def read_relations(
    sources: RememberingSources, rules: RuleSet, keys: Sequence[str], labelled: bool = False
) -> dict[str, pa.Table]:
    """Evaluates relations on one database, so an entity has the same number in every table."""
    relations = [rules.relations[key] for key in keys]
    columns = [column for each in relations for column in each.columns] if labelled else []
    facts = sources.linked(rules, keys, label_facts(rules, columns) if labelled else ()).facts
    results = sources.evaluate(rules, facts, keys)
    tables = {each: _tidy(each, results[each.key]) for each in relations}
    if labelled:
        labels = Labels(rules, facts, columns, sources.derived)
        tables = {each: _named(rules, each, table, labels) for each, table in tables.items()}
    return {each.key: table for each, table in tables.items()}


def answer_query(sources: RememberingSources, rules: RuleSet, labelled: bool) -> pa.Table:
    """Evaluates the query that `with_query` has added. Without columns, a row means yes."""
    relation = rules.relations[QUERY]
    spare = label_facts(rules, relation.columns) if labelled else ()
    facts = (linked := sources.linked(rules, [QUERY], spare)).facts
    answer = _tidy(relation, sources.evaluate(rules, facts, [QUERY])[QUERY])
    entities = [answer[k] for k, each in enumerate(relation.columns) if holds_entities(rules, each)]
    if labelled:
        labels = Labels(rules, facts, relation.columns, sources.derived)
        answer = _named(rules, relation, answer, labels)
    if not (sources.project.snippets and entities and linked.starts):
        return answer
    firsts, programs = np.array(linked.starts).T
    owners = programs[np.searchsorted(firsts, arrow.to_numpy(entities[0]), "right") - 1]
    return with_input_columns(sources, answer, owners)


def _named(rules: RuleSet, relation: Relation, table: pa.Table, labels: Labels) -> pa.Table:
    for position, column in enumerate(relation.columns):
        if holds_entities(rules, column):
            names = arrow.strings(list(map(labels.label_with_line, table[position].to_pylist())))
            table = table.set_column(position, column.name, names)
    return table


def _tidy(relation: Relation, table: pa.Table) -> pa.Table:
    if not relation.columns:
        return table
    names = [column.name for column in relation.columns]
    return table.rename_columns(names).sort_by([(name, "ascending") for name in names])
