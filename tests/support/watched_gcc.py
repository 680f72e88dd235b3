"""A GCC that tells which files it was asked to dump or build, and a quick rule."""

import shutil
from pathlib import Path

CALLS = """\
    .include "featlog.dl"
    @[feature(rollup = [sum])]
    .decl calls(f: Function, n: number)
    calls(f, n) :- function(f), n = count : { block(b, f), instruction(i, b), direct_call(i, _g) }.
    """


def calling(name, times):
    return f"void g(void);\nvoid {name}(void) {{ {'g(); ' * times}}}\n"


def calls_of(result):
    return {row["function"]: int(row["calls"]) for row in result.rows}


class WatchedGcc:
    def __init__(self, folder, before_dump=":", after_dump=":", gcc="gcc"):
        """The hooks are shell commands, in which `$source` is the file's path."""
        self.path = Path(folder).absolute() / "gcc"
        self._log = self.path.with_name("log")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text(f"""#!/bin/sh
for word; do
    case $word in
        -fdump-tree-* | -fplugin-arg-* | -c) dumps=yes;;
        -*) ;;
        *.c | *.cc | *.f90) : "${{source:=$word}}";;
    esac
done
[ "$dumps" ] || exec {shutil.which(gcc)} "$@"
echo "$source" >> {self._log}
{before_dump}
{shutil.which(gcc)} "$@" || exit
{after_dump}
""")
        self.path.chmod(0o755)

    def dumped_paths(self):
        """Since the last call."""
        paths = self._log.read_text().splitlines() if self._log.exists() else []
        self._log.unlink(missing_ok=True)
        return [Path(path) for path in paths]

    def dumped(self):
        return sorted(path.name for path in self.dumped_paths())


def editing_gcc(command):
    """The script of a GCC whose dump passes through a shell command."""
    return f"""#!/bin/sh
raw=$(mktemp)
for word; do
    shift
    case $word in -fdump-tree-*) dump=${{word#*=}} word=${{word%%=*}}=$raw;; esac
    set -- "$@" "$word"
done
gcc "$@"
status=$?
[ -z "$dump" ] || {command} < "$raw" > "$dump"
rm "$raw"
exit $status
"""
