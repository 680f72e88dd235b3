from itertools import product

import numpy as np
import pytest

from featlog.learner.word_effects import WordEffects
from featlog.search.spaces.flags.flag_genes import FlagGenes
from featlog.search.spaces.flags.gcc_settings import Setting
from featlog.search.spaces.sequences.alphabets import SequenceSpace
from featlog.search.spaces.sequences.guided_sequences import GuidedSequences
from featlog.search.spaces.sequences.sequence_steps import Steps
from featlog.search.strategies import POPULATION, GeneticSearch, RandomSearch, focused

TINY = SequenceSpace("tiny", tuple("abcd"), 3)
WIDE = SequenceSpace("wide", tuple("abcdefgh"), 12)
FLAGS = FlagGenes(
    [
        Setting("-O", "level", ("-O2", "-O3")),
        Setting("-fweb", "boolean", ("-fweb", "-fno-web")),
        Setting("-fdce", "boolean", ("-fdce", "-fno-dce")),
    ]
)


def share_of_a(sequence):
    return sequence.count("a") / 12


def tries(strategy, budget, gain=share_of_a):
    asked = []
    while len(asked) < budget and (configuration := strategy.ask()) is not None:
        strategy.tell(configuration, gain(configuration))
        asked.append(configuration)
    return asked


def guided(space, portfolio=("ab", "cc", "bd"), identify=tuple, seed=0, steps=None):
    pool = list(map(tuple, portfolio))
    effects = WordEffects(space.counts(pool), np.zeros((1, len(pool))), np.ones(1))
    return GuidedSequences(space, pool, effects, identify, seed, steps)


@pytest.mark.parametrize("algorithm", [RandomSearch, GeneticSearch])
def test_a_small_space_is_tried_once_and_then_ends(algorithm):
    assert sorted(tries(algorithm(TINY), 100)) == list(product("abcd", repeat=3))


@pytest.mark.parametrize("start", [RandomSearch, GeneticSearch, guided])
def test_a_seed_repeats_a_search(start):
    first, again, other = (tries(start(WIDE, seed=seed), 70) for seed in (1, 1, 2))
    assert first == again != other


def test_the_first_generation_is_the_random_search():
    random, genetic = (tries(each(WIDE), POPULATION + 1) for each in (RandomSearch, GeneticSearch))
    assert random[:-1] == genetic[:-1]
    assert random[-1] != genetic[-1]


@pytest.mark.parametrize("start", [GeneticSearch, guided])
def test_learning_finds_what_chance_would_not(start):
    # One random sequence in 700,000 has nine `a`s or more.
    assert max(map(share_of_a, tries(start(WIDE), 700))) >= 9 / 12


@pytest.mark.parametrize("start", [GeneticSearch, guided])
def test_a_search_goes_on_when_everything_fails(start):
    assert len(set(tries(start(WIDE), 120, lambda _: -np.inf))) == 120


def test_only_markov_learns_an_order():
    pool, gains = [tuple("ab" * 6), tuple("c" * 12)], np.array([0.3, 0.1])
    repeats = {}
    for focus in ("iid", "markov"):
        text = " ".join(
            map("".join, tries(RandomSearch(WIDE, focused(WIDE, focus, pool, gains)), 99))
        )
        assert text.count("c") < text.count("a") / 10
        repeats[focus] = text.count("aa")
    assert repeats["markov"] < repeats["iid"] / 2


def test_flags_always_have_a_level_and_no_rivals():
    choices = ("-O2", "-O3"), ("", "-fweb", "-fno-web"), ("", "-fdce", "-fno-dce")
    expected = {tuple(filter(None, words)) for words in product(*choices)}
    assert set(tries(GeneticSearch(FLAGS), 50)) == expected


def test_focused_flags_start_near_the_good_ones():
    focus = focused(FLAGS, "iid", [("-O3", "-fno-dce"), ("-O2", "-fweb")], np.array([0.2, 0.1]))
    firsts = [RandomSearch(FLAGS, focus, seed).ask() for seed in range(40)]
    assert firsts.count(("-O3", "-fno-dce")) > 25


def test_guided_opens_with_the_portfolio_and_tries_no_program_twice():
    # Here a program depends only on which words were used, so there are 14 besides the original.
    asked = tries(guided(TINY, ("ab", "ba", "cc", "bd"), frozenset), 99)
    assert asked[:3] == [tuple("ab"), tuple("cc"), tuple("bd")]
    assert len(asked) == len(set(map(frozenset, asked))) == 14
    assert max(map(len, asked)) == TINY.length


def steps_of(*programs):
    """Each program gives the gain of some sequences, and the others were not tried on it."""
    pool = sorted({each for program in programs for each in program})
    gains = np.array([[program.get(each, np.nan) for each in pool] for program in programs])
    return Steps(TINY, list(map(tuple, pool)), gains, np.full(len(gains), 1 / len(gains)))


def promising(steps, *tries):
    return ["".join(each) for each in steps.promising([(g, tuple(s)) for g, s in tries])]


def test_a_word_that_rarely_fires_is_judged_where_it_does():
    # `a` gains 0.3 in the mean, but 0.9 where it does anything. `b` always gains 0.5.
    idle = {"a": 0, "b": 0.5, "c": -0.1}
    steps = steps_of(idle, idle, idle | {"a": 0.9})
    assert promising(steps)[:2] == ["a", "b"]
    assert sorted(promising(steps)) == list("abcd")  # Any word may do what another did.


def test_steps_extend_the_tries_that_they_can_bring_to_the_front():
    steps = steps_of({"a": 0.1, "b": 0.2, "ba": 0.3})
    found = promising(steps, (1.0, "ddd"), (0.95, "c"), (0.5, "d"), (-np.inf, "a"))
    assert found[:2] == ["cb", "ca"]
    assert {each[:-1] for each in found} == {"c"}


def test_undoing_a_loss_is_no_gain_of_a_word():
    assert promising(steps_of({"a": -1, "ab": 0, "c": -np.inf})) == []


def test_sequences_without_their_prefixes_teach_no_steps():
    assert promising(steps_of({"a": 0.5, "bcd": 0.1, "cdb": 0.2})) == []


def test_guided_spends_no_step_on_a_word_that_does_not_fire():
    def fired(sequence):
        return tuple(word for word in sequence if word != "a")

    steps = steps_of({"a": 0.9, "b": 0.5, "c": 0.2, "d": -0.1})
    gains = {("d",): -0.3, ("b",): 0.4, ("b", "b"): -0.5}
    asked = tries(guided(TINY, ["d"], fired, steps=steps), 4, lambda each: gains.get(each, 0))
    assert list(map("".join, asked)) == ["d", "b", "bb", "bc"]


def test_words_from_outside_the_space_are_dropped_and_told():
    notes = []
    assert TINY.usable([("a", "-load=x.so", "b"), tuple("abcd")], notes) == [
        ("a", "b"),
        tuple("abc"),
    ]
    assert "-load=x.so" in notes[0]
    assert "longer than 3" in notes[1]
