"""Numbers the ways in which a computation can fail, so that an engine can report one."""

from ..rule_errors import EvaluationError, Location

DIVISION_BY_ZERO = "division by zero"
OVERFLOW = "integer overflow"
NOT_A_NUMBER = "a float result that is not a number"
BAD_CONVERSION = "a value that cannot be converted"
BAD_SUBSTRING = "a substring that splits a character"

_HINTS = {
    DIVISION_BY_ZERO: "guard the rule with a test such as `n != 0`",
    OVERFLOW: "integers have 64 bits; compute with to_float for more range",
    NOT_A_NUMBER: "0.0 / 0.0 is the usual cause; guard the rule with a test such as `n != 0`",
}


class Faults:
    def __init__(self) -> None:
        self._sites: list[tuple[str, str, Location]] = []

    def add(self, cause: str, relation: str, at: Location) -> int:
        self._sites.append((cause, relation, at))
        return len(self._sites) - 1

    def error(self, number: int, cause: str | None = None) -> EvaluationError:
        usual_cause, relation, at = self._sites[number]
        cause = cause or usual_cause
        message = f"{cause} in a rule for `{relation}`"
        return EvaluationError(at.describe("error", message, _HINTS.get(cause)))
