"""The core cases of the `datalog-conformance` package."""

import pytest
from datalog_harness import ENGINES, refusal, solve
from datalog_suite import FILES, TypedProgram, cases_in

ERROR_FILES = [name for name in FILES if name.startswith("errors/")]
RUNS = [(name, engine) for name in FILES if name not in ERROR_FILES for engine in ENGINES]
RUNS.remove(("recursion/souffle_example_hmmer", "prolog"))  # It takes a minute.
MESSAGES = {
    "arity_mismatch": "arguments, not",
    "cyclic_negation": "negation in a cycle",
    "unbound_variable": "is not bound",
    "safety_violations": "`_` cannot stand in a rule's head",
    "SafetyViolationError": "`Y` is not bound",
}


def test_the_package_has_its_cases():
    assert sum(len(cases_in(name)) for name in FILES) >= 111


@pytest.mark.parametrize(("name", "engine"), RUNS)
def test_results(name, engine):
    by_program = {}
    for case in cases_in(name):
        program = case["program"]
        by_program.setdefault((id(program["facts"]), program["rules"]), []).append(case)
    for cases in by_program.values():
        typed = TypedProgram(cases[0]["program"], projects_negations="nemo" in name)
        expectations = [typed.encode(case["expect"]) for case in cases]
        outputs = [key for expected in expectations for key in expected]
        answers = solve(typed.text, typed.encode(typed.facts), outputs, engine=engine)
        for case, expected in zip(cases, expectations, strict=True):
            assert {key: answers[key] for key in expected} == expected, case["name"]


@pytest.mark.parametrize("name", ERROR_FILES)
def test_rejections(name):
    (case,) = cases_in(name)
    typed = TypedProgram(case["program"])
    assert MESSAGES[case["expect_error"]] in refusal(typed.text + typed.facts_as_text())
