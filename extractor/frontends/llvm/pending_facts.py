"""Holds back the facts of one function, so that one which can't be read leaves none."""

from typing import Any

from ...facts.fact_columns import FactWriter


class Draft:
    def __init__(self, out: FactWriter, function: int) -> None:
        out.enter_function(function)
        self._out, self.entity, self.entities = out, out.entity, out.entities
        self._values: dict[str, tuple[int, list[Any]]] = {}

    def add(self, relation: str, *row: object) -> None:
        try:
            self._values[relation][1].extend(row)
        except KeyError:
            self._values[relation] = len(row), list(row)

    def values_of(self, relation: str, arity: int) -> list[Any]:
        if relation not in self._values:
            self._values[relation] = arity, []
        return self._values[relation][1]

    def commit(self) -> None:
        for relation, (arity, values) in self._values.items():
            self._out.values_of(relation, arity).extend(values)
