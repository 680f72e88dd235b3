"""Keeps one arm of each `#if`, since a parser can't follow one that cuts through a statement."""

import re
from collections.abc import Container

_DIRECTIVE = re.compile(r"[ \t]*#[ \t]*(if|ifdef|ifndef|elif|else|endif)\b(.*)")
_DEFINED = re.compile(r"defined\s*(?:\(\s*(\w+)\s*\)|(\w+))")
_COMMENT = re.compile(r"/\*.*?\*/|//.*")
_INNERMOST = re.compile(r"(\w*)\(([^()]*)\)")
_DEEPEST_CONDITION = 20


def one_arm(text: str, known: Container[str]) -> str:
    """That which holds if only the `known` macros are defined. The lines stay where they are."""
    lines = text.split("\n")
    is_on = True
    open_ones: list[tuple[bool, bool]] = []  # Whether it is in live code, and has had its arm.
    for number, line in enumerate(lines):
        if found := _DIRECTIVE.match(line):
            word, condition = found[1], _COMMENT.sub("", found[2])
            if word.startswith("if"):
                open_ones.append((is_on, False))
            if open_ones:  # The snippet may have been cut from inside one.
                is_live, is_done = open_ones.pop()
                is_on = is_live and (
                    word == "endif" or (not is_done and _holds(word, condition, known))
                )
                open_ones += [(is_live, is_done or is_on)] * (word != "endif")
        if found or not is_on:
            lines[number] = "/*" * (is_on and line.count("/*") > line.count("*/"))
    return "\n".join(lines)


def _holds(word: str, condition: str, known: Container[str]) -> bool:
    if word in ("else", "ifdef", "ifndef"):
        return word == "else" or (condition.strip() in known) == (word == "ifdef")
    condition = _DEFINED.sub(lambda found: str(int((found[1] or found[2]) in known)), condition)
    for _ in range(_DEEPEST_CONDITION):
        condition = _INNERMOST.sub(
            lambda x: str(int(not x[1] and _is_true(x[2], known))), condition
        )
    return _is_true(condition, known)


def _is_true(flat: str, known: Container[str]) -> bool:
    """A comparison is taken to be false."""

    def holds(atom: str) -> bool:
        word = atom.strip("! \t")
        return (word in known or (word.isdigit() and bool(word.strip("0")))) != (
            atom.strip()[:1] == "!"
        )

    return any(all(map(holds, each.split("&&"))) for each in flat.split("||"))
