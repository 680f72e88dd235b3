"""Opens the rule files that the first release's `select`, `mine` and `generate` wrote.

Those files hold copies of shipped rules, which read some helpers of the library that have since
become public relations under other names.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from featlog.datalog import Source, tree

FORMER_NAMES = {
    "aliasing.base": "access_base",
    "aliasing.callee_effect": "call_effect",
    "aliasing.occupies": "occupied_area",
    "aliasing.open": "unnamed_open_access",
    "aliasing.seeks": "sought_area",
    "availability.kills": "kills_expression",
    "availability.repeat": "repeated_expression",
    "invariance.inside": "statement_loop",
    "invariance.varies": "varying_statement",
    "liveness.home": "defining_block",
    "liveness.read": "block_reads",
    "ranges.begins": "live_range_start",
    "recurrences.carried": "carried_phi",
    "recurrences.discrete": "discrete_definition",
    "recurrences.scattered": "scattered_reference",
    "source_iterators.additive": "additive_update",
    "source_iterators.conjunct": "loop_conjunct",
    "source_iterators.reads": "yields_variable",
    "source_iterators.sets": "sets_variable",
    "source_iterators.writes": "loop_write",
    "structures.arm": "branch_arm",
    "tail_position.last_call": "final_call",
}
_FORMER_NAME = re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, FORMER_NAMES))})\b")


def migrated(items: Sequence[tree.Item]) -> Sequence[tree.Item]:
    """Adds to the library's items each former helper that the user's items name.

    The helper keeps its old name, because that is part of the fingerprint of stored tables.
    """
    sources = {tree.place_of(item).source for item in items}
    texts = (source.text for source in sources if not source.in_library)
    if not (named := {name for text in texts for name in _FORMER_NAME.findall(text)}):
        return items
    from featlog.datalog import parse_program  # Other runs need not load the parser.

    columns_of = {
        item.name.text: item.attributes
        for item in items
        if isinstance(item, tree.RelationDeclaration) and item.name.at.source.in_library
    }
    lines = []
    for former in sorted(named):
        current = FORMER_NAMES[former]
        typed = ", ".join(f"{name.text}: {kind.text}" for name, kind in columns_of[current])
        names = ", ".join(name.text for name, _ in columns_of[current])
        lines += [f".decl {former}({typed})", f"{former}({names}) :- {current}({names})."]
    return [*items, *parse_program(Source(Path("<migration>"), "\n".join(lines), in_library=True))]


def with_current_names(text: str) -> str:
    """Rewrites a rule file for Soufflé, which gets the library without the former helpers."""
    return _FORMER_NAME.sub(lambda found: FORMER_NAMES[found[0]], text)
