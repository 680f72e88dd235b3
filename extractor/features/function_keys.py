"""Adds the keys that a user may ask for to a table of functions, such as `last_line`."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from featlog.datalog import RuleSet

from ..errors import FeatlogError, suggest
from ..facts.fact_columns import Layout
from ..facts.fact_schema import library_relation
from ..facts.function_naming import name_parts
from ..facts.program_index import CompiledUnit
from ..facts.unit_result import FunctionKey
from ..frontends import layout_for, unstated
from ..project.path_names import a_few
from ..running.messages import Messages
from ..snippets.held_methods import as_written
from .levels import FUNCTION, Level
from .table import FeatureTable, parts_of, replaced

TEXT = "function_text"
"""This key is for comparing versions, and users can't ask for it."""

_OFFERED = ("last_line", "body_hash", "short_name", "class")
_ALL = "all"
_OF_TEXT = {"last_line": "function_last_line", "body_hash": "function_body_hash", TEXT: TEXT}
_MEMBER = "member_function"


def chosen_keys(asked: Iterable[str], level: Level) -> tuple[str, ...]:
    """Checks the names of keys. Each of the `asked` may be a list with commas."""
    names = [name.strip().lower() for each in asked for name in each.split(",") if name.strip()]
    for name in names:
        if name not in (*_OFFERED, _ALL):
            raise FeatlogError(f"unknown key `{name}`; {suggest(name, [*_OFFERED, _ALL])}")
    if names and level != FUNCTION:
        raise FeatlogError("the keys that you can add describe functions; use --level function")
    return _OFFERED if _ALL in names else tuple(dict.fromkeys(names))


class AddedKeys:
    """Notes the facts behind some keys while a run reads its units, so none is read twice."""

    def __init__(self, rules: RuleSet, names: Sequence[str], of_snippets: bool = False) -> None:
        def layout_of(relations: Iterable[str]) -> Layout:
            return layout_for(rules, [library_relation(rules, each).key for each in relations])

        self._names = names
        needed = [_OF_TEXT[name] for name in names if name in _OF_TEXT]
        if of_snippets and not {"class", "short_name"}.isdisjoint(names):
            needed.append(TEXT)
        self.layout = layout_of(needed)
        self.spare = layout_of([_MEMBER] if "class" in names else [])
        """Only C++ has classes, so the lack of these facts deserves no warning by itself."""
        self._programs: dict[FunctionKey, int] = {}
        self._values: dict[str, dict[FunctionKey, Any]] = {
            relation: {} for relation in (*self.layout, *self.spare)
        }

    def add(self, unit: CompiledUnit) -> None:
        result = unit.result
        if not (self._values and result.facts):
            return
        # The row of a function that several programs share is that of the first.
        own = [key for key in unit.claimed if self._programs.get(key, unit.program) >= unit.program]
        self._programs |= dict.fromkeys(own, unit.program)
        lacking = unstated({**self.layout, **self.spare}, result.front_ends)
        for relation in self._values.keys() - lacking:
            found = dict(result.facts.rows(relation))
            self._values[relation] |= {key: found.get(result.functions[key]) for key in own}

    def added_to(self, table: FeatureTable, messages: Messages) -> FeatureTable:
        if not self._names:
            return table
        data, vectors = parts_of(table)
        functions = [FunctionKey(*key) for key in table.keys]
        for place, name in enumerate(self._names, len(table.key_columns)):
            values = [self._value(name, function) for function in functions]
            if empty := [
                f"`{f.function}`" for f, x in zip(functions, values, strict=True) if x is None
            ]:
                messages.warn([_why_empty(name, a_few(empty))])
            kind = pa.int64() if name == "last_line" else pa.string()
            data = data.add_column(place, name, pa.array(values, kind))
        return replaced(table, data, vectors, key_columns=(*table.key_columns, *self._names))

    def _value(self, name: str, function: FunctionKey) -> object:
        if name in _OF_TEXT:
            return self._values[_OF_TEXT[name]].get(function)
        parts = name_parts(function.function)
        if parts.is_held and not parts.is_lambda:
            written = as_written(parts, self._values.get(TEXT, {}).get(function) or "")
            return written and (written.short if name == "short_name" else written.scope or None)
        if name == "short_name":
            return parts.short
        if not parts.scopes or parts.is_lambda:
            return ""
        if function not in self._values[_MEMBER]:  # A name does not tell a class from a namespace.
            return None
        return "" if self._values[_MEMBER][function] is None else parts.scope


def _why_empty(name: str, functions: str) -> str:
    if name == "class":
        cause = "only GCC tells a class from a namespace, and a snippet may not name its class"
        return f"`class` is empty for {functions}: {cause}"
    outcome = "only a change in the features is seen" if name == TEXT else f"`{name}` is empty"
    return f"there is no text in C or C++ for {functions}, so {outcome}"
