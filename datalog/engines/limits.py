"""Defines limits on an evaluation, and the error that names the rule which broke one."""

from collections.abc import Mapping
from dataclasses import dataclass

from .. import core
from ..rule_errors import EvaluationError
from ..rule_schema import Relation


@dataclass(frozen=True)
class Limits:
    seconds: float = 300.0
    memory_mb: int = 4096

    def __post_init__(self) -> None:
        if not (self.seconds > 0 and self.memory_mb > 0):
            raise EvaluationError("the limits of time and memory must be above zero")

    @property
    def time_limit(self) -> str:
        return f"the time limit of {self.seconds:g} s"

    @property
    def memory_limit(self) -> str:
        return f"the memory limit of {self.memory_mb} MB"


class LimitError(EvaluationError):
    """A rule went over the limit of time or of memory."""


class LibraryMemoryError(EvaluationError):
    """A rule of the library went over the memory limit, so there were too many facts at once."""


def runaway(
    stratum: core.Stratum, relations: Mapping[str, Relation], limit: str
) -> EvaluationError:
    """Names the stratum that was running, at the rule in it that is the likeliest cause."""

    def suspicion(clause: core.Clause) -> tuple[bool, bool, int, int, bool]:
        atoms = list(core.atoms_in(clause.body))
        recurses = any(atom.relation in stratum.relations for atom in atoms)
        invents = any(isinstance(step, core.Assignment | core.Range) for step in clause.body)
        return recurses and invents, recurses, _cross_products(clause), len(atoms), invents

    if not stratum.clauses:
        relation = relations[stratum.relations[0]]
        message = f"loading the facts of `{relation.name}` went over {limit}"
        return EvaluationError(relation.location.describe("error", message))
    clause = max(stratum.clauses, key=suspicion)
    if suspicion(clause)[0]:
        hint = "a recursive rule that computes new values needs a bound, such as `n < 100`"
    elif _cross_products(clause):
        hint = "atoms that share no variable multiply: join them, or raise the limit"
    else:
        hint = "make the rule more selective, or raise the limit"
    message = f"computing `{relations[clause.head.relation].name}` went over {limit}"
    if relations[clause.head.relation].in_library and "memory" in limit:
        return LibraryMemoryError(message)
    return LimitError(clause.head.at.describe("error", message, hint))


def _cross_products(clause: core.Clause) -> int:
    bound: set[str] = set()
    products = 0
    for step in core.all_steps(clause.body):
        names = core.bound_by(step)
        if isinstance(step, core.Atom | core.Range):
            products += bool(bound and names and not names & bound)
        bound |= names
    return products
