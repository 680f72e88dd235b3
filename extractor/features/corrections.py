"""Gives each shipped relation an identity that changes only with its meaning.

In a fingerprint's digest, a relation of the first release stands for the definition that it had
then, and a later one for its name. So no rewriting of the library strands a stored table or model.
A change of meaning is told by each feature's revision instead.
"""

import gzip
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from featlog.datalog import RuleSet, digest_of, library_uses, program_of
from featlog.rules import RULES_DIR

from ..project.compiler_options import word_set
from ..reachability import reachable
from ..toolchain.compiler import Stage
from .feature_catalog import Feature
from .fingerprint import ALL_FEATURES, Revisions

FIRST_DEFINITIONS = RULES_DIR / "first_definitions.json.gz"
"""This file has `definition_of` each relation of the first release. It never changes."""

_BODY = {"block", "bb_edge", "instruction", "instruction_kind", "opcode", "operand", "statement"}


class Correction(NamedTuple):
    relations: frozenset[str]
    """These relations changed. One of the first release changes with any that it read."""
    changes_optimised_code: bool = False
    """Tells whether any fact about a body may have changed, at every stage but `source`."""
    changes_all: Callable[[str, Stage], bool] = lambda compiler, stage: False
    """Tells, by the compiler's name and the stage, whether any column may have changed."""


# The first is revision 1. Add to the end, and never change one that has been released.
CORRECTIONS = (
    Correction(
        frozenset((
            "induction_phi", "induction_instruction", "reduction_phi", "counting_exit",
            "convertible_branches", "dependent_loads", "external_calls", "incoming_calls",
            "mergeable_stores", "sole_calls", "syntax_child", "loop_with_exit",
            "names_variable", "node_type",
        )),
        changes_optimised_code=True,
    ),
    Correction(
        word_set("""
        affine_constant affine_stride affine_term non_affine stride_assumes access_stride
        partial_stride constant_repeats dependence_distance unknown_dependence carried_dependence
        dependence_direction aliased_references typed_dependence steady_statement erratic_statement
        open_access induction_step program_flow loop_trips known_repeats trip_count
        short_inner_loops largest_step variable_steps vector_obstacles mean_switch_density
        convertible_branches fixed_loads fixed_stores forward_loads forward_stores backward_loads
        backward_stores skipping_loads skipping_stores sliding_loads sliding_stores scattered_loads
        scattered_stores largest_stride alias_tests flow_dependences false_dependences
        backward_distance unknown_dependences body_guarded_loads body_guarded_stores
        body_guarded_floats external_calls incoming_calls sole_calls
        was_inlined was_vectorised vector_factor was_unrolled unroll_factor call_record
        inlining_reason reported_loop loop_vectorising vectorising_reason loop_unrolling
        inlining_record vectorising_record unrolling_record reported_name
        executions executed_instructions executed_loads executed_stores executed_calls
        executed_branches executed_float_operations minority_branches measured_branch_bias
        measured_trip_count unmeasured_instructions measured_block_count measured_edge_count
        measured_entry_count measured_line_count measured_loop_counts block_profile edge_profile
        entry_profile line_profile
        """)
    ),
    Correction(frozenset(), changes_all=lambda name, _: name in ("clang", "llvm")),
    Correction(
        frozenset(), changes_all=lambda name, stage: name == "gcc" and not stage.is_local
    ),
)  # fmt: skip


@cache
def first_definitions() -> Mapping[str, str]:
    definitions: dict[str, str] = json.loads(gzip.decompress(FIRST_DEFINITIONS.read_bytes()))
    return definitions


def lasting_digest(rules: RuleSet, keys: Iterable[str]) -> str:
    return digest_of(program_of(rules), keys, first_definitions())


def revisions_of(
    rules: RuleSet, features: Sequence[Feature], compiler: str, stage: Stage
) -> Revisions:
    revisions = {}
    behind = {feature.name: _shipped_behind(rules, feature.relation.key) for feature in features}
    for revision, correction in enumerate(CORRECTIONS, 1):
        if correction.changes_all(compiler, stage):
            revisions[ALL_FEATURES] = revision
        for name, shipped in behind.items():
            if shipped & correction.relations:
                revisions[name] = revision
            if correction.changes_optimised_code and shipped & _BODY and stage.name != "source":
                revisions[ALL_FEATURES] = revision
    return tuple(revisions.items())


def _shipped_behind(rules: RuleSet, key: str) -> set[str]:
    """Gives the shipped relations that a feature is or reads, and those that these first read."""
    program, own, shipped = program_of(rules), [key], set[str]()
    for each in own:  # It grows.
        if (relation := program.relations[each]).in_library:
            shipped |= _first_needs(relation.name)
        else:
            own += [other for other in program.dependencies[each] if other not in own]
    return shipped


@cache
def _first_needs(name: str) -> frozenset[str]:
    return frozenset(reachable([name], _first_uses))


@cache
def _first_uses(name: str) -> set[str]:
    return library_uses(first_definitions().get(name, "[]"))
