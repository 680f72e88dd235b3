"""The configurations that one call of `collect` tries."""

from pathlib import Path

from featlog.extractor.errors import FeatlogError, suggest
from featlog.extractor.toolchain.compiler import Compiler

from ..model import is_model, load_model, resolved
from ..objectives import DEFAULT_BUILDS, PLAIN_SWITCHES, Configuration
from ..trials import read_trials
from .samplers import SAMPLERS, sample
from .space import flag_space, usable_configurations


def planned(
    compiler: Compiler,
    objective: str,
    sampler: str,
    count: int,
    seed: int,
    unsafe: bool,
    like: str | None,
    notes: list[str],
) -> list[Configuration]:
    """The plain switches come first, since `evaluate` compares everything with them."""
    if sampler not in SAMPLERS:
        raise FeatlogError(f"unknown sampler `{sampler}`; {suggest(sampler, list(SAMPLERS))}")
    level = DEFAULT_BUILDS[objective][0]
    plain = usable_configurations([PLAIN_SWITCHES[objective]], level, compiler, notes)
    if like is None:
        return plain + sample(sampler, compiler, flag_space(compiler, unsafe), level, count, seed)
    path = resolved(Path(like), objective)
    if is_model(path):
        earlier = list(load_model(path).configurations)
    else:
        trials = read_trials(path).trials
        earlier = list(
            dict.fromkeys(each.configuration for each in trials if each.space == "flags")
        )
    others = [each for each in earlier if each != PLAIN_SWITCHES[objective]]
    return plain + usable_configurations(others[:count], level, compiler, notes)
