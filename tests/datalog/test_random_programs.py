"""Seeded random programs, against the plain reference evaluator."""

import pytest
from datalog_harness import load, on_every_engine, solve
from datalog_random import DOMAIN, PackedProgram, RandomProgram


@on_every_engine
@pytest.mark.parametrize("seed", range(12))
def test_engines_agree_with_the_reference(seed, engine):
    program = RandomProgram(seed, strata=8)
    assert solve(program.text(), program.facts, engine=engine) == program.model()


@on_every_engine
@pytest.mark.parametrize("seed", range(3))
def test_records_subsumption_and_choice_agree_with_the_reference(seed, engine):
    program = PackedProgram(seed, strata=3)
    expected = program.model()
    assert solve(program.text(), program.facts, expected, engine=engine) == expected


def test_a_local_relation_is_the_union_of_its_partitions():
    local_with_tuples = spanning = 0
    for seed in range(80):
        program = RandomProgram(seed, strata=2)
        rules = load(program.text())
        first, second = program.facts, program.random_facts(offset=DOMAIN)
        together = program.model({name: first[name] | second[name] for name in first})
        first, second = program.model(first), program.model(second)
        for name in program.arities.keys() - program.inputs:
            is_union = together[name] == first[name] | second[name]
            spanning += not is_union
            if rules.is_local(name, ["Key"]):
                assert is_union, f"seed {seed}, {name}"
                local_with_tuples += bool(together[name])
    assert local_with_tuples > 10
    assert spanning > 10
