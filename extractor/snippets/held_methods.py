"""Gives a snippet's lone method the name and the class that it was written with."""

import re

from ..facts.function_naming import HOLDER, NameParts

_HEAD = re.compile(r"(?<!\S)((?:\w+ :: )*+)(~ )?(\w+) (?:(?<=operator )|\()")
_ARGUMENTS = re.compile(r"(?<!operator) < [^<>(){};]*>")


def as_written(parts: NameParts, text: str) -> NameParts | None:
    """Takes the tokens with spaces between them. There are no scopes if the head names none."""
    if not parts.scopes[-1].startswith(HOLDER):
        return NameParts((), parts.short)
    is_special = HOLDER in parts.short  # A constructor or a destructor is named after its holder.
    head, count = text.partition(" { ")[0], 1
    while count:  # The innermost template arguments go first.
        head, count = _ARGUMENTS.subn("", head)
    found = [
        NameParts(tuple(re.findall(r"\w+", scopes)), tilde.strip() + name)
        for scopes, tilde, name in _HEAD.findall(head)
    ]
    if is_special:
        return next((each for each in found if each.is_special), found[0] if found else None)
    name = "operator" if re.match(r"operator(\W|_$)", parts.short) else parts.short
    conversion = re.search(r"\boperator \w.*?(?= \()", head) if parts.short == "operator_" else None
    scopes = next((each.scopes for each in found if each.short == name), ())
    return NameParts(scopes, conversion[0] if conversion else parts.short)
