"""Judges an unknown macro by its name, and expands the few whose meaning is widely known."""

import re
from collections.abc import Container

from .snippet_tokens import Tokens

_DECORATION = re.compile(
    r"api|export|extern|inline|call|unused|attr|static|private|public|const|cold|hot|local|global"
    r"|restrict|noreturn|pure|decl|deprecated|visib|^far$|^near$|^in$|^out$|override|except",
    re.IGNORECASE,
)
_EMPTY = re.compile(r"emit|Q_EMIT|(?:\w+_)?(?:UN)?LIKELY(?:_\w+)?")
_EACH = re.compile(r"(?:\w+_)?(?:foreach|FOREACH)")
_QUOTING = ("SIGNAL", "SLOT")


def likeness_to_macro(name: str) -> int:
    looks = 3 * name.startswith("__") + 2 * name.isupper() + 2 * bool(_DECORATION.search(name))
    return looks - 5 * name.endswith("_t")


def expand_known_words(tokens: Tokens, known: Container[str]) -> None:
    """Expands Qt's and Boost's words, a lone hint, and a macro that is a whole condition."""
    for k, token in enumerate(tokens.all):
        if token.kind != "name" or tokens[k - 1].text in (".", "->", "::"):
            continue
        closer, after = tokens.call_end(k), tokens[k + 1]
        if token.text in known:
            continue
        if tokens[k - 1].text in ("if", "while", "switch") and after.text != "constexpr":
            tokens.insert(k, "(")
            tokens.append(closer or k, ")")
        elif _EMPTY.fullmatch(token.text) and (after.is_word or after.text == "{"):
            if tokens[k + 2].text not in (";", "=", ",", ")"):
                tokens.replace(k, k)
        elif not tokens.is_cxx:
            continue
        elif token.text in ("forever", "Q_FOREVER") and (after.is_word or after.text == "{"):
            tokens.replace(k, k, "for (;;)")
        elif token.text in _QUOTING and closer and tokens[k + 3].text == "(":
            tokens.replace(k, closer, '""')
        elif _EACH.fullmatch(token.text) and closer:
            items = list(tokens.items(k + 1))
            if len(items) == 2 and items[0][1] > items[0][0] and tokens[closer + 1].text != ";":
                tokens.replace(k, k, "for")
                tokens.replace(items[0][1] + 1, items[0][1] + 1, " :")


def name_macro_types(tokens: Tokens, known: Container[str]) -> None:
    """Makes a plain name of a macro that stands for a type, as in `STACK_OF(X509) *all`."""
    for k, token in enumerate(tokens.all):
        closer = tokens.call_end(k) if token.kind == "name" and token.text.isupper() else None
        if not closer or token.text in known:
            continue
        name = closer + 1
        while tokens[name].text in ("*", "const"):
            name += 1
        openers = (";", "{", "}") if tokens.is_in_body(k) else ("(", ",")
        is_declared = tokens[name].kind == "name" and tokens[name + 1].text in ("=", ";", ",", ")")
        is_pointer = tokens[closer + 1].text == "*"
        is_cast = is_pointer and tokens[name].text == ")"
        is_typed = is_pointer or tokens[name + 1].text != "="
        starts = tokens[k - 1].text in (*openers, "const", "static")
        if is_cast or (starts and is_declared and is_typed and tokens[name].line == token.line):
            words = (x.text for x in tokens.all[k:closer] if x.is_word)
            tokens.replace(k, closer, "_".join(words))
