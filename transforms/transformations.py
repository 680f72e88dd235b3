"""Lists the transformations by their labels, in the order of the paper's table."""

from collections.abc import Mapping
from types import MappingProxyType

from . import (
    break_load_constant,
    common_subexpressions,
    copy_propagation,
    dead_code,
    flatten_loops as flatten,
    hoist_ifs,
    hoist_invariants,
    invariant_conditionals,
    normalise_loops as normalise,
    perfect_nest,
    unroll,
)
from .rewriting import Transformation

TRANSFORMATIONS: Mapping[str, Transformation] = MappingProxyType(
    {
        each.label: each
        for each in (
            *unroll.TRANSFORMATIONS,
            flatten.TRANSFORMATION,
            normalise.TRANSFORMATION,
            perfect_nest.TRANSFORMATION,
            break_load_constant.TRANSFORMATION,
            common_subexpressions.TRANSFORMATION,
            dead_code.TRANSFORMATION,
            hoist_invariants.TRANSFORMATION,
            hoist_ifs.TRANSFORMATION,
            invariant_conditionals.TRANSFORMATION,
            copy_propagation.TRANSFORMATION,
        )
    }
)
