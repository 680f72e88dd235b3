"""Keeps stored tables and models usable when a shipped rule or fact is corrected.

A fingerprint's digest takes each shipped relation as it was first released, so a correction does
not change it. What was corrected is told by each feature's revision instead.
"""

import gzip
import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from featlog.datalog import RuleSet
from featlog.datalog.digest import digest_of
from featlog.datalog.ruleset import program_of
from featlog.rules import RULES_DIR

from ..gimple.stages import Stage
from .catalog import Feature
from .fingerprint import ALL_FEATURES, Revisions

FIRST_DEFINITIONS = RULES_DIR / "first_definitions.json.gz"
"""`definition_of` each shipped relation, by name, in the first release that had it."""

_BODY = {"block", "bb_edge", "instruction", "instruction_kind", "opcode", "operand", "statement"}


class Correction(NamedTuple):
    relations: frozenset[str]
    """Those whose tuples changed. A feature that depends on one counts as corrected."""
    changes_optimised_code: bool = False
    """Whether any fact about a function's body may have changed, at every stage but `source`."""


# The first is revision 1. Add to the end, and never change one that has been released.
CORRECTIONS = (
    Correction(
        frozenset((
            "induction_phi", "induction_instruction", "reduction_phi", "counting_exit",
            "convertible_branches", "dependent_loads", "external_calls", "incoming_calls",
            "mergeable_stores", "syntax_child", "loop_with_exit", "names_variable", "node_type",
        )),
        changes_optimised_code=True,
    ),
)  # fmt: skip


@cache
def first_definitions() -> Mapping[str, str]:
    definitions: dict[str, str] = json.loads(gzip.decompress(FIRST_DEFINITIONS.read_bytes()))
    return definitions


def lasting_digest(rules: RuleSet, keys: Iterable[str]) -> str:
    return digest_of(program_of(rules), keys, first_definitions())


def revisions_of(rules: RuleSet, features: Sequence[Feature], stage: Stage) -> Revisions:
    """The latest correction of each feature that has had one."""
    program, revisions = program_of(rules), {}
    for revision, correction in enumerate(CORRECTIONS, 1):
        for feature in features:
            needed = (program.relations[key] for key in program.needed_by([feature.relation.key]))
            shipped = {each.name for each in needed if each.in_library}
            if shipped & correction.relations:
                revisions[feature.name] = revision
            if correction.changes_optimised_code and shipped & _BODY and stage.name != "source":
                revisions[ALL_FEATURES] = revision
    return tuple(revisions.items())
