"""Frees a snippet of C++ from the class, namespaces and templates that it was cut from."""

from collections.abc import Callable, Container, Sequence
from itertools import pairwise

from ..facts.function_naming import HOLDER
from .snippet_tokens import Either, Tokens

Step = Callable[[Tokens, Container[str]], None]

_DECLARING = ("class", "struct", "namespace", "enum", "union")
_OWN_CLASS = "featlog_class"
_CASTS = ("static_cast", "dynamic_cast", "const_cast", "reinterpret_cast")
_DROPPED = ("override", "final", "friend", "constexpr", "consteval", "typename")
_OF_METHODS = ("const", "override", "final", ":")


def detach(text: str, known: Container[str]) -> str:
    own = Tokens(text, is_cxx=True)
    if len(list(own.bodies())) == 1 and not any(own[k].text in _DECLARING for k in _outer(own)):
        _drop_template_heads(own)
    steps = (_drop_template_arguments, _simplify, _hold_methods, _flatten_names, _mark_objects)
    return _after(steps, own.edited(), known)


def without_template_heads(text: str, known: Container[str]) -> str:
    """Makes unknown names of a template's parameters, since a template alone has no code."""
    tokens = Tokens(text, is_cxx=True)
    _drop_template_heads(tokens)
    return free_names(tokens.edited(), known)


def free_names(text: str, known: Container[str]) -> str:
    """Makes a plain name of each unknown name, whatever its scopes and arguments."""
    return _after((_drop_template_arguments, _flatten_names, _mark_objects), text, known)


def _after(steps: Sequence[Step], text: str, known: Container[str]) -> str:
    own = Tokens(text, is_cxx=True)
    defined = {
        own[k + 1].text
        for k, token in enumerate(own.all)
        if token.text in _DECLARING and own[k + 2].text in ("{", ":", "final", "=")
    }
    for step in steps:
        step(own, Either(known, defined, ["featlog"]))
        own = Tokens(own.edited(), is_cxx=True)
    return own.text


def _outer(tokens: Tokens) -> list[int]:
    return [k for k in tokens.level(0, len(tokens)) if tokens[k + 2].text in ("{", ":")]


def _drop_template_heads(tokens: Tokens) -> None:
    heads = {
        k: tokens.template_end(k + 1) for k, x in enumerate(tokens.all) if x.text == "template"
    }
    for k, end in heads.items():
        if end:
            tokens.replace(k, _constraint_end(tokens, end))
    if heads:
        drop_packs(tokens)


def drop_packs(tokens: Tokens) -> None:
    for k, token in enumerate(tokens.all):
        before, after = tokens[k - 1].text, tokens[k + 1].text
        if token.text != "...":
            continue
        if before == "sizeof":
            tokens.replace(k, k)
        elif before == "(" and after != ")":  # A fold is left with its one operand.
            tokens.replace(k, k + 1)
        elif before == ",":
            if tokens.is_in_body(k):
                tokens.replace(k - 1, k)
        elif before != "(":
            is_operator = tokens[k - 1].kind == "punctuation" and before not in (")", "]", ">")
            tokens.replace(k - (is_operator and tokens.is_in_body(k)), k)


def _constraint_end(tokens: Tokens, end: int) -> int:
    """Gives the last token of a template's head, with any `requires` clause after it."""
    while tokens[end + 1].text in ("requires", "&&", "||"):
        end += 2
        while tokens[end + 1].text == "::":
            end += 2
        end = tokens.partners.get(end) or tokens.template_end(end + 1) or end
    return end


def _own_templates(tokens: Tokens) -> set[str]:
    """Gives the names that the snippet declares as templates."""
    names = set()
    for k, token in enumerate(tokens.all):
        if token.text == "template" and (end := tokens.template_end(k + 1)):
            stops = ("(", "{", ":", ";", "=")
            stop = next((n for n in range(end, len(tokens)) if tokens[n].text in stops), end)
            names.add(tokens[stop - 1].text)
    return names


def _root(tokens: Tokens, k: int) -> int:
    while tokens[k - 1].text == "::" and tokens[k - 2].kind == "name":
        k -= 2
    return k


def _drop_template_arguments(tokens: Tokens, known: Container[str]) -> None:
    templates = _own_templates(tokens)
    classes = {tokens[k + 1].text for k, token in enumerate(tokens.all) if token.text in _DECLARING}
    for k, token in enumerate(tokens.all):
        end = tokens.template_end(k + 1) if token.is_word else None
        if token.text in _CASTS and end:
            tokens.replace(k, k + 1, "((")
            tokens.replace(end, end, ")")
            tokens.append(tokens.partners.get(end + 1, end), ")")
        elif token.kind == "name" and end and token.text not in templates:
            is_member = tokens[k - 1].text in (".", "->")
            is_operand = tokens[end + 1].kind == "number"
            root = tokens[_root(tokens, k)].text
            if not is_operand and (is_member or root not in known or root in classes):
                tokens.replace(k + 1, end)
        elif token.text == "template" and tokens[k - 1].text in (".", "->", "::"):
            tokens.replace(k, k)


def _simplify(tokens: Tokens, known: Container[str]) -> None:
    """Takes out what only a class's real declaration could satisfy."""
    for k, token in enumerate(tokens.all):
        if not tokens.is_in_body(k):
            continue
        if token.text == "constexpr":
            is_spare = "if" in tokens.words(k - 1, k) or "const" in tokens.words(k - 1, k + 1)
            tokens.replace(k, k, " " if is_spare else "const")
        elif token.text in ("override", "final") and tokens[k + 1].text in ("{", ";"):
            tokens.replace(k, k)
        elif token.text in (".", "->") and tokens[k + 1].text == "*":
            tokens.replace(k, k + 1, ", ")
        elif token.text == "~" and tokens[k - 1].text in (".", "->", "::"):
            tokens.replace(k, k, "destroy_")
        elif token.text == "operator" and _is_called(tokens, k):
            opener = next((n for n in range(k + 2, len(tokens)) if tokens[n].text == "("), k + 1)
            tokens.replace(k, opener - 1, "operator_")


def _is_called(tokens: Tokens, operator: int) -> bool:
    """Tells whether `operator` is in a call, since a local class may also define one."""
    before = tokens[operator - 1]
    return before.text == "return" or not (before.is_word or before.text in ("&", "*", ">"))


def _mark_objects(tokens: Tokens, known: Container[str]) -> None:
    """Brackets an argument, so that `Lock held(mutex());` no longer reads as a prototype."""
    for k, token in enumerate(tokens.all):
        before, closer = tokens[k - 1], tokens.call_end(k)
        is_typed = before.kind == "name" or before.text in (">", "const")
        if token.kind == "name" and closer and is_typed and tokens.is_in_body(k):
            first, last = next(tokens.items(k + 1), (k, k))
            after = tokens[first + 1].text
            is_value = tokens[first].kind == "name" and after in ("(", "[", ")", ",")
            if first > k and is_value and tokens[closer + 1].text in (";", ","):
                tokens.insert(first, "(")
                tokens.append(last, ")")


def _hold_methods(tokens: Tokens, known: Container[str]) -> None:
    for number, (start, body) in enumerate(tokens.bodies()):
        head = list(tokens.level(start, body))
        words = [tokens[k].text for k in head]
        if body not in tokens.partners or "(" not in words:
            continue
        opener = head[words.index("(")]
        name = head[words.index("operator")] if "operator" in words else opener - 1
        first = name - (tokens[name - 1].text == "~")
        root = _root(tokens, first)
        if root < first and tokens[root].text in known and tokens[first - 2].text in known:
            continue
        close, after = tokens.function_end(body), words[words.index("(") :]
        is_typed = any(
            tokens[k].is_word and tokens[k].text not in ("explicit", "inline", "virtual", *_DROPPED)
            for k in range(start, root)
        )
        if root < first and tokens[first - 2].text == tokens[name].text:
            is_typed = False  # Any name before a constructor is a macro.
            for k in (k for k in range(start, root) if tokens[k].kind == "name"):
                tokens.replace(k, tokens.call_end(k) or k)
        is_special = not is_typed and "operator" not in words and tokens[name].text != "main"
        is_method = (
            root < first or is_special or "virtual" in words or "this" in tokens.words(body, close)
        )
        is_method |= not set(after).isdisjoint(_OF_METHODS) or (
            "operator" in words and len([*tokens.items(opener)]) < 2
        )
        for k in head:
            if tokens[k].text in _DROPPED:
                tokens.replace(k, k)
        if not is_method:
            continue
        holder = f"{HOLDER}{number}"
        base = tokens[name].text if is_special else _OWN_CLASS
        if root < first:
            base = tokens[first - 2].text
        tokens.insert(start, f"struct {holder} : {base} {{ ")
        tokens.append(close, " };")
        if root < first:
            tokens.replace(root, first - 1)
        if is_special:
            tokens.replace(name, name, holder)
        elif tokens[name].text == "operator" and not is_typed and tokens[name + 1].is_word:
            tokens.replace(name, name)  # A conversion becomes a method with its type.
            tokens.insert(opener, " operator_")
        if ":" in after:
            _assign_members(tokens, head[words.index(":", words.index("("))], body)


def _assign_members(tokens: Tokens, colon: int, body: int) -> None:
    """Makes a constructor's initialisers its first statements."""
    tokens.replace(colon, colon, "{")
    tokens.replace(body, body, ";")
    start = colon + 1
    types = {x.text for x, after in pairwise(tokens.all) if after.is_word or after.text in "*&"}
    for k in tokens.level(start, body):
        if tokens[k].text == ",":
            tokens.replace(k, k, ";")
            start = k + 1
        elif tokens[k].text in ("(", "{") and k in tokens.partners:
            is_member = k == start + 1 and len([*tokens.items(k)]) == 1
            is_member &= tokens[start].text not in types
            tokens.insert(start, "this->" if is_member else "initialise_")
            tokens.replace(k, k, " = (" if is_member else "(")
            tokens.replace(tokens.partners[k], tokens.partners[k], ")")


def _flatten_names(tokens: Tokens, known: Container[str]) -> None:
    """Makes one unknown name of `Outer::inner`, unless `Outer` is known."""
    for k, token in enumerate(tokens.all):
        is_root = token.kind == "name" and _root(tokens, k) == k and token.text not in known
        last = k
        while is_root and tokens[last + 1].text == "::" and tokens[last + 2].kind == "name":
            last += 2
        is_global = is_root and tokens[k - 1].text == "::" and tokens[k - 2].text != ">"
        if is_root and tokens[k - 2].text == "using" and tokens[k - 1].text == "namespace":
            tokens.replace(k - 2, last)
        elif is_root and tokens[k - 1].text == "using" and tokens[last + 1].text == ";":
            tokens.replace(k - 1, last)
        elif last > k or is_global:
            tokens.replace(k - is_global, last, " " + "__".join(tokens.words(k, last)[::2]))
        elif token.text == "typename" and tokens[k - 1].text not in ("<", ","):
            is_kept = tokens[k + 1].text in known
            tokens.replace(k, k, "typename" if is_kept else " ")
