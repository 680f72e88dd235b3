"""The shipped functors give what the C library gives, on every engine."""

import ctypes
import math

import pytest

from featlog.datalog import EvaluationError, RuleFile, evaluate, load_rules, mathematics, rows_of

LIBM = ctypes.CDLL("libm.so.6")
INPUTS = [-2.5, -1.0, -0.5, 0.0, 0.49999999999999994, 1.0, 2.5, 8.0, 2000.0]


def run(tmp_path, text, **options):
    rules = load_rules([RuleFile(tmp_path / "a.dl", text)])
    return sorted(rows_of(evaluate(rules, {}, ["r"], **options)["r"]))


def in_c(name, *arguments):
    function = getattr(LIBM, name)
    function.restype = ctypes.c_double
    return function(*map(ctypes.c_double, arguments))


@pytest.mark.parametrize("engine", ["numpy", "duckdb", "prolog"])
def test_values(tmp_path, engine):
    text, expected = ".decl r(name: symbol, x: float, y: float)\n", []
    for name, function in mathematics.FUNCTIONS.items():
        for x in INPUTS:
            arguments = [x for _ in function.parameters]
            if not math.isnan(y := in_c(name, *arguments)):
                text += f'r("{name}", {x}, @{name}({", ".join(map(str, arguments))})).\n'
                expected.append((name, x, pytest.approx(y, rel=1e-15)))
    assert run(tmp_path, text, engine=engine) == sorted(expected, key=lambda row: row[:2])


def test_a_call_without_a_value_is_an_error_unless_it_is_guarded(tmp_path):
    text = ".decl a(x: float) a(4.0). a(-1.0). .decl r(y: float) r(@sqrt(x)) :- a(x)"
    assert run(tmp_path, f"{text}, x >= 0.0.") == [(2.0,)]
    with pytest.raises(EvaluationError, match=r"`@sqrt\(-1.0\)`, which has no value"):
        run(tmp_path, f"{text}.")


def test_only_a_declared_functor_replaces_a_shipped_one(tmp_path):
    rule, declared = ".decl r(y: float) r(@sqrt(4.0)).", ".functor sqrt(x: float): float\n"
    own = {"sqrt": lambda x: x + 1}
    assert run(tmp_path, declared + rule, functors=own) == [(5.0,)]
    assert run(tmp_path, rule, functors=own) == run(tmp_path, declared + rule) == [(2.0,)]
