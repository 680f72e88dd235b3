"""Lets two of the user's files declare the same name, and tells which one a use means.

A name that only one file declares is seen by all. Of several declarations, one keeps the name and
the others get their file's name after it, as in `helper__loops`. A file hides a name of the library
only from itself, from what it includes and from what includes it. A package sees only its own
files and the library, and hides nothing of the library from anyone else.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from .. import mathematics
from ..rule_errors import Location, Source
from ..syntax import tree

_Name = tuple[str, str]  # what kind of thing it is, and how it is written


class FileScopes:
    def __init__(self, items: Sequence[tree.Item]) -> None:
        self.respelled: dict[Location, tuple[str, str]] = {}
        """Holds each place where a name stands for another spelling, with both."""
        self._spellings: dict[_Name, dict[Source, str]] = {}
        self._qualified: dict[_Name, str] = {}
        self._long_names: dict[tuple[_Name, Source], str] = {}
        self._written: dict[str, str] = {}
        self._shipped: set[_Name] = set()
        own = [item for item in items if not tree.place_of(item).source.in_library]
        self._files = list(dict.fromkeys(tree.place_of(item).source for item in own))
        # A program without the library is plain Soufflé, whose files share their names.
        if not own or len(own) == len(items):
            return
        if len(self._files) > 1 or self._files[0].package:
            shipped = (item for item in items if tree.place_of(item).source.in_library)
            self._shipped = {(noun, name.text) for noun, name, _ in _declarations(shipped)}
            self._shipped |= {("functor", name) for name in mathematics.FUNCTIONS}
        declarers: dict[_Name, dict[Source, bool]] = defaultdict(dict)
        for noun, name, is_feature in _declarations(own):
            declarers[noun, name.text].setdefault(name.at.source, is_feature)
        taken = {text for _, text in declarers}
        for (noun, text), files in declarers.items():
            keeper = min(files, key=lambda file: (not files[file], file.package is not None))
            # Where files mean both, the library keeps the name, so that Soufflé can read them too.
            gives_way = (noun, text) in self._shipped and (
                keeper.package or self._is_used_elsewhere(text, list(files))
            )
            self._spellings[noun, text] = {}
            for file in files:
                qualified = f"{text}__{_word(file)}"
                while qualified in taken:
                    qualified += "_"
                taken.add(qualified)
                self._long_names[(noun, text), file] = qualified
                keeps = file is keeper and not gives_way
                spelling = self._spellings[noun, text][file] = text if keeps else qualified
                self._qualified[noun, qualified] = spelling
                if not keeps:
                    self._written[qualified] = text

    def _is_used_elsewhere(self, text: str, declarers: list[Source]) -> bool:
        word = re.compile(rf"(?<![\w?]){re.escape(text)}(?![\w?])")
        return any(word.search(x.text) and not _related(x, declarers) for x in self._files)

    def written(self, text: str) -> str:
        """Gives a text with each name in it as its author wrote it."""
        if not self._written:
            return text
        return re.sub(r"[\w?]+", lambda word: self._written.get(word[0], word[0]), text)

    def spelling(self, noun: str, name: tree.Name) -> str | None:
        """Gives what `meaning` gives, and notes the place if that is not what is written there."""
        if (found := self.meaning(noun, name)) not in (None, name.text):
            self.respelled[name.at] = name.text, str(found)
        return found

    def meaning(self, noun: str, name: tree.Name) -> str | None:
        """Gives the spelling of the user's declaration that a name means, or None for none."""
        text, at = name
        if (noun, text) not in self._spellings:
            instance, dot, rest = text.partition(".")
            if dot and (outer := self.meaning("instance", tree.Name(instance, at))) != instance:
                return outer and f"{outer}.{rest}"
            return self._qualified.get((noun, text), text)
        spellings = self._spellings[noun, text]
        files = self._nearest(at.source, list(spellings), (noun, text) in self._shipped)
        if len(files) > 1:
            choices = " or ".join(f"`{self._long_names[(noun, text), file]}`" for file in files)
            raise at.error(
                f"{' and '.join(str(file.path) for file in files)} each declare `{text}`",
                f"write {choices}",
            )
        return spellings[files[0]] if files else None

    def _nearest(self, user: Source, declarers: list[Source], is_shipped: bool) -> list[Source]:
        """Looks in a file, in what it includes, in what includes it, and then in any other."""
        if user in declarers:
            return [user]
        if is_shipped:
            declarers = [file for file in declarers if file.package in (None, user.package)]
            if user in self._files:  # A query is in no file, and sees what any of them declares.
                declarers = _related(user, declarers)
        for ring in _rings([user]):
            if found := [file for file in declarers if file in ring]:
                return found
        if user.package:
            declarers = [file for file in declarers if file.package == user.package]
        if len(declarers) < 2:
            return declarers
        outer = [file for file in self._files if _includes(file, user)]
        for ring in _rings(outer):
            if found := [file for file in declarers if file in ring]:
                return found
        return [file for file in declarers if not file.package] or declarers


def _related(user: Source, files: list[Source]) -> list[Source]:
    """Gives those of the files that `user` is, includes or is included by, at any depth."""
    return [file for file in files if _includes(user, file) or _includes(file, user)]


def _includes(outer: Source, inner: Source) -> bool:
    return any(inner in ring for ring in _rings([outer]))


def _rings(files: Sequence[Source]) -> Iterator[set[Source]]:
    """Gives the files, then those that they include, then those that these include, and so on."""
    ring, seen = set(files), set[Source]()
    while ring:
        yield ring
        seen |= ring
        ring = {other for file in ring for other in file.includes} - seen


def _word(file: Source) -> str:
    return re.sub(r"\W+", "_", file.path.stem, flags=re.ASCII).strip("_")


def _declarations(items: Iterable[tree.Item]) -> Iterator[tuple[str, tree.Name, bool]]:
    for item in items:
        if isinstance(item, tree.RelationDeclaration):
            yield "relation", item.name, "feature" in item.annotations
        elif isinstance(item, tree.TypeDeclaration):
            yield "type", item.name, False
            yield from (("branch", each.name, False) for each in item.branches if each.name.text)
        elif isinstance(item, tree.FunctorDeclaration):
            yield "functor", item.name, False
        elif isinstance(item, tree.Component):
            yield "component", item.name, False
        elif isinstance(item, tree.Instantiation):
            yield "instance", item.name, False
