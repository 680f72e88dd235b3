"""Shows why the tuples of any relation hold, or why it has none."""

from collections.abc import Iterator, Sequence

from featlog.datalog import Database, Relation, Row, RuleSet, rows_of

from ..errors import FeatlogError
from ..facts.entity_parts import parts_by_type
from ..facts.fact_schema import extent_of, holds_entities
from ..running.sources import Sources
from .derivation_text import TreePrinter, indented
from .entity_labels import label_facts
from .function_names import functions_called, no_such_function

MOST_TUPLES = 10


def explain_relation(
    sources: Sources,
    rules: RuleSet,
    relation: Relation,
    function: str | None,
    line: int | None,
    depth: int,
    width: int,
) -> Iterator[str]:
    """Explains the first tuples that have an entity in `function`, and one on `line`."""
    key, columns = relation.key, relation.columns
    places = [k for k, column in enumerate(columns) if holds_entities(rules, column)]
    if (function or line) and not places:
        option = "--function" if function else "--line"
        raise FeatlogError(f"`{relation.name}` holds no part of a function; leave out {option}")
    homes = [each.key for each in parts_by_type(rules, "home", columns).values()]
    linked = sources.linked(rules, [key], [*label_facts(rules), *homes])
    printer = TreePrinter(sources, rules, linked.facts, [key], width)
    rows = sorted(rows_of(sources.evaluate(rules, linked.facts, [key])[key]))
    pattern: list[int | None] = [None for _ in columns]
    if function:
        names = sorted({each.function for each in linked.functions})
        if not (meant := functions_called(function, names)) and not sources.problems:
            raise no_such_function(function, names)
        chosen = [entity for each, entity in linked.functions.items() if each.function in meant]
        inside = _inside(sources, rules, linked.facts, homes, chosen)
        rows = _having(rows, places[:1], inside) or _having(rows, places, inside)
        of_functions = [k for k in places if columns[k].extent <= extent_of(rules, "Function")]
        if chosen and of_functions:
            pattern[of_functions[0]] = chosen[0]
    if line:
        rows = [row for row in rows if any(printer.line_of(row[k]) == line for k in places)]
    if not (rows or sources.problems):
        where = (f" in {function}" if function else "") + (f" on line {line}" if line else "")
        yield f"`{relation.name}` has no tuple{where}."
        if not line and (any(pattern) or not function):
            yield from indented(printer.absence(relation, pattern, depth))
    for number, row in enumerate(rows[:MOST_TUPLES]):
        yield from [""] if number else []
        yield from printer.holding(relation, row, depth)
    if len(rows) > MOST_TUPLES:
        counts = f"the first {MOST_TUPLES} of {len(rows)}"
        yield f"\nThese are {counts}; choose with --function or --line."


def _inside(
    sources: Sources, rules: RuleSet, facts: Database, homes: Sequence[str], functions: list[int]
) -> set[object]:
    pairs = (
        pair for table in sources.evaluate(rules, facts, homes).values() for pair in rows_of(table)
    )
    return {*functions, *(entity for entity, home in pairs if home in functions)}


def _having(rows: Sequence[Row], places: Sequence[int], entities: set[object]) -> list[Row]:
    return [row for row in rows if any(row[k] in entities for k in places)]
