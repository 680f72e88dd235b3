"""Gives the tuples of relations, as they are or with their entities named for people."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from featlog.datalog import QUERY, Relation, RuleSet, arrow_tables as arrow

from ..facts.fact_schema import holds_entities
from ..features.snippet_rows import with_input_columns
from ..running.sources import Sources
from .entity_labels import Labels, label_facts


def read_relations(sources: Sources, rules: RuleSet, keys: Sequence[str]) -> dict[str, pa.Table]:
    """Evaluates relations on one database, so an entity has the same number in every table."""
    results = sources.evaluate(rules, sources.linked(rules, keys).facts, keys)
    return {key: _tidy(rules.relations[key], results[key]) for key in keys}


def answer_query(sources: Sources, rules: RuleSet, labelled: bool) -> pa.Table:
    """Evaluates the query that `with_query` has added. Without columns, a row means yes."""
    relation = rules.relations[QUERY]
    spare = label_facts(rules, relation.columns) if labelled else ()
    facts = (linked := sources.linked(rules, [QUERY], spare)).facts
    answer = _tidy(relation, sources.evaluate(rules, facts, [QUERY])[QUERY])
    entities = [answer[k] for k, each in enumerate(relation.columns) if holds_entities(rules, each)]
    labels = Labels(rules, facts, relation.columns if labelled else ())
    for position, column in enumerate(relation.columns):
        if labelled and holds_entities(rules, column):
            names = arrow.strings(list(map(labels.label_with_line, answer[position].to_pylist())))
            answer = answer.set_column(position, column.name, names)
    if not (sources.project.snippets and entities and linked.starts):
        return answer
    firsts, programs = np.array(linked.starts).T
    owners = programs[np.searchsorted(firsts, arrow.to_numpy(entities[0]), "right") - 1]
    return with_input_columns(sources, answer, owners)


def _tidy(relation: Relation, table: pa.Table) -> pa.Table:
    if not relation.columns:
        return table
    names = [column.name for column in relation.columns]
    return table.rename_columns(names).sort_by([(name, "ascending") for name in names])
