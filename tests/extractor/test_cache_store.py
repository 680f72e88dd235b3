"""The cache's folder: where it is, how it stays under its cap, and that runs can share it."""

import os
from concurrent.futures import ThreadPoolExecutor

from featlog.datalog.store import Store


def test_the_folder_and_the_cap_come_from_the_environment(cli, monkeypatch, tmp_path):
    monkeypatch.delenv("FEATLOG_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("FEATLOG_CACHE_MB", "2.5")
    assert (
        cli("cache").out == f"folder   {tmp_path}/featlog\nentries  0\nsize     0.0 MB of 2.5 MB\n"
    )
    monkeypatch.setenv("FEATLOG_CACHE_MB", "lots")
    assert "FEATLOG_CACHE_MB must be a number" in cli("cache").err


def test_the_cap_removes_what_was_used_longest_ago(tmp_path):
    store = Store(tmp_path, cap=3500)
    a, b, c, d, huge = (letter * 64 for letter in "abcde")
    for age, key in enumerate((c, b, a), 1):
        store.write(key, bytes(1000))
        os.utime(tmp_path / f"{key}.facts", (0, 1000 - age))
    abandoned = tmp_path / f"{a}.{'0' * 16}.partial"
    abandoned.touch()
    os.utime(abandoned, (0, 0))
    store.read(a)
    store.write(d, bytes(1000))
    store.write(huge, bytes(4000))
    assert sorted(path.name[0] for path in tmp_path.iterdir()) == ["a", "c", "d"]


def test_runs_at_once_see_whole_entries_or_none(tmp_path):
    key, bodies = "a" * 64, [bytes([n]) * 100_000 for n in range(4)]

    def use(body):
        store = Store(tmp_path, cap=10**6)
        store.write(key, body)
        seen = store.read(key)
        if body == bodies[0]:
            store.clear()
        return seen

    with ThreadPoolExecutor(4) as threads:
        seen = set(threads.map(use, bodies * 25))
    assert seen - {None} and seen <= {None, *bodies}
