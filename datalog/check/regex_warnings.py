"""Warns of a constant regular expression that is wrong, and so matches nothing."""

from collections.abc import Iterable, Iterator

from .. import core


def pattern_warnings(steps: Iterable[core.Step]) -> Iterator[str]:
    for step in core.all_steps(steps):
        is_match = isinstance(step, core.Test) and step.operator.endswith("match")
        if is_match and isinstance(pattern := core.operands(step)[0], core.Constant):
            from ..regexes import WrongPatternError, translated

            try:
                translated(str(pattern.value))
            except WrongPatternError as error:
                hint = "neither `match` nor `!match` holds for it"
                yield pattern.at.describe("warning", f"wrong regular expression: {error}", hint)
