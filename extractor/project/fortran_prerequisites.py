"""Finds out from their text which Fortran units need the modules of which others.

No macro is evaluated, so a unit may seem to need more than it does.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from ..reachability import reachable
from .compiler_options import option_words, parse_options
from .flag_kinds import PREPROCESSED_FLAG
from .header_names import header_names
from .languages import FORTRAN
from .project_model import Prerequisites, Program, Unit

_FLAGS = re.IGNORECASE | re.MULTILINE
_INCLUDE = re.compile(r"""^(?:[!c*]\$)?[ \t]*include[ \t]*(["'])(.+?)\1""", _FLAGS)
_SENTINEL = re.compile(r"^(?:[ \t]*!|[c*])\$(?=[ \t])", _FLAGS)
_TEXT_OR_COMMENT = re.compile(r""""[^"\n]*"|'[^'\n]*'|!.*""")
_FREE_CONTINUATION = re.compile(r"&[ \t]*\n\s*&|(&)[ \t]*\n\s*")
_FIXED_COMMENT = re.compile(r"^[cd*].*", _FLAGS)
_FIXED_CONTINUATION = re.compile(r"[ \t]*\n(?:[ \t]*\n)*(?: {5}[^\s0]|\t[1-9])")
_START = r"(?:^|;)[ \t]*(?:\d+[ \t]+)?"
_END = r"[ \t]*(?=;|$)"
_MODULE = re.compile(rf"{_START}module[ \t]*([a-z][\w$]*){_END}", _FLAGS)
_SUBMODULE = re.compile(rf"{_START}submodule[ \t]*\(([^)\n]*)\)[ \t]*([\w$]+)", _FLAGS)
_USE = re.compile(
    rf"{_START}use[ \t]*(?:,[ \t]*non_intrinsic[ \t]*)?(?:::[ \t]*)?"
    rf"([a-z][\w$]*)(?:[ \t]*,|{_END})",
    _FLAGS,
)
_SYSTEM_FOLDERS = (Path("/usr/local/include"), Path("/usr/include"))
_FIXED_COLUMNS = 72
_LINE_LENGTH = "-ffixed-line-length-"


@dataclass
class _Outline:
    """Lists a unit's modules. A submodule's name is `ancestor@name`, as in its compiled file."""

    provided: set[str] = field(default_factory=set)
    used: set[str] = field(default_factory=set)
    included: list[str] = field(default_factory=list)
    is_complete: bool = True


def with_prerequisites(programs: Sequence[Program]) -> tuple[Program, ...]:
    """Gives each Fortran unit its prerequisites. A module may come from any of the programs."""
    units = [u for p in programs for u in (*p.units, *p.spares) if u.language == FORTRAN]
    movable = {unit: _movable(unit) for unit in units}
    modules = _Modules(list(dict.fromkeys(movable.values())))

    def completed(units: tuple[Unit, ...]) -> tuple[Unit, ...]:
        return tuple(
            replace(movable[u], prerequisites=modules.behind(movable[u])) if u in movable else u
            for u in units
        )

    return tuple(replace(p, units=completed(p.units), spares=completed(p.spares)) for p in programs)


def _movable(unit: Unit) -> Unit:
    """Gives the unit flags that work in any folder, and make GCC write no module elsewhere."""
    options = [
        replace(option, name="-I") if option.name == "-J" else option
        for option in parse_options(unit.flags)
        if option.name != PREPROCESSED_FLAG  # CMake lists it beside the original source.
    ]
    flags = option_words(option.anchored(unit.directory) for option in options)
    return replace(unit, flags=(*flags, f"-I{unit.directory}"), spelling=str(unit.source))


class _Modules:
    def __init__(self, units: Sequence[Unit]) -> None:
        self._outlines = {unit: _outline(unit) for unit in units}
        self._providers: dict[str, list[Unit]] = defaultdict(list)
        for unit, outline in self._outlines.items():
            for name in outline.provided:
                self._providers[name].append(unit)
        self._needs = cache(self._direct_needs)
        self._alone = {
            unit: replace(unit, prerequisites=Prerequisites(tuple(sorted(outline.used))))
            for unit, outline in self._outlines.items()
        }

    def behind(self, unit: Unit) -> Prerequisites:
        *providers, _ = ordered = reachable([unit], self._needs)
        outlines = [self._outlines[each] for each in ordered]
        others = (
            str(folder / f"{name}{suffix}")
            for each, outline in zip(ordered, outlines, strict=True)
            for name in sorted(outline.used - self._providers.keys())
            for folder in _folders(each)
            for suffix in (".mod", ".smod")
        )
        return Prerequisites(
            self._alone[unit].prerequisites.modules,
            tuple(self._alone[provider] for provider in providers),
            tuple(dict.fromkeys(path for outline in outlines for path in outline.included)),
            tuple(dict.fromkeys(others)),
            all(outline.is_complete for outline in outlines),
        )

    def _direct_needs(self, unit: Unit) -> list[Unit]:
        """Finds the providers of a unit's modules. Of several, the nearest in the tree is taken."""

        def nearness(other: Unit) -> tuple[int, bool]:
            shared = os.path.commonpath([unit.source, other.source])
            return len(shared), other.flags == unit.flags

        outline = self._outlines[unit]
        names = sorted((outline.used - outline.provided) & self._providers.keys())
        return [max(self._providers[name], key=nearness) for name in names]


def _folders(unit: Unit) -> list[Path]:
    searched = ("-I", "-isystem", "-iquote", "-fintrinsic-modules-path")
    named = (o.value for o in parse_options(unit.flags) if o.name in searched and o.value)
    return [unit.source.parent, *map(Path, named)]


def _outline(unit: Unit) -> _Outline:
    outline, folders, columns = _Outline(), _folders(unit), _fixed_columns(unit)
    for text in _texts(unit.source, folders, outline):
        code = _statements(text.lower(), columns)
        outline.provided.update(_MODULE.findall(code))
        outline.used.update(_USE.findall(code))
        for parents, name in _SUBMODULE.findall(code):
            line = [part.strip() for part in parents.split(":")]
            outline.provided.add(f"{line[0]}@{name}")
            outline.used.update([line[0], "@".join(line)])
    return outline


def _texts(source: Path, folders: Sequence[Path], outline: _Outline) -> Iterator[str]:
    """Gives the texts of a source and of all that it includes, and notes them in `outline`."""
    searched = [*folders, *_SYSTEM_FOLDERS]
    pending, seen = [source], {os.path.realpath(source)}
    while pending:
        path = pending.pop()
        with suppress(OSError):  # Compiling it will name the cause.
            content = path.read_bytes()
            text = "\n".join(map(os.fsdecode, content.splitlines())).removeprefix("\ufeff")
            headers = header_names(content)
            outline.is_complete &= not headers.macros
            for name in (*headers.names, *(found[2] for found in _INCLUDE.finditer(text))):
                for place in filter(os.path.isfile, (f / name for f in (path.parent, *searched))):
                    if os.path.realpath(place) not in seen:
                        seen.add(os.path.realpath(place))
                        outline.included.append(str(place))
                        pending.append(place)
            yield text


def _fixed_columns(unit: Unit) -> int | None:
    """Tells how many columns of a line count in fixed form, and gives None for free form."""
    forms = [flag for flag in unit.flags if flag in ("-ffixed-form", "-ffree-form")]
    if not (forms[-1] == "-ffixed-form" if forms else unit.language_option.startswith("f77")):
        return None
    lengths = [f.removeprefix(_LINE_LENGTH) for f in unit.flags if f.startswith(_LINE_LENGTH)]
    last = lengths[-1] if lengths else str(_FIXED_COLUMNS)
    return (last.isdecimal() and int(last)) or 10**9


def _statements(text: str, columns: int | None) -> str:
    """Removes comments and strings, and joins continued lines."""
    text = _SENTINEL.sub("  ", text)  # With OpenMP, such a line is code.
    if columns is None:
        code = _TEXT_OR_COMMENT.sub("", text)
        return _FREE_CONTINUATION.sub(lambda found: " " if found[1] else "", code)
    text = "\n".join(line[:columns] for line in _FIXED_COMMENT.sub("", text).split("\n"))
    return _FIXED_CONTINUATION.sub("", _TEXT_OR_COMMENT.sub("", text))
