"""Frees a snippet of C++ from the class, namespaces and templates that it was cut from."""

from collections.abc import Container

from .tokens import Either, Tokens

HOLDER = "featlog_holder"
"""The class that a lone method is put in. Its base stands for the method's own."""

_OWN_CLASS = "featlog_class"
_CASTS = ("static_cast", "dynamic_cast", "const_cast", "reinterpret_cast")
_DROPPED = ("override", "final", "friend", "constexpr", "consteval", "typename")
_OF_METHODS = ("const", "override", "final", ":")


def detach(text: str, known: Container[str]) -> str:
    own = Tokens(text, is_cxx=True)
    declaring = ("class", "struct", "namespace", "enum", "union")
    defined = {
        own[k + 1].text
        for k, token in enumerate(own.all)
        if token.text in declaring and own[k + 2].text in ("{", ":", "final", "=")
    }
    if len(list(own.bodies())) == 1 and not any(own[k].text in declaring for k in _outer(own)):
        _drop_template_heads(own)
    steps = (_drop_template_arguments, _hold_methods, _flatten_names)
    for step in steps:
        own = Tokens(own.edited(), is_cxx=True)
        step(own, Either(known, defined))
    return own.edited()


def _outer(tokens: Tokens) -> list[int]:
    """The tokens that begin a definition of a class or a namespace."""
    return [k for k in tokens.level(0, len(tokens)) if tokens[k + 2].text in ("{", ":")]


def _drop_template_heads(tokens: Tokens) -> None:
    """A template that nothing instantiates has no code, so its parameters become unknown names."""
    for k in tokens.level(0, len(tokens)):
        if tokens[k].text == "template" and (end := tokens.template_end(k + 1)):
            tokens.replace(k, end)


def _root(tokens: Tokens, k: int) -> int:
    while tokens[k - 1].text == "::" and tokens[k - 2].kind == "name":
        k -= 2
    return k


def _drop_template_arguments(tokens: Tokens, known: Container[str]) -> None:
    has_templates = any(token.text == "template" for token in tokens.all)
    for k, token in enumerate(tokens.all):
        end = tokens.template_end(k + 1) if token.is_word else None
        if token.text in _CASTS and end:
            tokens.replace(k, k + 1, "((")
            tokens.replace(end, end, ")")
            tokens.append(tokens.partners.get(end + 1, end), ")")
        elif token.kind == "name" and end and not has_templates:
            is_member = tokens[k - 1].text in (".", "->")
            is_operand = tokens[end + 1].kind == "number"
            if not is_operand and (is_member or tokens[_root(tokens, k)].text not in known):
                tokens.replace(k + 1, end)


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
        close, after = tokens.partners[body], words[words.index("(") :]
        is_typed = any(
            tokens[k].is_word and tokens[k].text not in ("explicit", "inline", "virtual", *_DROPPED)
            for k in range(start, root)
        )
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
        base = (
            tokens[first - 2].text
            if root < first
            else tokens[name].text
            if is_special
            else _OWN_CLASS
        )
        tokens.insert(start, f"struct {holder} : {base} {{ ")
        tokens.append(close, " };")
        if root < first:
            tokens.replace(root, first - 1)
        if is_special:
            tokens.replace(name, name, holder)
        if ":" in after:
            _assign_members(tokens, head[words.index(":", words.index("("))], body)


def _assign_members(tokens: Tokens, colon: int, body: int) -> None:
    """A constructor's initialisers become its first statements."""
    tokens.replace(colon, colon, "{")
    tokens.replace(body, body, ";")
    start = colon + 1
    for k in tokens.level(start, body):
        if tokens[k].text == ",":
            tokens.replace(k, k, ";")
            start = k + 1
        elif tokens[k].text in ("(", "{") and k in tokens.partners:
            is_member = k == start + 1 and len([*tokens.items(k)]) == 1
            tokens.insert(start, "this->" * is_member or "initialise_")
            tokens.replace(k, k, " = (" if is_member else "(")
            tokens.replace(tokens.partners[k], tokens.partners[k], ")")


def _flatten_names(tokens: Tokens, known: Container[str]) -> None:
    """`Outer::inner` becomes one unknown name, unless `Outer` is known."""
    for k, token in enumerate(tokens.all):
        is_root = token.kind == "name" and _root(tokens, k) == k and token.text not in known
        last = k
        while is_root and tokens[last + 1].text == "::" and tokens[last + 2].kind == "name":
            last += 2
        is_global = is_root and tokens[k - 1].text == "::" and tokens[k - 2].text != ">"
        if is_root and tokens[k - 2].text == "using" and tokens[k - 1].text == "namespace":
            tokens.replace(k - 2, last)
        elif last > k and tokens[k - 1].text == "using":
            tokens.replace(k - 1, last)
        elif last > k or is_global:
            tokens.replace(k - is_global, last, " " + "__".join(tokens.words(k, last)[::2]))
        elif token.text == "typename" and tokens[k - 1].text not in ("<", ","):
            is_kept = tokens[k + 1].text in known
            tokens.replace(k, k, "typename" if is_kept else " ")
