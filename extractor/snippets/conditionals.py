"""Keeps one arm of each `#if`, since a parser can't follow one that cuts through a statement."""

import re
from collections.abc import Callable, Container, Sequence

from .snippet_tokens import Tokens

_DIRECTIVE = re.compile(r"[ \t]*#[ \t]*(if|ifdef|ifndef|elif|else|endif)\b(.*)")
_DEFINED = re.compile(r"defined\s*(?:\(\s*(\w+)\s*\)|(\w+))")
_COMMENT = re.compile(r"/\*.*?\*/|//.*")
_INNERMOST = re.compile(r"(\w*)\(([^()]*)\)")
_DEEPEST_CONDITION = 20


def one_arm(text: str, known: Container[str]) -> str:
    """Keeps the arms that hold if only the `known` macros are defined. No line moves."""
    chosen = _chosen(text, lambda word, condition: _holds(word, condition, known))
    is_all_gone = "{" in text and "{" not in chosen  # It was cut with the `#if` around it.
    return _chosen(text, lambda *_: True) if is_all_gone else chosen


def without_orphan_arms(text: str) -> str:
    """Blanks an `#else` arm whose `#if` was cut away, unless the snippet's function is in it."""
    lines, depth, is_off = text.split("\n"), 0, False
    for number, found in enumerate(map(_DIRECTIVE.match, lines[:])):
        word = found[1] if found else ""
        if word.startswith("el") and not (depth or is_off):
            before = Tokens("\n".join(lines[:number]), is_cxx=False)
            has_function = _has_function(Tokens(text, is_cxx=False))
            is_off = _has_function(before) if has_function else bool(before)
        if is_off:
            lines[number] = ""
        is_off &= bool(depth) or word != "endif"
        depth = max(0, depth + word.startswith("if") - (word == "endif"))
    return "\n".join(lines)


def _has_function(tokens: Tokens) -> bool:
    words = ("if", "else", "for", "while", "switch", "do")
    return any(tokens[start].text not in words for start, _ in tokens.bodies())


def _chosen(text: str, holds: Callable[[str, str], bool]) -> str:
    lines = text.split("\n")
    unclosed = _unclosed(lines)
    is_on = True
    open_ones: list[tuple[bool, bool]] = []  # Whether it is in live code, and has had its arm.
    for number, line in enumerate(lines):
        if found := _DIRECTIVE.match(line):
            word, condition = found[1], _COMMENT.sub("", found[2])
            if word.startswith("if"):
                open_ones.append((is_on, False))
            if open_ones:  # The snippet may have been cut from inside one.
                is_live, is_done = open_ones.pop()
                is_taken = not is_done and (number in unclosed or holds(word, condition))
                is_on = is_live and (word == "endif" or is_taken)
                if word != "endif":
                    open_ones.append((is_live, is_done or is_on))
        if found or not is_on:
            lines[number] = "/*" if is_on and line.count("/*") > line.count("*/") else ""
    return "\n".join(lines)


def _unclosed(lines: Sequence[str]) -> set[int]:
    """Finds the lines of conditions whose end was cut away. What follows them is the snippet."""
    starts: list[int] = []
    for number, found in enumerate(map(_DIRECTIVE.match, lines)):
        if found and found[1].startswith("if"):
            starts.append(number)
        elif found and found[1] == "endif" and starts:
            starts.pop()
    return set(starts)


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
    """Evaluates a condition without brackets. A comparison is taken to be false."""

    def holds(atom: str) -> bool:
        word = atom.strip("! \t")
        return (word in known or (word.isdigit() and bool(word.strip("0")))) != (
            atom.strip()[:1] == "!"
        )

    return any(all(map(holds, each.split("&&"))) for each in flat.split("||"))
