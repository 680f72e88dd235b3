"""The transformations work on a tree of their own, and must count loops as the rules do."""

import re
from itertools import product

import featlog

HEADERS = [
    f"int i = {start}; i {test} {bound}; i += {step}"
    for start, test, bound, step in product((0, 4), ("<", "<=", ">", "!="), (0, 4), (1, 3, -2))
]


def test_a_loop_is_unrolled_completely_if_the_rules_know_few_trips(cli, write):
    lines = [f"void f{k}(int *a) {{ for ({h}) a[i] = 0; }}" for k, h in enumerate(HEADERS)]
    path = write("a.c", "\n".join(lines))
    trips = featlog.extract(path, sets="loops", level="loop").to_pandas().set_index("line")
    said = cli("transform", path, "--sequence", "4").err
    whole = {int(line) for line in re.findall(r":(\d+):.*unrolled completely", said)}
    assert whole == set(trips.index[trips.trip_count.between(1, 4)])
    assert HEADERS.index("int i = 0; i != 4; i += 1") + 1 in whole
