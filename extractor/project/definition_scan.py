"""Lists the functions that a file's text defines, whether or not a compiler ever sees them.

It follows braces, and reads only what stands before each. So macros that mislead a real parser do
no harm, and every branch of an `#if` is seen.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from .compiler_options import word_set

_UNSEEN = (
    r'//(?:[^\n\\]|\\.)*+|/\*.*?(?:\*/|\Z)|"(?<=R")(?P<delimiter>[^\s()\\]{0,16})\(.*?\)(?P=delimiter)"'
    r"""|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'"""
    r'|#(?:[^\n\\/"]|"(?:[^"\\\n]|\\.)*+"|\\.|//[^\n]*|/\*.*?\*/|[/"])*+'
)
_IN_SCOPE = re.compile(_UNSEEN + r"|\{|\}|;", re.DOTALL)
_IN_BODY = re.compile(_UNSEEN + r"|\{|\}", re.DOTALL)
_DIRECTIVE = re.compile(r"#\s*(if|el|endif)\w*\s*(0\b)?")
_GUARD = re.compile(r"#\s*if(?:ndef\s+|\s*!\s*defined\W*)(\w+)[^#;{]*#\s*define\s+\1\b")
_WORD = re.compile(r"~?[\w$]+|::|->|\S")
_OLD_STYLE = re.compile(r"\w\s*\([\w\s,]+\)\s*\w")
_LOCAL_CLASS = re.compile(r"\b(?:class|struct)\b\s*\w*\s*(?:final\s*)?(?::[^;()=]*)?$")
_SCOPES = word_set("class struct union enum namespace")
_NO_NAMES = word_set("""
    __attribute__ __attribute __declspec __typeof__ typeof decltype alignas _Alignas noexcept throw
    requires explicit asm __asm__ _Pragma if for while switch catch sizeof
""")
_FORTRAN_LINE = re.compile(
    r"^[ \t]*(?:(?P<end>end[ \t]*)?(?:abstract[ \t]+)?interface\b(?![ \t]*=)"
    r"|(?!end|c[ \t]|\*)(?:[\w*]+(?:[ \t]*\([^\n!]*?\))?[ \t]+){0,5}?"
    r"(?:subroutine|function|program)[ \t]+(?:&[\s&]*)?(?P<name>[a-z]\w*)[ \t\r]*(?:[(&!]|$))",
    re.IGNORECASE | re.MULTILINE,
)


class Definition(NamedTuple):
    name: str
    line: int
    first_line: int
    last_line: int
    """The head, up to the opening brace, lies between `first_line` and `last_line`."""
    is_template: bool = False
    is_conditional: bool = False
    brace: int = 0
    """The body of a C or C++ function opens at this offset in the text."""


class _Word(NamedTuple):
    """Holds a word outside all brackets. Brackets and their content are `()`, `[]` or `<>`."""

    text: str
    start: int
    inside: tuple[str, ...] = ()


class _State(NamedTuple):
    """Says where the scan is. Each branch of an `#if` starts from the same state."""

    outer: "_State | None" = None
    is_template: bool = False
    depth: int = 0
    head: str = ""
    """This is the declaration's text so far, with only the line breaks of what is skipped."""
    is_template_body: bool = False


class _Condition(NamedTuple):
    start: _State
    is_guard: bool = False
    is_never_true: bool = False


def definitions_in_c(text: str) -> Iterator[Definition]:
    """Reads C and C++, and their relatives such as CUDA."""
    state, position, line, counted = _State(), 0, 1, 0
    conditions: list[_Condition] = []
    old_style = ""  # The head of a function whose parameters are declared after it.
    while found := (_IN_BODY if state.depth else _IN_SCOPE).search(text, position):
        token, before, position = found[0], text[position : found.start()], found.end()
        if state.depth:
            state = _in_body(state, before, token)
        elif token == ";":
            head = state.head + before
            old_style = head if _OLD_STYLE.search(head) else old_style + _line_breaks(head)
            state = state._replace(head="")
        elif token == "}":
            state, old_style = state.outer or _State(), ""
        elif token == "{":
            line, counted = line + text.count("\n", counted, position), position
            head = state.head + before
            state, definition = _opened(state, head if head.strip() else old_style + head, line)
            old_style = ""
            if definition:
                is_conditional = not all(c.is_guard for c in conditions)
                yield definition._replace(is_conditional=is_conditional, brace=found.start())
        else:  # A form feed keeps the line of a directive from looking blank.
            blank = {'"': '""', "#": "\f"}.get(token[0], " ")
            state = state._replace(head=state.head + before + blank + _line_breaks(token))
        if token[0] == "#" and (directive := _DIRECTIVE.match(token)):
            is_guard = not conditions and bool(_GUARD.match(text, found.start()))
            state = _after_directive(state, directive, is_guard, conditions)


def _line_breaks(text: str) -> str:
    return "\n" * text.count("\n")


def _in_body(state: _State, before: str, token: str) -> _State:
    if state.head:
        state = state._replace(head=state.head + _line_breaks(before + token))
    if token == "{" and ("class" in before or "struct" in before) and _LOCAL_CLASS.search(before):
        return _State(state, state.is_template_body)
    if token not in "{}":
        return state
    depth = state.depth + (1 if token == "{" else -1)
    return _State(state.outer, state.is_template, depth, state.head, state.is_template_body)


def _after_directive(
    state: _State, directive: re.Match[str], is_guard: bool, conditions: list[_Condition]
) -> _State:
    if directive[1] == "if":
        conditions.append(_Condition(state, is_guard, bool(directive[2])))
    elif conditions and directive[1] == "el":
        start = conditions.pop().start
        conditions.append(_Condition(start))
        is_same_place = start.outer is state.outer and start.depth == state.depth
        return state if is_same_place else start._replace(head=start.head.rstrip())
    elif conditions and (closed := conditions.pop()).is_never_true:
        return closed.start
    return state


def definitions_in_fortran(text: str) -> Iterator[Definition]:
    interfaces, line, counted = 0, 1, 0
    for found in _FORTRAN_LINE.finditer(text):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        if not found["name"]:
            interfaces += -1 if found["end"] else 1
        elif interfaces <= 0:
            last = line + found[0].count("\n")
            yield Definition(found["name"].lower(), line, line, last, is_conditional=True)


def _opened(state: _State, head: str, line: int) -> tuple[_State, Definition | None]:
    """Tells what a brace on `line` opens, given the text before it."""
    words, is_closed = _outer_words(head)
    texts = [word.text for word in words]
    is_template = state.is_template or any(
        word.text == "template" and after.inside for word, after in pairwise(words)
    )
    colons = (k for k, text in enumerate(texts) if text == ":" and "()" in texts[:k])
    initialisers = next((k for k in colons if not _is_label(texts, k)), None)
    is_inside_head = (
        not is_closed
        or "=" in texts
        or "requires" in texts[-1:]
        or (texts[-2:] == ["requires", "()"] and texts[-3:-2] in (["requires"], ["&"], ["|"]))
        or (initialisers is not None and texts[-1] not in ("()", "{}", "."))
    )
    if _opens_scope(texts) and is_closed:
        return _State(state._replace(head=""), is_template), None
    if is_inside_head:
        return state._replace(depth=1, head=head + "{}"), None
    named = _name_among(words[:initialisers])
    if named is None:
        return state._replace(depth=1, head=""), None
    name, start = named
    paragraph = re.split(r"\n[ \t\r]*\n", head[:start])[-1].lstrip()
    own = line - head.count("\n", start)
    is_template |= any("auto" in word.inside for word in words if word.text == "()")
    first = own - paragraph.count("\n")
    body = state._replace(depth=1, head="", is_template_body=is_template)
    return body, Definition(name, own, first, line, is_template)


def _is_label(texts: list[str], colon: int) -> bool:
    return texts[colon - 1] in ("public", "protected", "private", "slots", "signals", "Q_SLOTS")


def _opens_scope(texts: list[str]) -> bool:
    if texts[-3:] == ["extern", '"', '"']:
        return True
    keyword = max((k for k, text in enumerate(texts) if text in _SCOPES), default=None)
    if keyword is None or "=" in texts[keyword:]:
        return False
    rest = texts[keyword:]
    rest = rest[: rest.index(":")] if ":" in rest else rest
    called = (rest[k - 1] for k, text in enumerate(rest) if text == "()")
    is_plain = all(name in _NO_NAMES or name.isupper() for name in called) and "*" not in rest
    return is_plain or texts[keyword] == "namespace"


def _name_among(words: list[_Word]) -> tuple[str, int] | None:
    """Finds the function's name and offset. Macros with arguments may stand on either side."""
    words = [word for word in words if word.text not in ("<>", "[]")]
    names: list[tuple[str, int]] = []
    for place, (word, after) in enumerate(pairwise(words)):
        if word.text == "->" and names:
            break
        if after.text != "()" or word.text in _NO_NAMES:
            continue
        if word.text == "()":  # As in `int (name)(void)` and `void (*name(int))(int)`.
            inner = [text for text in word.inside if text.isidentifier()]
            if place and words[place - 1].text.isupper() and names:
                continue
            names[-1:] = [(inner[0], word.start)] if inner else names[-1:]
        elif word.text.lstrip("~").partition(" ")[0].isidentifier() or word.text.startswith(
            "operator"
        ):
            names.append((word.text, word.start))
    plain = [each for each in names if not (each[0].isupper() or each[0].startswith("__"))]
    return (plain or names)[-1] if names else None


def _outer_words(head: str) -> tuple[list[_Word], bool]:
    """Gives the words outside brackets, and tells whether every bracket is closed."""
    words: list[_Word] = []
    opened: list[str] = []
    inside: list[str] = []
    start, operator = 0, None
    for found in _WORD.finditer(head):
        text = found[0]
        if operator is not None:  # Its name runs up to the parameters.
            if text != "(" or operator == "operator":
                operator += f" {text}" if text[0].isalpha() else text
                continue
            words.append(_Word(operator, start))
            operator = None
        if text == "operator" and not opened:
            operator, start = text, found.start()
        elif text in "([{" or (text == "<" and opened[-1:] in ([], ["<"])):
            if not opened:
                start, inside = found.start(), []
            opened.append(text)
        elif opened and opened[-1] + text in ("()", "[]", "{}", "<>"):
            brackets = opened.pop() + text
            if not opened:
                words.append(_Word(brackets, start, tuple(inside)))
        elif opened:
            inside.append(text)
        else:
            words.append(_Word(text, found.start()))
    return words, not opened
