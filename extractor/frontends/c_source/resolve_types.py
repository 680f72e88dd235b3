"""Works out the types that declarators and specifiers spell."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from pycparser import c_ast

from .c_lexer import GNU_ATTRIBUTE, tokenize
from .c_scopes import Meanings, Scopes, Symbol
from .ctype import UNKNOWN, CType, Record, array_of
from .gnu_parser import GnuParser
from .struct_layout import Field, field_alignment, lay_out
from .target_types import Target

_QUALIFIERS = {
    spelling: name
    for name in ("const", "volatile", "restrict")
    for spelling in (name, f"__{name}", f"__{name}__")
} | {"_Atomic": "_Atomic"}
_LAYOUT_ATTRIBUTE = re.compile(
    r"[(,:[] *(?:__)?(aligned|packed|mode|vector_size)(?:__)?(?=[(),\]])"
)
_DECLARATORS = (c_ast.TypeDecl, c_ast.PtrDecl, c_ast.ArrayDecl, c_ast.FuncDecl)


class TypeResolver(ABC):
    def __init__(self, target: Target, parser: GnuParser) -> None:
        self.target = target
        self.scopes = Scopes()
        self.meanings = Meanings()
        self.packing: int | None = None
        self._parser = parser
        self._specified: dict[c_ast.Node, CType] = {}

    @abstractmethod
    def expression(self, node: Any) -> CType:
        """Resolves an expression, and gives its type."""

    def integer_value(self, node: Any) -> int | None:
        self.expression(node)
        value = self.meanings.values.get(node)
        return value if isinstance(value, int) else None

    def declared_type(self, declaration: Any) -> CType:
        attributes = dict(_layout_attributes(attribute_texts(declaration)))
        of = self._type(declaration.type, attributes)
        if "aligned" in attributes and not isinstance(declaration, c_ast.Decl):
            alignment = self._requested_alignment(declaration)
            return replace(of, own_alignment=alignment) if alignment else UNKNOWN
        return of

    def parameter_type(self, parameter: Any) -> CType:
        of = self.declared_type(parameter)
        return self.target.decayed(of) if of.kind in ("array", "function") else of

    def _type(self, node: Any, attributes: dict[str, str]) -> CType:
        match node:
            case c_ast.TypeDecl():
                of = self._specifier(node.type)
                if "mode" in attributes:
                    of = self.target.with_mode(of, attributes["mode"].strip(" _"))
                if "vector_size" in attributes:
                    of = self.target.vector_of(of, self._argument(attributes["vector_size"]))
                return _qualified(of, node.quals)
            case c_ast.PtrDecl():
                pointer = self.target.pointer_to(self._type(node.type, attributes))
                return _qualified(pointer, node.quals)
            case c_ast.ArrayDecl():
                length = None if node.dim is None else self.integer_value(node.dim)
                return array_of(self._type(node.type, attributes), length)
            case c_ast.FuncDecl():
                return self._function(node, self._type(node.type, attributes))
        return self._specifier(node)

    def _function(self, node: c_ast.FuncDecl, result: CType) -> CType:
        declared = node.args.params if node.args else []
        if not declared or isinstance(declared[0], c_ast.ID):
            return CType("function", element=result.unqualified())
        self.scopes.push()
        types = []
        for parameter in declared:
            if not isinstance(parameter, c_ast.EllipsisParam):
                types.append(self.parameter_type(parameter))
                self.scopes.current[parameter.name] = Symbol(parameter.name, "variable", types[-1])
        self.scopes.pop()
        return CType(
            "function",
            element=result.unqualified(),
            parameters=tuple(of for of in types if of.kind != "void"),
            variadic=isinstance(declared[-1], c_ast.EllipsisParam),
        )

    def _specifier(self, node: Any) -> CType:
        if isinstance(node, c_ast.IdentifierType):
            symbol = self.scopes.find(node.names[0])
            return symbol.type if symbol else self.target.named(node.names)
        # The declarators of one declaration share the node, and must share the type.
        if node not in self._specified:
            self._specified[node] = self._compound_specifier(node)
        return self._specified[node]

    def _compound_specifier(self, node: Any) -> CType:
        match node:
            case c_ast.Struct() | c_ast.Union():
                return self._aggregate(node)
            case c_ast.Enum():
                return self._enum(node)
            case c_ast.TypeOf():
                of = self.expression(node.expr)
                return of.unqualified() if "unqual" in node.op else of
            case c_ast.AttributedType():
                return self._specifier(node.type)
            case c_ast.Typename():
                return self.declared_type(node)
            case c_ast.BitIntType() if bits := self.integer_value(node.width):
                return self.target.bit_precise(bits, node.signedness == "unsigned")
        return UNKNOWN

    def _tag(self, kind: str, name: str | None, defines: bool) -> Symbol:
        key = f"{kind} {name}"
        symbol = self.scopes.current.get(key) if defines else self.scopes.find(key)
        if symbol is None or name is None:
            symbol = Symbol(key, "typedef", CType(kind, name or "", record=Record()))
            self.scopes.current[key] = symbol
        return symbol

    def _aggregate(self, node: Any) -> CType:
        is_union = isinstance(node, c_ast.Union)
        of = self._tag("union" if is_union else "struct", node.name, node.decls is not None).type
        if node.decls is not None and of.record is not None:
            attributes = list(_layout_attributes(found.text for found in node.attributes))
            packed = "packed" in dict(attributes)
            members = [member for member in node.decls if isinstance(member, c_ast.Decl)]
            fields = [field for member in members if (field := self._field(member, packed))]
            alignment = _strictest(self._alignments(attributes))
            lay_out(of.record, fields, is_union, alignment, self.packing, self.target)
        return of

    def _field(self, member: c_ast.Decl, packed: bool) -> Field | None:
        of = self.declared_type(member)
        if not member.name and member.bitsize is None and of.kind not in ("struct", "union"):
            return None
        if isinstance(member.type, c_ast.ArrayDecl) and member.type.dim is None:
            of = replace(of, length=0)
        bits = None if member.bitsize is None else self.integer_value(member.bitsize)
        if member.bitsize is not None and bits is None:
            of = UNKNOWN
        packed |= "packed" in dict(_layout_attributes(attribute_texts(member)))
        return Field(member.name or "", of, bits, packed, self._requested_alignment(member))

    def _requested_alignment(self, declaration: Any) -> int | None:
        asked = self._alignments(_layout_attributes(attribute_texts(declaration)))
        for specifier in getattr(declaration, "align", None) or ():
            if isinstance(specifier.alignment, c_ast.Typename):
                asked.append(field_alignment(self.declared_type(specifier.alignment), self.target))
            else:
                asked.append(self.integer_value(specifier.alignment))
        return _strictest(asked)

    def _alignments(self, attributes: Iterable[tuple[str, str]]) -> list[int | None]:
        return [
            self._argument(text) if text else self.target.largest_alignment
            for name, text in attributes
            if name == "aligned"
        ]

    def _argument(self, text: str) -> int | None:
        if text.strip().isdigit() and not text.strip().startswith("0"):
            return int(text)
        tokens = tokenize(text, "", 0, self.target.dialect)
        return self.integer_value(self._parser.parse_expression(tokens))

    def _enum(self, node: c_ast.Enum) -> CType:
        target, fixed = self.target, node.underlying_type
        tag = self._tag("enum", node.name, node.values is not None or fixed is not None)
        underlying = self.declared_type(fixed) if fixed else None
        symbols: list[Symbol] = []
        value: int | None = -1
        for member in node.values.enumerators if node.values else ():
            following = None if value is None else value + 1
            value = following if member.value is None else self.integer_value(member.value)
            fits = value is None or target.int.wrap(value) == value
            of = underlying or (target.int if fits else target.integer("long long", False))
            symbols.append(Symbol(member.name, "enumerator", of, member.coord, "", value, True))
            self.scopes.current[member.name] = symbols[-1]
        if symbols or underlying:
            packed = "packed" in dict(_layout_attributes(found.text for found in node.attributes))
            underlying = underlying or self._enum_integer(symbols, packed or target.short_enums)
            for symbol in symbols:
                symbol.type = symbol.type if symbol.type is target.int else underlying
            # In place, for the typedefs that named the tag before it was complete.
            of = tag.type
            of.own_size, of.own_alignment = underlying.size, underlying.alignment
            of.precision, of.unsigned = underlying.precision, underlying.unsigned
            of.element = underlying
        return tag.type

    def _enum_integer(self, enumerators: list[Symbol], is_short: bool) -> CType:
        values = [int(symbol.value) for symbol in enumerators if symbol.value is not None]
        unsigned = all(value >= 0 for value in values)
        ranks = ("char", "short", "int", "long", "long long")[0 if is_short else 2 :]
        choices = [self.target.integer(rank, unsigned) for rank in ranks]
        return next((of for of in choices if all(of.wrap(v) == v for v in values)), choices[-1])


def _qualified(of: CType, words: list[str] | None) -> CType:
    if not words:
        return of
    of = of.qualified(frozenset(_QUALIFIERS[word] for word in words if word in _QUALIFIERS))
    if "_Atomic" in words and of.size in (2, 4, 8, 16):
        return replace(of, own_alignment=of.size)
    return of


def _strictest(alignments: list[int | None]) -> int | None:
    return None if None in alignments else max((found or 1 for found in alignments), default=1)


def attribute_texts(declaration: Any) -> list[str]:
    texts = [found.text for found in declaration.attributes]
    node = declaration.type
    while isinstance(node, _DECLARATORS):
        if node.attributes:
            texts += [found.text for found in node.attributes]
        if isinstance(node, c_ast.TypeDecl | c_ast.PtrDecl) and node.quals:
            texts += [word for word in node.quals if word.startswith(GNU_ATTRIBUTE)]
        node = node.type
    if isinstance(node, c_ast.AttributedType):
        texts += [found.text for found in node.attributes]
    return texts


def _layout_attributes(texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Gives the attributes that change a type, each with the text of its argument."""
    for text in texts:
        for found in _LAYOUT_ATTRIBUTE.finditer(text):
            end, depth = found.end(), 0
            while depth or (end == found.end() and text[end] == "("):
                depth += (text[end] == "(") - (text[end] == ")")
                end += 1
            yield found[1], text[found.end() + 1 : end - 1]
