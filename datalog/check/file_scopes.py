"""Lets two of the user's files declare the same name, and tells which one a use means.

A name that only one file declares is seen by all. Of several declarations, one keeps the name and
the others get their file's name after it, as in `helper__loops`. A package sees only its own
files and the library, and hides nothing of the library from anyone else.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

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
        if any(file.package for file in self._files):
            shipped = (item for item in items if tree.place_of(item).source.in_library)
            self._shipped = {(noun, name.text) for noun, name, _ in _declarations(shipped)}
        declarers: dict[_Name, dict[Source, bool]] = defaultdict(dict)
        for noun, name, is_feature in _declarations(own):
            declarers[noun, name.text].setdefault(name.at.source, is_feature)
        taken = {text for _, text in declarers}
        for (noun, text), files in declarers.items():
            keeper = min(files, key=lambda file: (not files[file], file.package is not None))
            self._spellings[noun, text] = {}
            for file in files:
                qualified = f"{text}__{_word(file)}"
                while qualified in taken:
                    qualified += "_"
                taken.add(qualified)
                self._long_names[(noun, text), file] = qualified
                keeps = file is keeper and not (file.package and (noun, text) in self._shipped)
                spelling = self._spellings[noun, text][file] = text if keeps else qualified
                self._qualified[noun, qualified] = spelling
                if not keeps:
                    self._written[qualified] = text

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
        for ring in _rings([user]):
            if found := [file for file in declarers if file in ring]:
                return found
        if user.package:
            declarers = [file for file in declarers if file.package == user.package]
        if len(declarers) < 2:
            return declarers
        outer = [file for file in self._files if any(user in ring for ring in _rings([file]))]
        for ring in _rings(outer):
            if found := [file for file in declarers if file in ring]:
                return found
        return [file for file in declarers if not file.package] or declarers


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
