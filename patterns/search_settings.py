"""Holds the settings of `mine` and `generate`. Each field is an option of the same name."""

from dataclasses import asdict, dataclass
from numbers import Integral

from featlog.extractor import FeatlogError

_MOST_EDGES = 12


@dataclass(frozen=True)
class MiningSettings:
    max_edges: int = 4
    min_support: str = "0.05"
    support_by: str = "function"
    max_out: int = 2
    max_in: int = 2
    distinct: bool = False
    closed: bool = False
    top: int | None = None
    max_candidates: int = 50_000
    max_rows: int = 10_000_000

    def __post_init__(self) -> None:
        _check_at_least(self, 1, "max_edges max_out max_in top max_candidates max_rows")
        if self.max_edges > _MOST_EDGES:
            raise FeatlogError(f"--max-edges can be at most {_MOST_EDGES}, not {self.max_edges}")
        if self.support_by not in ("function", "program"):
            raise FeatlogError(f"--support-by is function or program, not `{self.support_by}`")


@dataclass(frozen=True)
class GenerationSettings:
    max_joins: int = 2
    max_repeats: int = 2
    max_arity: int = 4
    max_features: int = 2_000
    max_candidates: int = 100_000
    max_rows: int = 10_000_000

    def __post_init__(self) -> None:
        _check_at_least(self, 0, "max_joins")
        _check_at_least(self, 1, "max_repeats max_arity max_features max_candidates max_rows")


def as_options(settings: MiningSettings | GenerationSettings) -> list[str]:
    words = []
    for name, value in asdict(settings).items():
        if value is True:
            words.append(_option(name))
        elif value is not False and value is not None:
            words += [_option(name), str(value)]
    return words


def _option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _check_at_least(settings: object, least: int, names: str) -> None:
    for name in names.split():
        value = getattr(settings, name)
        if value is None and name == "top":
            continue
        if not isinstance(value, Integral):
            raise FeatlogError(f"{_option(name)} must be a whole number, not {value!r}")
        if int(value) < least:
            raise FeatlogError(f"{_option(name)} must be at least {least}, not {value}")
