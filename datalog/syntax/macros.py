"""Has the user's C preprocessor expand the macros of a rule file, as Soufflé does."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..rule_errors import RuleError, Source

_COMMENT_OR_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"|//[^\n]*|/\*.*?\*/', re.DOTALL)
_MACROS = re.compile(
    r"^[ \t]*#[ \t]*(?:define|undef|if|ifdef|ifndef|error)\b|\b__(?:FILE|LINE)__\b", re.MULTILINE
)
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"\n]*)"', re.MULTILINE)
_MARKER = re.compile(r'# (\d+) "(.*)"[ \d]*')
_SECONDS = 30
_MEMORY_KB = 2**20


def needs_expanding(path: Path, text: str, folders: Sequence[Path], seen: set[str]) -> bool:
    """Tells whether it has macros, or what it names with `#include` has."""
    if "#" not in text and "__" not in text:
        return False
    if _MACROS.search(_COMMENT_OR_STRING.sub("", text)):
        return True
    for name in _INCLUDE.findall(text):
        found = next(filter(os.path.isfile, (x / name for x in (path.parent, *folders))), None)
        if found and (real := os.path.realpath(found)) not in seen and os.access(real, os.R_OK):
            seen.add(real)
            if needs_expanding(found, found.read_text("latin-1"), folders, seen):
                return True
    return False


def expanded(path: Path, text: str, folders: Sequence[Path], library: Path | None) -> Source:
    """Gives the expanded text, whose places lead back to the files that it came from."""
    if (cpp := shutil.which("cpp")) is None:
        raise RuleError(
            f"{path} has macros, which need `cpp`; on Debian or Ubuntu: apt install cpp"
        )
    with tempfile.TemporaryDirectory(prefix="featlog-") as stand_ins:
        # The library's files must stay its own, so the preprocessor gets only their names.
        for file in library.rglob("*.dl") if library else ():
            stand_in = Path(stand_ins, file.relative_to(library or ""))
            stand_in.parent.mkdir(parents=True, exist_ok=True)
            stand_in.write_text(f'.include "{_escaped(file.absolute())}"\n')
        words = [cpp, "-x", "c", "-C", "-undef", "-nostdinc", "-w", "-DRAM_DOMAIN_SIZE=64"]
        words += ["-D__SOUFFLE__", "-fno-diagnostics-show-caret"]
        words += [f"-I{each.absolute()}" for each in (path.parent, *folders, Path(stand_ins))]
        given = f'# 1 "{_escaped(path)}"\n{text}\n'.encode(errors="surrogateescape")
        limited = ["/bin/sh", "-c", f'ulimit -v {_MEMORY_KB}; exec "$@" -', "sh", *words]
        try:
            # Standard input has no folder, so it would look for headers in the current one.
            done = subprocess.run(
                limited, input=given, capture_output=True, timeout=_SECONDS, cwd=path.parent
            )
        except subprocess.TimeoutExpired:
            raise RuleError(f"{path}: its macros take over {_SECONDS} s to expand") from None
        if done.returncode:
            raise RuleError(done.stderr.decode(errors="replace").strip() or f"{path}: cpp failed")
    lines, origins, place, number = [], [], path, 1
    for line in done.stdout.decode(errors="replace").split("\n"):
        if marker := _MARKER.fullmatch(line):
            place, number = Path(re.sub(r"\\(.)", r"\1", marker[2])), int(marker[1])
        else:
            lines.append(line)
            origins.append((place, number))
            number += 1
    return Source(path, "\n".join(lines), origins=origins)


def _escaped(path: Path) -> str:
    return re.sub(r'[\\"]', r"\\\g<0>", str(path))
