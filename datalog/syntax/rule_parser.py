"""Parses rule files, by recursive descent.

A parser generator would take longer to load its tables than a small file takes to extract.
"""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar, TypeVar

from ..rule_errors import Location, Source
from . import tree
from .formulas import Formulas, number, unquote
from .rule_lexer import Token, heads_of, tokenize, tokenize_lazily
from .token_cursor import END

_Item = TypeVar("_Item")
_Items = Iterator[tree.Item]


def parse_program(source: Source, *, lazily: bool = False) -> tuple[tree.Item, ...]:
    parser = Parser(source, tokenize_lazily(source) if lazily else tokenize(source))
    try:
        return parser.items(END)
    except RecursionError:
        raise parser.next.at.error("this rule is nested too deeply") from None


def parse_rule(unparsed: tree.UnparsedRule) -> tree.Rule:
    source = unparsed.at.source
    return Parser(source, tokenize(source, unparsed.at.offset, unparsed.end)).rule()


def parse_body(source: Source) -> tree.Formula:
    parser = Formulas(source, tokenize(source))
    body = parser.body()
    if parser.next.type != END:
        raise parser.error()
    return body


class Parser(Formulas):
    item_start = 0, 0
    """Holds where the item that is being parsed starts, with its annotations and without."""

    def items(self, end: str) -> tuple[tree.Item, ...]:
        """Parses items up to a token of the type `end`, which is not taken."""
        items: list[tree.Item] = []
        while self.next.type != end:
            self.item_start = self.next.offset, self.next.offset
            annotations = self._annotations()
            self.item_start = self.item_start[0], self.next.offset
            if self.next.type == "NAME":
                items.append(self.rule())
            elif self.next.type in ("DECL", "TYPE"):
                declare = self._relations if self.next.type == "DECL" else self._type
                items += declare(self.advance(), annotations)
            elif self.next.type in self._OTHERS:
                items += self._OTHERS[self.next.type](self, self.advance())
            else:
                raise self.error("NAME", end)
        return tuple(items)

    def _annotations(self) -> tree.Annotations:
        found: dict[str, dict[str, object]] = {}
        places: list[Location] = []
        while start := self.take("ANNOTATE"):
            name = self.expect("NAME").value
            if self.take("_LPAR"):
                options = self._options()
            else:
                options = {"value": self._value()} if self.take("EQUALS") else {}
            self.expect("_RBRACKET")
            if name in found:
                raise start.at.error(f"the annotation `{name}` is given twice")
            found[name] = options
            places.append(start.at)
        if found and self.next.type not in ("DECL", "TYPE"):
            raise places[0].error(
                f"the annotation `{next(iter(found))}` is not on a declaration",
                "put it just before a `.decl` or a `.type`",
            )
        return found

    def _listed(self, closing: str, item: Callable[[], _Item]) -> Iterator[_Item]:
        while not self.take(closing):
            yield item()
            if self.expect("_COMMA", closing).type == closing:
                return

    def _options(self) -> dict[str, object]:
        options: dict[str, object] = {}
        for key, value in self._listed(
            "_RPAR", lambda: (self.expect("NAME"), self._value() if self.take("EQUALS") else True)
        ):
            if key.value in options:
                raise key.at.error(f"`{key.value}` is given twice")
            options[key.value] = value
        return options

    def _value(self) -> object:
        token = self.expect("NAME", "STRING", "TRUTH", "MINUS", "NUMBER", "_LBRACKET")
        if token.type == "_LBRACKET":
            return list(self._listed("_RBRACKET", self._value))
        if token.type == "MINUS":
            size: Any = number(self.expect("NUMBER")).value
            return -size
        if token.type == "NUMBER":
            return number(token).value
        return unquote(token) if token.type == "STRING" else token.value

    def _attribute(self) -> tree.Attribute:
        name, _ = self.name(), self.expect("_COLON")
        return tree.Attribute(name, self.name())

    def _relations(self, keyword: Token, annotations: tree.Annotations) -> _Items:
        names, _ = self.several(self.name), self.expect("_LPAR")
        attributes = self.until("_RPAR", self._attribute)
        words = set()
        while qualifier := self.take("QUALIFIER"):
            words.add(qualifier.value)
        choices = self.several(self._choice) if self.take("CHOICE") else ()
        for name in names:
            yield tree.RelationDeclaration(
                name, attributes, frozenset(words), keyword.doc, annotations, choices
            )
        for kind in sorted(words & {"input", "output", "printsize"}):
            yield from (tree.Directive(kind, name, {}) for name in names)

    def _choice(self) -> tuple[tree.Name, ...]:
        if not self.take("_LPAR"):
            return (self.name(),)
        names, _ = self.several(self.name), self.expect("_RPAR")
        return names

    def _type(self, keyword: Token, annotations: tree.Annotations) -> _Items:
        declared = tree.TypeDeclaration(self.name(), (), False, keyword.doc, annotations)
        operator = self.take("SUBTYPE", "EQUALS")
        if operator is None:
            if self.next.type not in (*self._OTHERS, "DECL", "TYPE", "NAME", "_RBRACE", END):
                raise self.error()
            yield declared._replace(members=(tree.Name("symbol", keyword.at),), is_subtype=True)
        elif operator.type == "SUBTYPE":
            yield declared._replace(members=(self.name(),), is_subtype=True)
        elif opening := self.take("_LBRACKET"):
            fields = self.until("_RBRACKET", self._attribute)
            yield declared._replace(branches=(tree.Branch(tree.Name("", opening.at), fields),))
        elif self.ahead(1).type == "_LBRACE":
            yield declared._replace(branches=self.several(self._branch, "_PIPE"))
        else:
            yield declared._replace(members=self.several(self.name, "_PIPE"))

    def _branch(self) -> tree.Branch:
        name, _ = self.name(), self.expect("_LBRACE")
        return tree.Branch(name, self.until("_RBRACE", self._attribute))

    def _old_type(self, keyword: Token) -> _Items:
        base = tree.Name(keyword.value[1:].removesuffix("_type"), keyword.at)
        yield tree.TypeDeclaration(self.name(), (base,), True, keyword.doc, {})

    def _functor(self, _: Token) -> _Items:
        def parameter() -> tree.Name:
            return self._attribute().type if self.ahead(1).type == "_COLON" else self.name()

        name, _ = self.name(), self.expect("_LPAR")
        parameters, _ = self.until("_RPAR", parameter), self.expect("_COLON")
        yield tree.FunctorDeclaration(name, parameters, self.name())
        self.take("STATEFUL")

    def _pragma(self, _: Token) -> _Items:
        name = self.expect("STRING")
        self.take("STRING")
        yield tree.Pragma(tree.Name(unquote(name), name.at))

    def _directives(self, keyword: Token) -> _Items:
        names = self.several(self.name)
        given = self._options() if self.take("_LPAR") else {}
        options = {key: str(value) for key, value in given.items()}
        yield from (tree.Directive(keyword.value[1:], name, options) for name in names)

    def _include(self, _: Token) -> _Items:
        path = self.expect("STRING")
        yield tree.Include(unquote(path), path.at)

    def _once(self, keyword: Token) -> _Items:
        yield tree.Once(keyword.at)

    def _component(self, _: Token) -> _Items:
        head = self._use()
        bases = self.several(self._use) if self.take("_COLON") else ()
        self.expect("_LBRACE")
        yield tree.Component(head.name, head.arguments, bases, self.items("_RBRACE"))
        self.advance()

    def _use(self) -> tree.ComponentUse:
        name = self.name()
        if not self.take("LESS"):
            return tree.ComponentUse(name, ())
        arguments, _ = self.several(self.name), self.expect("GREATER")
        return tree.ComponentUse(name, arguments)

    def _instantiation(self, _: Token) -> _Items:
        name, _ = self.name(), self.expect("EQUALS")
        yield tree.Instantiation(name, self._use())

    def _override(self, _: Token) -> _Items:
        yield tree.Override(self.name())

    def _unparsed(self, token: Token) -> _Items:
        for head in heads_of(token):
            yield tree.UnparsedRule(head, token.at, token.offset + len(token.value))

    def rule(self) -> tree.Rule:
        heads = self.several(self.atom)
        if len(heads) == 1 and (dot := self.take("DOT")):
            return tree.Rule(heads, tree.And(()), heads[0].at, dot.offset + 1)
        is_subsumptive = len(heads) == 1 and self.next.value == "<=" and self.advance()
        better = self.atom() if is_subsumptive else None
        self.expect("_IF")
        body, dot = self.body(), self.expect("DOT")
        if self.take("_PLAN"):  # A join order cannot change a result; the engines choose their own.
            self.several(self._join_order)
        return tree.Rule(heads, body, heads[0].at, dot.offset + 1, better)

    def _join_order(self) -> None:
        for kind in ("NUMBER", "_COLON", "_LPAR"):
            self.expect(kind)
        self.until("_RPAR", lambda: self.expect("NUMBER"))

    _OTHERS: ClassVar[dict[str, Callable[["Parser", Token], _Items]]] = {
        "DIRECTIVE": _directives,
        "_INCLUDE": _include,
        "_PRAGMA": _pragma,
        "USER_FUNCTOR": _functor,
        "OLD_TYPE": _old_type,
        "ONCE": _once,
        "_COMP": _component,
        "_INIT": _instantiation,
        "_OVERRIDE": _override,
        "WHOLE_RULE": _unparsed,
    }
