"""Compare featlog's `milepost` and `ctuning` values with those of the oracle, a GCC plugin.

    python -m benchmarks.accuracy.agreement                      the default corpus
    python -m benchmarks.accuracy.agreement --csmith 200         random programs alone
    python -m benchmarks.accuracy.agreement lua --cc newest --stage optimized --flags=-O2
    python -m benchmarks.accuracy.agreement --both-ways          the plugin against the dumps
    python -m benchmarks.accuracy.agreement --database build/compile_commands.json  C++ or Fortran

The status is 1 on any mismatch, any function that only one side has, or any problem.
"""

import argparse
import os
import shlex
import sys
import tempfile
from pathlib import Path
from types import ModuleType

from benchmarks.shared import both_ways, corpus, oracle_compare, oracle_languages, toolchains


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    corpus.add_package_argument(parser)
    names = ", ".join(toolchains.NATIVE + toolchains.CROSS)
    parser.add_argument("--cc", default="gcc-12", help=f"a command, or one of {names}")
    parser.add_argument("--stage", default="early", help="source, early, milepost or a tree pass")
    parser.add_argument("--flags", type=shlex.split, default=[], help="more compiler flags")
    parser.add_argument("--csmith", type=int, default=0, metavar="N", help="use seeds 1 to N")
    parser.add_argument("--path", type=Path, action="append", default=[], help="a C file or folder")
    parser.add_argument("--database", type=Path, action="append", default=[], help="C++ or Fortran")
    parser.add_argument("--both-ways", action="store_true", help="compare with the dumps instead")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()

    def check(title: str, path: Path, *flags: str, judge: ModuleType = oracle_compare) -> bool:
        comparison = (both_ways if options.both_ways else judge).compare(
            path, options.cc, options.stage, [*flags, *options.flags], options.jobs
        )
        print(f"{title}: {comparison.report()}", flush=True)
        return bool(comparison.agrees)

    has_code = options.csmith or options.path or options.database
    packages = options.packages or (() if has_code else corpus.DEFAULT)
    results = [check(name, corpus.fetch(name)) for name in packages]
    results += [check(str(path), path) for path in options.path]
    results += [check(str(path), path, judge=oracle_languages) for path in options.database]
    if options.csmith:
        # Kept after the run, so that a mismatch can be looked into.
        folder = corpus.CORPUS / f"csmith-{options.csmith}"
        if not folder.exists():
            corpus.CORPUS.mkdir(parents=True, exist_ok=True)
            partial = Path(tempfile.mkdtemp(dir=corpus.CORPUS))
            oracle_compare.write_csmith_programs(partial, options.csmith)
            partial.rename(folder)
        results.append(check("csmith", folder, *oracle_compare.CSMITH_FLAGS))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
