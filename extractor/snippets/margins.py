"""Blanks what was cut out along with a snippet: Markdown's fences, and bits of its neighbours."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from ..frontends.grammars import descendants, parse
from ..project.languages import CXX, C
from .bare_statements import WRAPPER
from .snippet_tokens import TAG_WORDS, Tokens, blanked

_FENCE = re.compile(r"(?:`{3,}|~{3,})(?:[ \t]*(?:[cC]\w*[+#]*|h|hpp|text|\{.*\})?[ \t\r]*$)?", re.M)
_COMMENT_TAIL = re.compile(r"(?:(?!/\*|^\}).)*?\*/(?=[ \t\r]*$)", re.DOTALL | re.MULTILINE)
_COMMENT_HEAD = re.compile(r"(?:\s|//[^\n]*|/\*.*?\*/)*+(?P<open>/\*.*)", re.DOTALL)
_STATEMENT_WORDS = frozenset(
    ("if", "else", "while", "for", "switch", "do", "return", "goto", "break", "continue", "case",
     "default", "catch", "throw", "delete")
)  # fmt: skip
_MOST_STRAY_STATEMENTS = 3
_IN_HEAD = frozenset(("*", "&", "&&", "::", "~", "(", "[", "<", ">"))
_DECLARING = TAG_WORDS | {"class", "namespace", "typedef", "extern", "using", "template"}


def without_fences(text: str) -> str:
    """Keeps what is between Markdown's fences, or on the side of a lone one that has the code."""
    if "```" not in text and "~~~" not in text:
        return text
    starts = {token.start for token in Tokens(text, is_cxx=False).all}
    fences = [
        found
        for found in _FENCE.finditer(text)
        if (found.start() in starts and (found[0][0] == "`" or text[found.start() - 1] in "\n~"))
        or found.start() == 0
    ]
    edges = [0, *(edge for fence in fences for edge in fence.span()), len(text)]
    parts = [text[start:end] for start, end in pairwise(edges)]
    inside = set(range(2, len(parts), 4))
    if not any(re.search("[;{]", parts[k]) for k in inside):
        inside = {0}
    return "".join(part if k in inside else blanked(part) for k, part in enumerate(parts))


def without_strays(text: str, is_cxx: bool, is_bare: bool) -> str:
    """Keeps the whole functions and declarations of a text that starts early or ends late."""
    if (tail := _COMMENT_TAIL.match(text)) and _is_outside_line_comment(text, tail.end()):
        text = blanked(tail[0]) + text[tail.end() :]
    tokens = Tokens(text, is_cxx)
    if head := _COMMENT_HEAD.match(text, tokens[len(tokens) - 1].end if tokens else 0):
        tokens.change(*head.span("open"), "")
    _blank_scopes(tokens)
    for k in tokens.level(0, len(tokens)):
        if tokens[k].text in ("}", ")", "]"):  # It closes nothing. A backslash marks a fragment.
            tokens.replace(k, k, ";" if tokens[k].text == "}" else "\\")
        elif tokens[k].text in ("public", "protected", "private") and tokens[k + 1].text == ":":
            tokens.replace(k, k + 1)
    tokens = Tokens(tokens.edited(), is_cxx)
    bodies = [(_head_start(tokens, start, body), body) for start, body in tokens.bodies()]
    whole = [
        (start, tokens.function_end(body))
        for start, body in bodies
        if body in tokens.partners and _is_function(tokens, start, body)
    ]
    cut_short = [x for x in bodies if x[1] not in tokens.partners and _is_function(tokens, *x)]
    if cut_short and not (is_bare or whole):  # Of the parts of two functions, the longer is kept.
        start, end = cut_short[0][0], len(tokens) - 1
        before, after = tokens.words(0, start), tokens.words(start, end)
        if after.count(";") < min(before.count(";") - 1, _MOST_STRAY_STATEMENTS + 1):
            tokens.replace(start, end)
        else:
            _blank_fragments(tokens, 0, start)
    if is_bare or not whole:
        return text if not tokens.text.strip() else _without_marks(tokens)
    _blank_fragments(tokens, 0, whole[0][0])
    last = whole[-1][1] + 1
    # A longer tail is a function of the snippet's own that was cut short.
    unfinished = tokens.words(tokens.unclosed[0], len(tokens)) if tokens.unclosed else []
    if unfinished.count(";") <= _MOST_STRAY_STATEMENTS:
        _blank_fragments(tokens, last, len(tokens))
    return tokens.edited()


def lines_lost(before: str, after: str) -> set[int]:
    """Gives the lines that an edit has taken words from."""

    def words(text: str) -> Counter[tuple[int, str]]:
        return Counter((x.line, x.text) for x in Tokens(text, is_cxx=False).all if x.is_word)

    return set() if before == after else {line for line, _ in words(before) - words(after)}


def code_outside_fences(given: str, kept: str) -> set[int]:
    """Gives the lines that `without_fences` has blanked, though they end as code does."""
    pairs = enumerate(zip(given.split("\n"), kept.split("\n"), strict=True), 1)
    return {n for n, (old, new) in pairs if old.rstrip().endswith((";", "{")) and not new.strip()}


def is_code(text: str, language: str) -> bool:
    """Tells code from prose and other languages, which have no statements or many errors."""
    nodes = list(descendants(parse(text.encode("latin-1"), language)))
    statements = sum(
        node.type.endswith(("_statement", "declaration")) and not node.has_error
        for node in nodes
        if node.type != "parameter_declaration"
    )
    errors = sum(node.is_error for node in nodes)
    if WRAPPER in text:
        effects = any(
            node.type.endswith("_expression") or node.type == "return_statement" for node in nodes
        )
        return effects and ";" in text and statements > errors * 2
    if any(node.type == "function_definition" for node in nodes) or statements > errors > 0:
        return True
    tokens = Tokens(text, language == CXX)
    return not tokens.unclosed and any(_is_function(tokens, *each) for each in tokens.bodies())


def holds_function(tokens: Tokens, brace: int) -> bool:
    for start, body in tokens.bodies(brace + 1, tokens.partners.get(brace)):
        head = _head_start(tokens, start, body)
        return _is_function(tokens, head, body) and not tokens[head].text.isupper()
    return False


def _blank_scopes(tokens: Tokens) -> None:
    """Blanks a namespace that nothing names, and a block around functions. Neither matters."""
    named = {token.text for token, after in pairwise(tokens.all) if after.text == "::"}
    for k, token in enumerate(tokens.all):
        if token.text == "namespace" and tokens[k - 1].text != "using":
            brace = k + 1
            while tokens[brace].kind == "name" or tokens[brace].text == "::":
                brace += 1
            is_open = brace not in tokens.partners
            if tokens[brace].text == "{" and (is_open or tokens[brace - 1].text not in named):
                tokens.replace(k - (tokens[k - 1].text == "inline"), brace)
                if not is_open:
                    tokens.replace(tokens.partners[brace], tokens.partners[brace])
    for k in tokens.level(0, len(tokens)):
        is_bare = tokens[k - 1].text in ("", ";", "}") or tokens[k - 2].text == "extern"
        if tokens[k].text == "{" and not is_bare and k not in tokens.partners:
            if (head := _class_head(tokens, k)) is not None and holds_function(tokens, k):
                tokens.replace(head, k)
        elif tokens[k].text == "{" and is_bare and holds_function(tokens, k):
            tokens.replace(k - 2 if tokens[k - 2].text == "extern" else k, k)
            if closer := tokens.partners.get(k):
                tokens.replace(closer, closer)


def _class_head(tokens: Tokens, brace: int) -> int | None:
    for k in range(brace - 1, -1, -1):
        if tokens[k].text in ("class", "struct"):
            return k
        if tokens[k].text in (";", "{", "}", ")"):
            break
    return None


def _is_outside_line_comment(text: str, end: int) -> bool:
    line = text[text.rfind("\n", 0, end) + 1 : end]
    return "//" not in line.replace("://", "")


def _without_marks(tokens: Tokens) -> str:
    for k in tokens.level(0, len(tokens)):
        if tokens[k].text == "\\":
            tokens.replace(k, k)
    return tokens.edited()


def _head_start(tokens: Tokens, start: int, body: int) -> int:
    """Finds where a function's head starts: past the last line that can't be part of one."""
    head = list(_outside_templates(tokens, start, body))
    openers = [k for k in head if tokens[k].text == "("]
    initialisers = next((k for k in head if tokens[k].text == ":" and k > openers[0]), body)
    if ";" in (tokens[k].text for k in head):  # Its parameters are declared in the old style.
        return start
    name = max((k for k in openers if k < initialisers), default=body) - 1
    stray_line = 0
    for k in (k for k in head if tokens[k].line < tokens[name].line):
        token, is_linkage = tokens[k], tokens[k - 1].text == "extern"
        if token.text == "operator":
            break
        fits = token.is_word or token.text in _IN_HEAD or is_linkage
        if token.text in _STATEMENT_WORDS or not fits:
            stray_line = tokens[tokens.partners.get(k, k)].line
    return next(k for k in (*head, body) if tokens[k].line > stray_line)


def _outside_templates(tokens: Tokens, start: int, end: int) -> Iterator[int]:
    skipped = -1
    for k in tokens.level(start, end):
        if k > skipped:
            yield k
            skipped = tokens.template_end(k) or k


def _is_function(tokens: Tokens, start: int, body: int) -> bool:
    """Tells a function from a statement or a lambda, which have brackets and a block too."""
    head = [tokens[k].text for k in _outside_templates(tokens, start, body)]
    if "(" not in head or not _STATEMENT_WORDS.isdisjoint(head[: head.index("(")][:1]):
        return False
    before = head[: head.index("(")]
    if "operator" in before:
        return True
    is_macro = len(before) == 1 and before[0].isupper() and not _is_indented(tokens, start)
    opener = next(k for k in tokens.level(start, body) if tokens[k].text == "(")
    is_constructor = ":" in head or any(
        last > first
        and tokens[first].is_word
        and tokens[last].kind == "name"
        and (tokens[last - 1].is_word or tokens[last - 1].text in ("*", "&"))
        for first, last in (tokens.items(opener) if opener in tokens.partners else ())
    )
    is_constructor &= tokens.is_cxx and "each" not in "".join(before).lower()
    return (len(before) > 1 or is_macro or is_constructor) and not {"=", ":", ".", "->"} & set(
        before
    )


def _is_indented(tokens: Tokens, k: int) -> bool:
    return tokens[k].start > 0 and tokens.text[tokens[k].start - 1] != "\n"


def _blank_fragments(tokens: Tokens, first: int, end: int) -> None:
    """Blanks all but the whole declarations among some tokens outside all functions."""
    start = first
    cut = next((k for k in tokens.unclosed if k >= first), end)
    for k in tokens.level(first, min(cut, end)):
        last = max(k, tokens.partners.get(k, k))
        ends_block = tokens[k].text == "{" and k < last and tokens[last + 1].text != ";"
        if tokens[k].text == ";" or (ends_block and _is_block(tokens, start, k)):
            if not _is_declaration(tokens, start, last):
                tokens.replace(start, last)
            start = last + 1
    if start < end:
        tokens.replace(start, end - 1)


def _is_block(tokens: Tokens, start: int, brace: int) -> bool:
    """Tells whether a brace opens a block, after whose end no name is declared."""
    return tokens[brace - 1].text == ")" or tokens[start].text in ("namespace", "extern")


def _is_declaration(tokens: Tokens, first: int, last: int) -> bool:
    head = [tokens[k].text for k in tokens.level(first, last + 1)]
    if head[0] in _STATEMENT_WORDS or "\\" in head or not tokens[first].is_word:
        return False
    if tokens.words(last - 2, last) == [")", "{", "}"]:  # The end of a constructor.
        return False
    if head[0] in _DECLARING or "{" in head:
        return True
    text = tokens.text[tokens[first].start : tokens[last].end].encode("latin-1")
    root = parse(text, CXX if tokens.is_cxx else C)
    is_typed = tokens[first + 1].text != "("
    return is_typed and not any(node.type.endswith("_statement") for node in root.named_children)
