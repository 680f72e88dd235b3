"""Evaluates a planned graph on linked facts, and puts its nodes and edges in arrays."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featlog.datalog import Column, Relation, arrow_tables as arrow, evaluate, to_numpy

from ..facts.fact_schema import keyed_for
from ..facts.linking import LinkedProgram
from ..features.feature import Feature
from ..features.feature_values import Owner
from ..features.levels import places_in
from ..features.table_assembly import were_read
from ..running.sources import Sources
from .graph_attributes import FeatureValues, relation_values
from .graph_contents import NO_FUNCTION, NODE_COLUMNS, Contents, Indices
from .graph_plan import EdgeSet, GraphPlan
from .graph_vocabulary import NODE_CLASSES, numbers_of

_PARTS_OF_CLASSES = ("node_class", "does", "data_type")


class Assembly:
    """Makes one graph of some programs. Here a symbol or a number is a negative entity."""

    def __init__(
        self,
        sources: Sources,
        plan: GraphPlan,
        linked: LinkedProgram,
        programs: Sequence[int],
        lines_of: Callable[[str], list[str]],
    ) -> None:
        self._sources, self._plan, self._lines_of = sources, plan, lines_of
        rules, keys = plan.rules, plan.keys
        self._results = sources.evaluate(rules, linked.facts, keys, with_refusals=True)
        self._refused = sources.refused_in(rules, keys, self._results)
        labels = [relation.key for relation in plan.describing("label")]
        self._results |= evaluate(rules, keyed_for(rules, linked.facts), labels)
        self.functions: dict[int, Owner] = {}
        """Gives each function's entity its program and its key, in the order of a table's rows."""
        for number in programs:
            for key in sources.programs[number].ordered_functions:
                if key in linked.functions:
                    self.functions.setdefault(linked.functions[key], (number, key))

    def contents(self) -> tuple[Contents, Indices]:
        """Gives the graph, with its nodes in the order of their entities, and those entities."""
        plan = self._plan
        edges = pa.concat_tables(map(self._edges, plan.edges))
        ends = np.array([to_numpy(edges[name]) for name in ("from", "to")])
        homes = np.array([to_numpy(edges[name]) for name in ("from_home", "to_home")])
        listed = to_numpy(self._results[plan.nodes.key].column(0)) if plan.nodes else ends[0, :0]
        entities = np.concatenate([ends.ravel(), listed]).astype(np.int64)
        homes = np.concatenate([homes.ravel(), self._homes_of(listed)])
        width = len(self.functions) + 1
        keys, places = np.unique(entities * width + homes + 1, return_inverse=True)
        entities, owners = keys // width, keys % width - 1

        columns = self._described(entities, owners)
        values = FeatureValues(self._results, self.functions, self._were_read)
        for attribute in plan.attributes:
            if attribute.feature:
                columns[attribute.name] = values.column(attribute, entities)
            else:
                result = self._results[attribute.relation.key]
                subjects = self._entities_in(attribute.relation, 0)
                given = attribute.relation, result, subjects, entities, columns["label"]
                columns[attribute.name] = relation_values(*given)
        classes = [
            numbers_of(name, self._texts_of(plan.describing(part), entities))
            for name, part in zip(NODE_CLASSES, _PARTS_OF_CLASSES, strict=True)
        ]
        contents = Contents(
            [tuple(key) for _, key in self.functions.values()],
            pa.table(columns),
            np.stack(classes, axis=1),
            owners,
            pa.chunked_array([self._texts_of([plan.callees] if plan.callees else [], entities)]),
            places[: ends.size].reshape(2, -1),
            edges.select(["label", "position"] if "p" in plan.edges[0].roles else ["label"]),
            to_numpy(edges["number"]),
        )
        return contents, entities

    def _edges(self, edges: EdgeSet) -> pa.Table:
        relation, roles = edges.relation, edges.roles
        result = self._results[relation.key]
        columns: dict[str, Any] = {}
        for name, role in (("from", "a"), ("to", "b")):
            columns[name] = self._entities_in(relation, roles.index(role))
            if "f" in roles:  # Each function has its own copy of a node.
                columns[f"{name}_home"] = self._places_of(to_numpy(result.column(roles.index("f"))))
            else:
                columns[f"{name}_home"] = self._homes_of(columns[name])
        labels = result.column(roles.index("x")) if "x" in roles else None
        labels = pa.repeat(edges.label, len(result)) if labels is None else labels.cast(pa.string())
        zeros = np.zeros(len(result), np.int64)
        columns["position"] = to_numpy(result.column(roles.index("p"))) if "p" in roles else zeros
        return pa.table(columns | {"label": labels, "number": numbers_of("edge_label", labels)})

    @cached_property
    def _plain_values(self) -> dict[tuple[str, Any], int]:
        """Numbers the ends that are no entities, each with its sort, up to -1."""
        found = {
            (sort, value)
            for edges in self._plan.edges
            for role, end in zip("ab", edges.ends, strict=True)
            if (sort := self._plan.sort_of(end)) != "entity"
            for value in to_numpy(
                self._results[edges.relation.key][edges.roles.index(role)]
            ).tolist()
        }
        return {each: place for place, each in enumerate(sorted(found), -len(found))}

    def _entities_in(self, relation: Relation, position: int) -> Indices:
        column: Column = relation.columns[position]
        values = to_numpy(self._results[relation.key].column(position))
        if (sort := self._plan.sort_of(column)) == "entity":
            return values.astype(np.int64)
        known, no_node = self._plain_values, -len(self._plain_values) - 1
        return np.array([known.get((sort, x), no_node) for x in values.tolist()], np.int64)

    def _places_of(self, functions: Indices) -> Indices:
        return places_in(np.array(list(self.functions), np.int64), functions)

    def _homes_of(self, entities: Indices) -> Indices:
        subjects, homes = self._rows_of(self._plan.describing("home"), pa.int64())
        places = np.append(self._places_of(to_numpy(homes)), NO_FUNCTION)
        return places[places_in(to_numpy(subjects), entities)]

    def _rows_of(self, relations: Sequence[Relation], *types: pa.DataType) -> list[pa.Array]:
        """Joins relations whose first column is an entity, and whose others have these types."""
        tables = [self._results[relation.key] for relation in relations]
        return [
            pa.chunked_array(
                [chunk for table in tables for chunk in table.column(k).cast(kind).chunks], kind
            ).combine_chunks()
            for k, kind in enumerate((pa.int64(), *types))
        ]

    def _texts_of(self, relations: Sequence[Relation], entities: Indices) -> pa.Array:
        subjects, texts = self._rows_of(relations, pa.string())
        return _taken(texts, places_in(to_numpy(subjects), entities)).fill_null("")

    def _described(self, entities: Indices, owners: Indices) -> dict[str, pa.Array]:
        plan = self._plan
        plain = np.where(entities < 0, entities + len(self._plain_values), -1)
        sorts, values = (
            _taken(arrow.strings([str(each[k]) for each in self._plain_values]), plain)
            for k in (0, 1)
        )
        subjects, texts = self._rows_of(plan.describing("label"), pa.string())
        unlabelled = pc.binary_join_element_wise("#", pa.array(entities).cast(pa.string()), "")
        label = pc.coalesce(
            values, _taken(texts, places_in(to_numpy(subjects), entities)), unlabelled
        )
        keys: list[Any] = [key for _, key in self.functions.values()]
        file, function = (
            _taken(arrow.strings([key[k] for key in keys]), owners).fill_null("") for k in (0, 1)
        )

        texts = self._sorted("text", text=pa.string())
        statements = _joined_lines(texts["entity"], texts["text"].combine_chunks(), entities)
        places = self._sorted("place", file=pa.string(), line=pa.int64())
        first = _taken(places, _first_places(to_numpy(places["entity"]), entities))
        columns = (
            pc.coalesce(sorts, self._texts_of(plan.describing("kind"), entities)),
            pc.binary_join_element_wise(label, statements, "\n", null_handling="skip"),
            function,
            pc.coalesce(first["file"], file),
            first["line"].fill_null(0),
            self._sources_of(places, entities),
        )
        return dict(zip(NODE_COLUMNS, columns, strict=True))

    def _sorted(self, part: str, **types: pa.DataType) -> pa.Table:
        """Gives the tuples of a part that has a position, in the order of entity and position."""
        columns = self._rows_of(self._plan.describing(part), pa.int64(), *types.values())
        table = pa.table(columns, ["entity", "position", *types])
        return table.sort_by([(name, "ascending") for name in table.column_names])

    def _sources_of(self, places: pa.Table, entities: Indices) -> pa.Array:
        """Gives each node the text of its distinct lines."""
        files = places["file"].combine_chunks().dictionary_encode()
        keys = (to_numpy(files.indices).astype(np.int64) << 32) + to_numpy(places["line"])
        distinct, which = np.unique(keys, return_inverse=True)
        names, texts = files.dictionary.to_pylist(), []
        for file, line in zip(*(x.tolist() for x in np.divmod(distinct, 1 << 32)), strict=True):
            found = self._lines_of(names[file])[line - 1 : line]
            texts.append(found[0].strip() if found else None)
        subjects = to_numpy(places["entity"])
        kept = np.sort(np.unique(subjects * len(distinct) + which, return_index=True)[1])
        kept = kept[np.array([text is not None for text in texts], np.bool_)[which[kept]]]
        lines = arrow.strings([text or "" for text in texts]).take(which[kept])
        return _joined_lines(places["entity"].take(kept), lines, entities).fill_null("")

    def _were_read(self, feature: Feature) -> NDArray[np.bool_]:
        """Marks the functions that have values of a feature."""
        owners, rules = list(self.functions.values()), self._plan.rules
        is_read = were_read(self._sources.programs, owners, rules, feature.relations)
        return is_read & np.array([f not in self._refused for f in self.functions], np.bool_)


def _taken(values: Any, places: Indices) -> Any:
    """Gives the values at `places`, and null for the place -1."""
    return values.take(arrow.numbers(places, places >= 0))


def _first_places(subjects: Indices, entities: Indices) -> Indices:
    distinct, firsts = np.unique(subjects, return_index=True)
    return np.append(firsts, -1)[places_in(distinct, entities)]


def _joined_lines(subjects: Any, lines: pa.Array, entities: Indices) -> pa.Array:
    """Joins the lines of each entity, or gives null if it has none. The `subjects` are sorted."""
    distinct, firsts = np.unique(to_numpy(subjects), return_index=True)
    offsets = np.append(firsts, len(lines)).astype(np.int32)
    lists = pa.ListArray.from_arrays(offsets, lines)
    return _taken(pc.binary_join(lists, "\n"), places_in(distinct, entities))
