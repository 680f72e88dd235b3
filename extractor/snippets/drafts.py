"""Makes the texts that a snippet is tried as: as it is, and with what it lacks made up."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple

from tree_sitter import Node

from ..facts.function_naming import HOLDER
from ..frontends.grammars import declared_name, descendants, parse, text_of
from ..project.languages import CXX
from ..project.path_names import a_few
from .bare_statements import has_only_macro_blocks
from .class_members import detach
from .conditionals import one_arm, without_orphan_arms
from .line_repairs import Refusal, repaired
from .loosened_cxx import without_library
from .macro_removal import as_function, tidy, with_explicit_int
from .made_up_declarations import ANYTHING, Style, declare
from .margins import is_code, lines_lost, without_strays
from .name_inference import Inference
from .own_macros import with_own_macros_expanded
from .partial_types import Kind, Term
from .snippet_scopes import Unknown
from .snippet_tokens import Edits, Either, Tokens
from .standard_headers import Names, Vocabulary

_DEFINED = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)", re.MULTILINE)
_CONDITION = re.compile(r"#\s*if")
_LITERAL = re.compile(r"\b0[xX]([\da-fA-F]{1,8})|\b(\d{1,9})|'(.)'")
_ESCAPED_CHARACTERS = {7, 8, 9, 10, 11, 12, 13, 27, 34, 39, 92}
_MOST_ROUNDS = 12
_UNDECLARED = re.compile(r"'(\w+)' (?:undeclared|was not declared)|undeclared identifier '(\w+)")
_UNKNOWN_TYPE = re.compile(
    r"(?:unknown type name|no template named) '(\w+)"
    r"|'(\w+)' (?:does not name a type|has not been declared)"
    r"|specifier-qualifier-list before '(\w+)"
)
_NO_MEMBER = re.compile(r"Anything'}? has no member named '(\w+)|named '(\w+)' in '.*Anything'")
_NAME_KINDS = (
    "identifier", "type_identifier", "namespace_identifier", "primitive_type", "true", "false",
    "null",
)  # fmt: skip
_RENAMED = "{}_"
_KEPT = "__attribute__((used)) "


class Draft(NamedTuple):
    preamble: str
    declarations: str
    code: str
    readable: str
    """The syntax is taken from this text."""
    guesses: str
    """Says what was made up, and is empty if nothing was."""
    needs_headers: bool = True
    may_call_undeclared: bool = False
    """Tells whether only the compiler can say which functions are called without a declaration."""
    left_out: Collection[int] = ()
    """Code on these lines of the snippet is missing from the draft."""


class Drafts:
    """Gives one snippet's drafts in one language, from the most faithful to the least.

    Whoever tries them sets `refusal` after each, which decides the next.
    """

    def __init__(self, text: str, language: str, library: Names, has_headers: bool = False) -> None:
        self.refusal = Refusal("")
        self._given, self._has_headers = text, has_headers
        self._language, self._is_cxx = language, language == CXX
        self._is_bare = has_only_macro_blocks(Tokens(text, self._is_cxx))
        self._text = text if self._is_bare else with_explicit_int(text, self._is_cxx)
        self.left_out: set[int] = set()
        self._macros = set(_DEFINED.findall(text))
        self._library = library
        self._known = Either(library.every, self._macros)
        self._renamed: set[str] = set()
        self._more_values: list[str] = []
        self._more_types: list[str] = []
        self._more_members: list[str] = []
        self._mended = ""

    def __iter__(self) -> Iterator[Draft]:
        if self._may_lack_nothing:
            yield from self._rounds(self._plain, self._learn_clash)
        # The standard headers may be in its way.
        if self._has_headers and not (self.survey.hints or self._is_bare):
            yield Draft("", "", self._given, self._given, "", False, not self._is_cxx)
        if not is_code(self.readable, self._language):
            return
        self._start_from(self.readable)
        yield from self._in_each_style(is_brief=bool(self._macros))
        if self._macros:
            expanded = with_own_macros_expanded(self._one_arm, self._is_cxx)
            self._macros = set(_DEFINED.findall(expanded))
            self._known = Either(self._library.every, self._macros)
            self._start_from(self._tidied(expanded))
            yield from self._in_each_style(is_brief=False)

    def _start_from(self, text: str) -> None:
        self._more_values, self._more_types = [], []
        self._mended = detach(text, self._known) if self._is_cxx else text

    def _in_each_style(self, is_brief: bool) -> Iterator[Draft]:
        styles = (Style.OBJECTS, Style.NUMBERS, Style.ONLY_OBJECTS)
        for style in styles if self._is_cxx else [Style.NUMBERS]:
            yield from self._rounds(partial(self._inferred, style), self._learn)
        if self._is_cxx and not is_brief:
            self._mended = without_library(self._mended, self._vocabulary)
            yield from self._rounds(partial(self._inferred, Style.ONLY_OBJECTS), self._learn)

    def _rounds(self, draft: Callable[[], Draft], learn: Callable[[], bool]) -> Iterator[Draft]:
        for _ in range(_MOST_ROUNDS):
            yield draft()
            if not learn():
                break

    @property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._known, self._library, self._is_cxx)

    @cached_property
    def _tree(self) -> Node:
        return self._parse(self._text)

    @cached_property
    def survey(self) -> Inference:
        return self._infer(self._tree)

    @property
    def lacks_nothing(self) -> bool:
        is_lacking = self.survey.unknown_names or self._tree.has_error
        return bool(self.survey.functions) and not is_lacking

    @property
    def _may_lack_nothing(self) -> bool:
        """Tells whether to try the plain text. Where the parser may misread, only GCC can tell."""
        if self.survey.hints or self._is_bare:
            return False
        is_sure = not (self._is_cxx or "#" in self._text or self._tree.has_error)
        return self.lacks_nothing or not (is_sure or self._starts_with_unknown_type)

    @property
    def _starts_with_unknown_type(self) -> bool:
        first = self._tree.named_children[:1]
        if not first or first[0].type != "function_definition" or self._macros:
            return False
        head = text_of(first[0]).partition("{")[0]
        scopes = re.findall(r"(?<![\w:])(\w+)::", head) if re.match(r"[^/#]*$", head) else []
        if any(scope not in self._known for scope in scopes):
            return True
        return not self.survey.types.keys().isdisjoint(re.findall(r"(\w+)[\s*&]+\w", head))

    @cached_property
    def readable(self) -> str:
        return self._tidied(self._one_arm)

    @cached_property
    def _one_arm(self) -> str:
        text = without_orphan_arms(self._text)
        self.left_out |= lines_lost(self._text, text)
        return one_arm(text, self._known)

    def _tidied(self, text: str) -> str:
        kind = self._is_cxx, self._is_bare
        whole = as_function(without_strays(text, *kind), *kind)
        self.left_out |= lines_lost(text, whole)
        return tidy(whole, self._is_cxx, self._known)

    def _plain(self) -> Draft:
        self._add_common_edits(edits := Edits(self._text), self._tree, self.survey)
        # C lets a function be called undeclared, but then GCC makes the guess.
        values = self.survey.values
        called = [name for name in values if values[name].term.find().kind is Kind.FUNCTION]
        is_guess = called and not (self._is_cxx or self._tree.has_error or "#if" in self._text)
        assumed = "".join(f"extern int {self._apart(x)}();\n" for x in called if is_guess)
        guesses = lacking(called) if is_guess else ""
        is_unsure = (
            self._tree.has_error or bool(self._macros) or bool(_CONDITION.search(self._text))
        )
        draft = Draft(self._preamble(), assumed, edits.edited(), self._text, guesses)
        return draft._replace(may_call_undeclared=is_unsure and not (self._is_cxx or is_guess))

    def _inferred(self, style: Style) -> Draft:
        tree = self._parse(text := self._mended)
        found = self._infer(tree)
        for name in self._more_values:
            found.types.pop(name, None)
            found.values.setdefault(name, Unknown(decides=True))
        for name in self._more_types:
            found.values.pop(name, None)
            found.types.setdefault(name, Term())
        found.members |= dict.fromkeys(self._more_members)
        edits = Edits(text)
        for node, new in found.replacements:
            edits.change(node.start_byte, node.end_byte, new)
        for function in found.functions if self._is_cxx else ():
            _mend_function(function, edits, may_be_overloaded=len(found.functions) == 1)
        self._add_common_edits(edits, tree, found)
        shown = [
            name for name in (*found.unknown_names, *found.hints) if "featlog" not in name.lower()
        ]
        found.values = {self._apart(name): each for name, each in found.values.items()}
        found.types = {self._apart(name): each for name, each in found.types.items()}
        declarations = declare(found, style, self._is_cxx, _literals(text))
        guesses = lacking(shown) if shown else "was changed so that it compiles"
        draft = Draft(self._preamble(), declarations, edits.edited(), self.readable, guesses)
        return draft._replace(left_out=self.left_out)

    def _learn_clash(self) -> bool:
        """Renames what GCC's error says both the snippet and the headers declare, if anything."""
        named = self.refusal.quoted_words
        clashing = (named & self.survey.globals.keys() & self._library.every) - self._renamed
        self._renamed |= clashing
        return bool(clashing)

    def _learn(self) -> bool:
        """Tells whether GCC's error names something that the next draft can mend."""
        for pattern, names in (
            (_UNDECLARED, self._more_values),
            (_UNKNOWN_TYPE, self._more_types),
            (_NO_MEMBER, self._more_members),
        ):
            found = pattern.search(self.refusal.text)
            if found and (name := found[found.lastindex or 0]) not in names:
                names.append(name)
                return True
        if self._learn_clash():
            return True
        before, self._mended = self._mended, repaired(self._mended, self.refusal, self._vocabulary)
        return self._mended != before

    def _apart(self, name: str) -> str:
        return _RENAMED.format(name) if name in self._library.every else name

    def _parse(self, text: str) -> Node:
        return parse(text.encode("latin-1"), self._language)

    def _infer(self, tree: Node) -> Inference:
        library = self._library
        if doubted := [*self._more_values, *self._more_types]:
            library = library._replace(every=library.every.difference(doubted))
        with suppress(RecursionError):
            return Inference(tree, library, self._macros, self._is_cxx)
        return Inference(self._parse(""), self._library, self._macros, self._is_cxx)

    def _preamble(self) -> str:
        clashing = sorted(self._macros & self._library.every)
        using = "using namespace std;\n" if self._is_cxx else ""
        return using + "".join(f"#undef {m}\n" for m in clashing if m[0] != "_")

    def _add_common_edits(self, edits: Edits, tree: Node, found: Inference) -> None:
        """Keeps the snippet's names apart from the headers', and a lone function compiled."""
        own = (
            name
            for name, is_function in found.globals.items()
            if not (is_function and (self._is_cxx or name in found.prototypes))
        )
        taken = Either(self._library.every, self._library.tags)
        renamed = {name for name in (*own, *found.values, *found.types) if name in taken}
        renamed |= self._renamed
        for node in _mentions(tree, renamed) if renamed else ():
            new = re.sub(
                r"(?<![\w.>:])\w+",
                lambda x: _RENAMED.format(x[0]) if x[0] in renamed else x[0],
                text_of(node),
            )
            edits.change(node.start_byte, node.end_byte, new)
        for function in found.functions:
            # It saves compiling again for a function that nothing calls.
            if len(found.functions) == 1 and text_of(declared_name(function)) != "main":
                edits.change(function.start_byte, function.start_byte, _KEPT)


def _mentions(tree: Node, names: Collection[str]) -> Iterator[Node]:
    for node in descendants(tree):
        if node.type == "preproc_arg":
            yield node
        elif node.type in _NAME_KINDS and text_of(node) in names:
            before = node.prev_sibling or (node.parent and node.parent.prev_sibling)
            if not (before and before.type == "::"):
                yield node


def _mend_function(function: Node, edits: Edits, may_be_overloaded: bool) -> None:
    """Makes `main` return an int, and declares an overload for a call of a function's own name."""
    name, kind = text_of(declared_name(function)), function.child_by_field_name("type")
    if name == "main" and kind:
        edits.change(kind.start_byte, kind.end_byte, "int")
    elif (
        may_be_overloaded
        and name.isidentifier()
        and kind
        and len(re.findall(rf"\b{name}\s*\(", text_of(function))) > 1
    ):
        owner = function.parent.parent if function.parent else None
        if owner is None or HOLDER in text_of(owner)[: len(HOLDER) + 8]:
            other = f" {'static ' if owner else ''}{ANYTHING} {name}(...); "
            edits.change(function.start_byte, function.start_byte, other)


def _literals(text: str) -> set[int]:
    found = _LITERAL.findall(text)
    return {int(h, 16) if h else int(d) if d else ord(c) for h, d, c in found} | _ESCAPED_CHARACTERS


def lacking(names: Sequence[str]) -> str:
    return f"does not declare: {a_few(names)}"
