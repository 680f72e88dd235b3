import json
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from featlog.extractor.errors import FeatlogError
from featlog.search.trial_effects import effects
from featlog.search.trials import Trial, append_trials, read_trials

MEASURED = Trial(
    program="größe\n.c",
    space="flags",
    configuration=("-O2", "-fno-gcse"),
    objective="size",
    value=900,
    baseline=1000,
    compiler="12.2.0",
    target="x86_64-linux-gnu",
)
FAILED = replace(MEASURED, value=None, failure="wrong output")


def test_a_log_cut_at_any_byte_loses_one_trial_and_goes_on(tmp_path):
    path = tmp_path / "log.jsonl"
    append_trials(path, [MEASURED, FAILED])
    whole = path.read_bytes()
    first = whole.index(b"\n")
    for size in [*range(0, len(whole), 13), first, first + 1, first + 2, len(whole) - 1]:
        path.write_bytes(whole[:size])
        survivors = [MEASURED, FAILED][: (size >= first) + (size >= len(whole) - 1)]
        is_cut = size not in (0, first, first + 1, len(whole) - 1)
        assert read_trials(path) == (survivors, is_cut)
        append_trials(path, [MEASURED])
        assert read_trials(path) == ([*survivors, MEASURED], False)


def test_writers_at_once_lose_nothing(tmp_path):
    trials = [replace(MEASURED, value=n + 1) for n in range(20)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda trial: append_trials(tmp_path / "log", [trial]), trials))
    assert set(read_trials(tmp_path / "log").trials) == set(trials)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "the format version is 2"),
        ({"value": "900"}, "`value` must be a number above zero"),
        ({"value": math.nan}, "`value` must be a number above zero"),
        ({"failure": "crash"}, "either a `value` or a `failure`"),
        ({"baseline": None}, "needs a `baseline`"),
        ({"configuration": "-O2"}, "must be a list of words"),
        ({"target": None}, "has no `target`"),
        ({"format_version": None}, "this is not a trial"),
    ],
)
def test_a_bad_line_is_named(tmp_path, change, message):
    path = tmp_path / "log"
    append_trials(path, [MEASURED])
    record = {k: v for k, v in (json.loads(path.read_text()) | change).items() if v is not None}
    path.write_text(path.read_text() + json.dumps(record))
    with pytest.raises(FeatlogError, match=f"log:2: .*{message}"):
        read_trials(path)


def test_effects_are_gains_beside_the_programs_mean():
    halved = replace(MEASURED, configuration=("-O2", "-Os"), value=500)
    same = replace(MEASURED, configuration=("-O2",), value=1000)
    half = math.log(2) / 2
    assert effects([halved, same, FAILED])[MEASURED.program] == pytest.approx([half, 0, half])
