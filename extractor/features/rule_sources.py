"""Finds the rules that a call names: files, folders, texts, and the sets of installed packages."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from featlog.datalog import RuleFile

from ..errors import FeatlogError
from ..options import PathLike

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINTS = "featlog.sets"


@dataclass(frozen=True)
class Rules:
    """Holds a rule file's text. It can stand wherever the path of a rule file can.

    `name` is its name in messages, by default `<rules>`. Its includes are looked for as if it were
    a file of that name, and so by default in the current folder.
    """

    text: str
    name: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise FeatlogError(f"rules must be a str, not {type(self.text).__name__}")
        if self.name is not None and not (isinstance(self.name, str) and Path(self.name).name):
            raise FeatlogError(f"the name of some rules must be a file name, not {self.name!r}")

    def _repr_markdown_(self) -> str:
        return f"````datalog\n{self.text.strip()}\n````"


RuleSource = PathLike | Rules


def rule_files(
    given: RuleSource | Iterable[RuleSource], include: PathLike | Iterable[PathLike] = ()
) -> list[RuleFile]:
    """Gives a file for each path or text. A folder stands for the `.dl` files directly in it."""
    folders = tuple(map(Path, [include] if isinstance(include, str | os.PathLike) else include))
    for folder in (folder for folder in folders if not os.path.isdir(folder)):
        raise FeatlogError(f"can't look for includes in {folder}: it is not a folder")
    is_many = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    sources = list(given) if is_many else [given]  # type: ignore[arg-type]
    files = [
        replace(file, include_dirs=(*file.include_dirs, *folders))
        for place, source in enumerate(sources)
        for file in _files_of(source, f"<rules {place}>" if len(sources) > 1 else "<rules>")
    ]
    texts: dict[Path, str | None] = {}
    for file in (file for file in files if texts.setdefault(file.path, file.text) != file.text):
        raise FeatlogError(f"two different rule files are called {file}; give each its own name")
    return files


def _files_of(source: object, default_name: str) -> Iterator[RuleFile]:
    if isinstance(source, RuleFile):
        yield source
    elif isinstance(source, Rules):
        yield RuleFile(Path(source.name or default_name), source.text)
    elif not isinstance(source, str | os.PathLike):
        raise FeatlogError(f"rules must be a path or a featlog.Rules, not {type(source).__name__}")
    elif os.path.isdir(source):
        if not (inside := sorted(x for x in Path(source).glob("[!.]*.dl") if not x.is_dir())):
            raise FeatlogError(f"the folder {source} has no rule file, whose name ends in .dl")
        yield from map(RuleFile, inside)
    elif isinstance(source, str) and _looks_like_rules(source):
        raise FeatlogError(
            f"{source[:40]!r} is no path, and looks like rules; wrap it in featlog.Rules"
        )
    else:
        yield RuleFile(Path(source))


def _looks_like_rules(text: str) -> bool:
    return any(mark in text for mark in ("\n", ":-", ".decl ")) and not os.path.exists(text)


def installed_set_names() -> list[str]:
    return sorted({each.name for each in _entry_points()})


def installed_set(name: str) -> Path | None:
    """Gives the main file of a set. Its entry point names a package, or a variable with a path."""
    if not (offers := [each for each in _entry_points() if each.name == name]):
        return None
    offer, *rivals = offers
    if rivals:
        packages = " and ".join(sorted(map(_distribution, offers)))
        raise FeatlogError(f"{packages} each offer a set `{name}`; uninstall one of them")
    whose = f"the set `{name}` of {_distribution(offer)}"
    try:
        target = offer.load()
    except Exception as error:  # It is the package's own code.
        raise FeatlogError(f"can't load {whose}: {type(error).__name__}: {error}") from None
    if isinstance(target, ModuleType) and hasattr(target, "__path__"):
        target = Path(next(iter(target.__path__)), f"{name}.dl")
    if not (isinstance(target, str | os.PathLike) and os.path.isfile(target)):
        raise FeatlogError(f"can't load {whose}: {target} is no rule file")
    return Path(target)


def included_set(include: str) -> Path | None:
    """Lets `.include "features/NAME.dl"` find an installed set, as it finds a shipped one."""
    path = Path(include)
    return installed_set(path.stem) if path == Path("features", f"{path.stem}.dl") else None


def _entry_points() -> "list[EntryPoint]":
    from importlib.metadata import entry_points  # It takes as long as a small extraction.

    return list(entry_points(group=ENTRY_POINTS))


def _distribution(offer: "EntryPoint") -> str:
    return offer.dist.name if offer.dist else offer.module
