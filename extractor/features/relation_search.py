"""Finds relations by words of their names and descriptions, and by the types of their columns."""

from collections.abc import Iterator, Sequence

from featlog.datalog import Relation, RuleSet, program_of, tree

from ..errors import FeatlogError, suggest
from .feature_catalog import visible_relations

MOST_NEEDED = {
    "Functions": "function function_name function_location",
    "Blocks": "real_block bb_edge dominates block_size",
    "Instructions": "instruction instruction_function instruction_kind operation load store "
    "memory_access statement_location",
    "Operands and types": "input_operand result_operand integer_value operand_type type_kind "
    "def_use",
    "Calls": "direct_call call_argument call_target",
    "Loops": "natural_loop natural_loop_block natural_loop_depth source_loop",
    "C's syntax": "node_kind syntax_child",
}
"""The reference opens with these, and a search puts them before others that match as well."""


def search_relations(
    rules: RuleSet, words: Sequence[str] = (), types: Sequence[str] = ()
) -> list[Relation]:
    """Gives the relations that match all the words and types, the best first.

    A word that is the name of a type, in the same letter case, stands for that type.
    """
    words = [word for each in words for word in each.split()]
    kinds = [*types, *(word for word in words if word in rules.types)]
    extents = [_extent(rules, name) for name in kinds]
    stems = [_stem(word) for word in words if word not in rules.types]
    common = " ".join(MOST_NEEDED.values()).split()

    def rank(relation: Relation) -> tuple[bool, int, bool, bool]:
        name = relation.name.casefold()
        return (
            _stem(name) != "_".join(stems),
            sum(stem not in name for stem in stems),
            not {*kinds} <= {column.type for column in relation.columns},
            name not in common,
        )

    found = [
        relation
        for relation in (*visible_relations(rules), *_parts_of_components(rules))
        if has_words(f"{relation} {relation.doc}", stems)
        and all(any(_fits(x.extent, x.type, each) for x in relation.columns) for each in extents)
    ]
    return sorted(found, key=rank) if words or types else found


def _parts_of_components(rules: RuleSet) -> Iterator[Relation]:
    """Gives the described relations of the components that the library leaves to its users."""
    program = program_of(rules)
    for (in_library, owner), component in program.names.components.items():
        if not in_library or component.name in program.names.used_by_library:
            continue
        for item in component.items:
            if isinstance(item, tree.RelationDeclaration) and item.doc:
                name = f"{owner}.{item.name.text}"
                columns = tuple(program.types.column(x.text, t.text) for x, t in item.attributes)
                doc = f"{item.doc} With `.init x = {owner}`, it is `x.{item.name.text}`."
                yield Relation(name, name, columns, doc, {}, item.name.at, False, True)


def has_words(text: str, words: Sequence[str]) -> bool:
    return all(_stem(word) in text.casefold() for word in words)


def _stem(word: str) -> str:
    """Lets `loops` find `loop`, and `branches` find `branch`."""
    word = word.casefold()
    if len(word) <= 3 or word.endswith("ss"):
        return word
    return word[:-2] if word.endswith(("ches", "sses", "shes")) else word.removesuffix("s")


def _extent(rules: RuleSet, name: str) -> tuple[str, frozenset[str]]:
    extents = program_of(rules).types.extents
    spelled = {each.casefold(): each for each in extents} | {name: name for name in extents}
    if (key := spelled.get(name, spelled.get(name.casefold()))) is None:
        raise FeatlogError(f"unknown type `{name}`; {suggest(name, list(extents))}")
    return key, extents[key] if key in rules.types else frozenset()


def _fits(extent: frozenset[str], name: str, sought: tuple[str, frozenset[str]]) -> bool:
    """A column of statements fits instructions, but one of numbers fits no entity."""
    return name == sought[0] or (name[0].isupper() and bool(extent & sought[1]))
