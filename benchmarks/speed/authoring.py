"""Measure how long an author of rules waits: for a diagnostic, and for a second query of Lua.

python -m benchmarks.speed.authoring

The diagnostics need `nvim`, and are timed on the clock from the edit to their arrival in Neovim.
"""

import shutil
import statistics
import tempfile
import warnings
from functools import partial
from pathlib import Path

import featlog
from benchmarks.shared import corpus, neovim_session
from benchmarks.speed.latency import cpu
from benchmarks.usage import FEATLOG, run_quietly
from featlog.rules import RULES_DIR

EDITS = 20
REPEATS = 3
QUERIES = (
    'direct_call(i, _g), function_name(_g, "luaM_malloc_"), instruction_function(i, f)',
    "ft25_instructions(f, n), n > 200",
    "store(i), instruction(i, _b), natural_loop_depth(_b, depth), depth > 1",
)


def diagnostics(title: str, rules: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(shutil.copy(rules, Path(folder, "edited.dl")))
        text = file.read_text().replace('.include "../', '.include "')
        file.write_text(f'{text}.include "featlog.dl"\n\n')
        last = text.count("\n") + 1
        edits = [{"line": last, "text": f"probe(f) :- functon{k}(f)."} for k in range(EDITS)]
        opening, *later = neovim_session.run_session(file, [{}, *edits])
    assert all(f"functon{k}" in str(each["reply"]) for k, each in enumerate(later))
    print(f"{title}, {last} lines")
    for name, key in (("on the clock", "seconds"), ("the server's CPU", "cpu")):
        times = [each[key] for each in later]
        print(
            f"  {name}: median {statistics.median(times):.2f} s, worst {max(times):.2f} s, "
            f"and {opening[key]:.2f} s to start"
        )


def cpu_of(job: partial[object]) -> float:
    start = cpu()
    job()
    return cpu() - start


def queries(lua: Path) -> None:
    featlog.query(lua, "function(f)", jobs=1)  # It fills the cache.
    for body in QUERIES:
        command = partial(run_quietly, [FEATLOG, "query", lua, body, "-j1"], Path.cwd())
        call = partial(featlog.query, lua, body, jobs=1)
        new = cpu_of(call)
        outside, inside = (
            statistics.median(cpu_of(job) for _ in range(REPEATS)) for job in (command, call)
        )
        print(
            f"{body}\n  command {outside:.3f} s; after another query {new:.3f} s "
            f"({new / outside:.0%}); repeated {inside:.3f} s ({inside / outside:.0%})"
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", featlog.FeatlogWarning)
    diagnostics("One feature", Path(__file__).parents[2] / "examples" / "peak_stores.dl")
    diagnostics("A copy of milepost", RULES_DIR / "features" / "milepost.dl")
    queries(corpus.fetch("lua"))
