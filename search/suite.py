"""Reads the programs to tune: from a suite's TOML file, or from PATH arguments."""

import contextlib
import glob
import os
import shlex
import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from featlog.datalog import decode
from featlog.extractor import FeatlogError, Problem, languages_by_suffix, suggest
from featlog.extractor.project import (
    ASSEMBLY,
    ONLY_WHEN_NAMED,
    PathNames,
    Unit,
    a_few,
    discover,
    link_flags,
    real_path,
)
from featlog.extractor.toolchain import Gcc, GivenIr

from .workload import OwnBuild, Run, Wishes, Workload, joined_units, run_words

FORMAT_VERSION = 1

_WISHES = ("added_flags", "fixed_flags", "forbidden_flags")
_TEXT = ("name", "family", "folder", "build", "stdin", "march")
_RUNS = ("run", "timed_run", "training_run")
_TEXTS = ("sources", "flags", "link", "binary", *_RUNS, "inputs", "language", *_WISHES)
_OTHERS: Mapping[str, tuple[type, str]] = {
    "each_file": (bool, "true or false"),
    "status": (int, "a whole number"),
}
_NEEDS = {"build": "binary", "binary": "build"} | dict.fromkeys(
    ("timed_run", "training_run", "inputs", "stdin", "status"), "run"
)


@dataclass
class Suite:
    workloads: list[Workload] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    names: PathNames = field(default_factory=lambda: PathNames(Path.cwd()))


def is_suite(path: str) -> bool:
    return path.lower().endswith(".toml")


def load_suite(
    paths: Sequence[str],
    flags: Sequence[str] = (),
    run: Run | None = None,
    each_file: bool = False,
    language: str | Sequence[str] | None = None,
) -> Suite:
    """A suite file gives its own programs. Any other path is one program, which `run` runs."""
    suite = Suite()
    plain = [path for path in paths if not is_suite(path)]
    if plain or not paths:
        project = discover(plain, flags, _readable(), language)
        suite.problems += project.problems
        suite.notes += project.notes
        if others := [p.name for p, kind in project.passed_over if kind not in ONLY_WHEN_NAMED]:
            suite.notes.append(f"skipped files of other languages: {a_few(others)}")
        suite.names = project.names
        parts = {program.name: _split(program.units) for program in project.programs}
        # Assembly that is named by itself, such as start-up code, goes with every program.
        shared = [assembly for units, assembly in parts.values() if not units]
        for name, (units, own) in parts.items():
            whole = Workload(name, name, units, tuple(link_flags(flags)), folder=Path.cwd())
            whole = replace(whole, run=run, assembly=joined_units([*shared, own]))
            if units:
                suite.workloads += whole.each_file(project.names) if each_file else [whole]
    for path in dict.fromkeys(filter(is_suite, paths)):
        for number, entry in enumerate(_read_entries(Path(path)), 1):
            try:
                _add_entry(
                    suite, Path(path), {"language": language} | _checked(entry), flags, each_file
                )
            except FeatlogError as error:
                name = f" (`{entry['name']}`)" if "name" in entry else ""
                raise FeatlogError(f"{path}: program {number}{name}: {error}") from None
    for name, count in Counter(workload.name for workload in suite.workloads).items():
        if count > 1:
            raise FeatlogError(f"{count} programs are called `{name}`; each needs its own name")
    return suite


def load_program(
    paths: Sequence[str],
    flags: Sequence[str],
    run: Run | None,
    name: str | None,
    language: Sequence[str] | None = None,
) -> tuple[Workload, Suite]:
    suite = load_suite(paths, flags, run, language=language)
    found = {workload.name: workload for workload in suite.workloads}
    if not found:
        raise FeatlogError("\n".join(map(str, suite.problems)) or "there is no source to work on")
    if name is not None:
        if name not in found:
            raise FeatlogError(f"no program is called `{name}`; {suggest(name, list(found))}")
        return found[name], suite
    if len(found) > 1 and any(map(is_suite, paths)):
        raise FeatlogError(f"pick one program with --program: {a_few(list(found))}")
    units = joined_units(workload.units for workload in suite.workloads)
    whole = " ".join(found) if len(found) > 1 else suite.workloads[0].name
    assembly = joined_units(workload.assembly for workload in suite.workloads)
    return replace(suite.workloads[0], name=whole, units=units, assembly=assembly), suite


def _readable() -> dict[str, str]:
    return languages_by_suffix(Gcc, GivenIr) | dict.fromkeys((".s", ".S", ".sx"), ASSEMBLY)


def _split(units: Sequence[Unit]) -> tuple[tuple[Unit, ...], tuple[Unit, ...]]:
    """Gives the code and the assembly, without any `a.s` that `gcc -S` left beside `a.c`."""
    code = tuple(unit for unit in units if unit.language != ASSEMBLY)
    left = {unit.source.with_suffix(".s") for unit in code}
    assembly = (x for x in units if x.language == ASSEMBLY and (x.entry or x.source not in left))
    return code, tuple(assembly)


def _read_entries(path: Path) -> list[dict[str, Any]]:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise FeatlogError(f"can't read the suite {path}: {error.strerror}") from None
    try:
        document = tomllib.loads(decode(content))
    except tomllib.TOMLDecodeError as error:
        raise FeatlogError(f"{path}: this is not TOML: {error}") from None
    if (version := document.pop("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise FeatlogError(
            f"{path}: the format version is {version!r}, and this featlog reads {FORMAT_VERSION}"
        )
    entries = document.pop("program", [])
    entries = [entries] if isinstance(entries, dict) else entries
    if document:
        raise FeatlogError(
            f"{path}: `{next(iter(document))}` is out of place; keys go under [[program]]"
        )
    if not (entries and isinstance(entries, list) and all(isinstance(e, dict) for e in entries)):
        raise FeatlogError(f"{path}: it describes no program; start each with [[program]]")
    return entries


def _checked(entry: dict[str, Any]) -> dict[str, Any]:
    for key, value in entry.items():
        if key in _OTHERS:
            is_right, wanted = type(value) is _OTHERS[key][0], _OTHERS[key][1]
        elif key in _TEXT:
            is_right, wanted = _is_text(value), "text, and not empty"
        elif key in _TEXTS:
            is_list = isinstance(value, list) and all(map(_is_text, value))
            is_right, wanted = _is_text(value) or is_list, "text or a list of texts"
        else:
            keys = [*_TEXT, *_TEXTS, *_OTHERS]
            raise FeatlogError(f"unknown key `{key}`; {suggest(key.lower(), keys)}")
        if not is_right:
            raise FeatlogError(f"`{key}` must be {wanted}")
        if key in _NEEDS and not entry.get(_NEEDS[key]):
            raise FeatlogError(f"`{key}` needs `{_NEEDS[key]}`")
    if "name" not in entry:
        raise FeatlogError("it has no `name`")
    if not (entry.get("sources") or "build" in entry):
        raise FeatlogError("it needs `sources`, or a `build` command")
    if "build" in entry and "{flags}" not in entry["build"]:
        raise FeatlogError("`build` needs {flags} where the flags go, as in 'make CFLAGS={flags}'")
    if entry.get("each_file") and ("run" in entry or "build" in entry):
        raise FeatlogError("`each_file` compiles each file alone, so it takes no `run` or `build`")
    return entry


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value) and "\0" not in value


def _add_entry(
    suite: Suite, path: Path, entry: dict[str, Any], more_flags: Sequence[str], each_file: bool
) -> None:
    folder = real_path(path.parent / entry.get("folder", "."))
    if not folder.is_dir():
        raise FeatlogError(f"the folder {folder} does not exist")
    flags = [*_words(entry, "flags"), *more_flags]
    with contextlib.chdir(folder):
        sources = _matches(_listed(entry, "sources") or ["."])
        project = discover(sources, flags, _readable(), entry["language"])
    suite.problems += project.problems
    units, assembly = _split(joined_units(program.units for program in project.programs))
    if not units:
        raise FeatlogError("it has only assembly, which can't be tuned")
    binaries = tuple(map(Path, _listed(entry, "binary")))
    for binary in binaries:
        if binary.is_absolute() or ".." in binary.parts:
            raise FeatlogError(f"`binary` must be a path inside the folder, not {binary}")
    whole = Workload(
        name=entry["name"],
        family=entry.get("family", entry["name"]),
        units=units,
        assembly=assembly,
        folder=folder,
        link=(*link_flags(flags), *_words(entry, "link")),
        build=OwnBuild(entry["build"], folder, binaries) if binaries else None,
        run=_run(entry, folder) if "run" in entry else None,
        suite=real_path(path),
        wishes=_wishes(entry),
    )
    if each_file or entry.get("each_file"):
        suite.workloads += whole.each_file(PathNames(folder, ((folder, Path(whole.name)),)))
    else:
        suite.workloads.append(whole)


def _wishes(entry: dict[str, Any]) -> Wishes:
    lists = {key: tuple(_joined_parameters(_words(entry, key))) for key in _WISHES}
    for key, words in lists.items():
        for word in (word for word in words if not word.startswith("-")):
            raise FeatlogError(
                f"`{word}` in `{key}` is no flag; each starts with `-` and is one word"
            )
    added, fixed, forbidden = lists.values()
    wishes = Wishes(added, fixed, forbidden, entry.get("march"))
    for word in filter(wishes.forbids, (*added, *fixed)):
        raise FeatlogError(f"`{word}` is both wanted and forbidden")
    return wishes


def _joined_parameters(words: Sequence[str]) -> list[str]:
    return "\0".join(words).replace("--param\0", "--param=").split("\0") if words else []


def _run(entry: dict[str, Any], folder: Path) -> Run:
    with contextlib.chdir(folder):
        inputs = tuple(map(Path, _matches(_listed(entry, "inputs"))))
    return checked_run(
        Run(
            words=run_words(entry["run"]),
            folder=folder,
            timed_words=run_words(entry["timed_run"]) if "timed_run" in entry else None,
            training_words=run_words(entry["training_run"]) if "training_run" in entry else None,
            inputs=inputs,
            stdin=Path(entry["stdin"]) if "stdin" in entry else None,
            status=entry.get("status", 0),
        )
    )


def checked_run(run: Run) -> Run:
    for path in run.inputs:
        if not (run.folder / path).exists():
            raise FeatlogError(f"the input {run.folder / path} does not exist")
    if run.stdin and not (run.folder / run.stdin).is_file():
        raise FeatlogError(f"the standard input {run.folder / run.stdin} is not a file")
    return run


def _matches(patterns: Sequence[str]) -> list[str]:
    return [
        path
        for pattern in patterns
        for path in (not os.path.exists(pattern) and sorted(glob.glob(pattern, recursive=True)))
        or [pattern]
    ]


def _listed(entry: dict[str, Any], key: str) -> list[str]:
    value = entry.get(key, [])
    return [value] if isinstance(value, str) else list(value)


def _words(entry: dict[str, Any], key: str) -> list[str]:
    value = entry.get(key, [])
    try:
        return shlex.split(value) if isinstance(value, str) else list(value)
    except ValueError as error:
        raise FeatlogError(f"can't split `{key}`: {str(error).lower()}") from None
