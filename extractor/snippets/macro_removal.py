"""Takes the effects of unknown macros out of a snippet's tokens, so that a parser can follow it."""

from collections.abc import Container, Iterator
from itertools import pairwise

from .bare_statements import WRAPPER
from .macro_words import expand_known_words, likeness_to_macro, name_macro_types
from .margins import holds_function
from .snippet_tokens import (
    CXX_QUALIFIERS,
    QUALIFIERS,
    TAG_WORDS,
    TYPE_WORDS,
    Either,
    Tokens,
    blanked,
)

_CONDITIONS = ("if", "while", "for", "switch")
_BLOCK_WORDS = ("else", "do", "try", "const", "mutable", "noexcept")
_TYPE_STARTS = TYPE_WORDS | TAG_WORDS | {"const", "volatile"}


def as_function(text: str, is_cxx: bool, is_bare: bool) -> str:
    """Puts bare statements in a function, and closes one that was cut short."""
    tokens = Tokens(text, is_cxx)
    if tokens.unclosed and tokens[tokens.unclosed[0]].text == "{":
        end = next((k for k in tokens.unclosed if tokens[k].text != "{"), len(tokens))
        last = max(k for k in tokens.level(0, end) if tokens[k].text in (";", "{"))
        closers = "}" * sum(k <= last for k in tokens.unclosed)
        end = tokens[tokens.partners.get(last, last)].end
        tokens = Tokens(text := text[:end] + closers + blanked(text[end:]), is_cxx)
    outer = {tokens[k].text for k in tokens.level(0, len(tokens))}
    has_statement = is_bare or not outer.isdisjoint((*_CONDITIONS, "return", "do", "goto", "case"))
    if any(tokens.bodies()) and not has_statement:
        return text
    if not has_statement and outer & {*TAG_WORDS, "class", "namespace", "typedef", "extern"}:
        return text
    returns = any(
        t.text == "return" and tokens[k + 1].text != ";" for k, t in enumerate(tokens.all)
    )
    start = tokens[0].start
    head = f"{'featlog_result' if returns else 'void'} snippet(void) {WRAPPER} "
    return f"{text[:start]}{head}{text[start:]}}}\n"


def with_explicit_int(text: str, is_cxx: bool) -> str:
    """Adds the type that old code leaves off a function, where the parser would see a call."""
    tokens = Tokens(text, is_cxx)
    ends: set[int | None] = set()
    for start, body in tokens.bodies():
        follows_type = tokens[start - 1].text == "}" and start - 1 not in ends
        ends.add(tokens.partners.get(body))
        while tokens[start].text in QUALIFIERS:
            start += 1
        name = tokens[start]
        is_function = name.text == "main" or not (is_cxx or name.text.isupper())
        is_function &= not follows_type
        if name.kind == "name" and is_function and (closer := tokens.call_end(start)):
            after = tokens[closer + 1].text
            if after == "{" or (after in _TYPE_STARTS and not _declares(tokens, start + 1)):
                tokens.insert(start, "int ")
    return tokens.edited()


def tidy(text: str, is_cxx: bool, known: Container[str]) -> str:
    """Removes the effects of macros that are not `known` from headers or the snippet itself."""
    steps = (_heads, _statements, _literals, _specifiers, _type_arguments)
    for repair in (expand_known_words, name_macro_types, *steps):
        repair(tokens := Tokens(text, is_cxx), known)
        text = tokens.edited()
    return text


def _heads(tokens: Tokens, known: Container[str]) -> None:
    """Mends `API(int) f(int x) LOCKS(x) {`, `int NAME(f)(int x) {` and `TEST(a, b) {`."""
    for number, (start, body) in enumerate(tokens.bodies()):
        ends = (k for k in tokens.level(start, body) if tokens[k].text in (":", ";", "operator"))
        end = next(ends, body)
        calls = [
            k for k in tokens.level(start, end) if tokens[k].kind == "name" and tokens.call_end(k)
        ]
        if not calls or tokens[end].text == "operator":
            continue
        name = max(
            calls, key=lambda k: (_declares(tokens, k + 1), -likeness_to_macro(tokens[k].text), k)
        )
        has_type = any(
            tokens[k].text in TYPE_WORDS or (tokens[k].kind == "name" and k not in calls)
            for k in tokens.level(start, name)
        )
        for k in (k for k in calls if k != name and tokens[k].text not in known):
            closer = tokens.partners[k + 1]
            gives_type = k < name and not has_type and _could_be_type(tokens, k + 2, closer - 1)
            inside = tokens.words(k + 2, closer - 1) if gives_type else []
            tokens.replace(k, closer, " ".join(inside) + " ")
            has_type |= gives_type
        closer = tokens.partners[name + 1]
        if tokens[name].text in known:
            continue
        if tokens[closer + 1].text == "(" and tokens[name + 2].text != "*":
            tokens.replace(name, closer, tokens[name].text)
        elif closer + 1 == body and tokens[name].text.isupper() and not _declares(tokens, name + 1):
            if tokens.is_cxx and holds_function(tokens, body):
                tokens.replace(name, closer, f"struct {tokens[name].text}_body")
                tokens.append(tokens.partners.get(body, body), ";")
            else:
                kind = "" if has_type else "void "
                tokens.replace(name, closer, f"{kind}{tokens[name].text}_body{number or ''}(void)")


def _declares(tokens: Tokens, opener: int) -> bool:
    """Tells whether some brackets hold parameters, and not arguments."""
    return all(
        (last > first and tokens[first].is_word) or tokens[first].text in ("void", "...")
        for first, last in tokens.items(opener)
    )


def _could_be_type(tokens: Tokens, first: int, last: int) -> bool:
    return last >= first and all(t.is_word or t.text == "*" for t in tokens.all[first : last + 1])


def _statement_starts(tokens: Tokens) -> Iterator[int]:
    outer = {body for _, body in tokens.bodies()}
    holds_code = [False]
    for k, token in enumerate(tokens.all):
        before = tokens[k - 1].text
        follows_condition = (
            before == ")" and tokens[tokens.partners.get(k - 1, 0) - 1].text in _CONDITIONS
        )
        follows_label = before == ":" and (tokens[k - 1].line < token.line)
        starts = follows_condition or follows_label or before in (";", "{", "}", "else", "do")
        if holds_code[-1] and starts:
            yield k
        if token.text in ("(", "[", "{"):
            follows_brackets = before == ")" and not _is_cast(tokens, k - 1)
            after_head = follows_brackets or before in (*_BLOCK_WORDS, ":")
            is_inner = holds_code[-1] and (
                starts or after_head or tokens[k - 2].text in (";", "{", "}")
            )
            is_block = token.text == "{" and before not in (*TAG_WORDS, "return")
            holds_code.append(is_block and (k in outer or is_inner))
        elif token.text in (")", "]", "}") and len(holds_code) > 1:
            holds_code.pop()


def _is_cast(tokens: Tokens, closer: int) -> bool:
    return tokens[tokens.partners.get(closer, 0) - 1].text in ("=", "return", ",", "&")


def _statements(tokens: Tokens, known: Container[str]) -> None:
    """Mends a macro that heads a loop, or that brings its own semicolon."""
    starts = set(_statement_starts(tokens))
    for k in range(len(tokens)):
        if k not in starts or tokens[k].kind != "name" or tokens[k].text in known:
            continue
        last = tokens.call_end(k) or k
        after = tokens[last + 1]
        is_apart = after.line > tokens[last].line and (after.is_word or after.text in ("*", "++"))
        is_inside = is_apart and _column(tokens, last + 1) > _column(tokens, k)
        if after.text == "{" or (last > k and is_inside and not tokens[k].text.isupper()):
            tokens.insert(k, "while (")
            tokens.append(last, ")")
        elif after.text == "}" or (
            is_apart and (last > k or tokens[k].text[:2].isupper() or "_" in tokens[k].text)
        ):
            tokens.append(last, ";")
            starts.add(last + 1)


def _column(tokens: Tokens, k: int) -> int:
    start = tokens[k].start
    line_start = tokens.text.rfind("\n", max(0, start - 200), start) + 1
    return len(tokens.text[line_start:start][-200:].expandtabs())


def _literals(tokens: Tokens, known: Container[str]) -> None:
    """Mends names beside literals, as in `"%" FORMAT`, `64 KB` and `64_KB`."""
    for k, token in enumerate(tokens.all):
        if token.kind == "number" and "_" in token.text and token.text[-1] != "'":
            tokens.replace(k, k, token.text.partition("_")[0])
        elif token.kind == "name" and token.text not in known:
            last = tokens.call_end(k) or k
            beyond = last + 1
            while tokens[beyond].kind == "name" and beyond < last + 4:
                beyond += 1
            if "string" in (tokens[k - 1].kind, tokens[beyond].kind):
                tokens.replace(k, last, ' "" ')
            elif tokens[k - 1].kind == "number":
                tokens.replace(k, last)


def _specifiers(tokens: Tokens, known: Container[str]) -> None:
    """Drops the names that a declaration has beyond one type and one name."""
    tags = TAG_WORDS | ({"class"} if tokens.is_cxx else set())
    keywords = TYPE_WORDS | QUALIFIERS | CXX_QUALIFIERS | tags
    run: list[int] = []
    variables = {x.text for x, after in pairwise(tokens.all) if after.text in ("->", ".", "[")}
    template_heads = {
        tokens.template_end(k + 1) for k, token in enumerate(tokens.all) if token.text == "template"
    }
    for k in range(len(tokens) + 1):
        if tokens[k].kind == "name" or (tokens[k].kind == "keyword" and tokens[k].text in keywords):
            run.append(k)
            continue
        names = [n for n in run if tokens[n].kind == "name" and tokens[n - 1].text not in tags]
        if names:
            before, after = tokens[run[0] - 1].text, tokens[k].text
            has_type = any(tokens[n].text in TYPE_WORDS or tokens[n].text in tags for n in run)
            has_type |= before in ("*", "&") or (before == ">" and run[0] - 1 not in template_heads)
            is_named = after not in ("*", "&", "&&", "operator")
            is_named &= not (before == "(" and after == ")" and _is_in_operand(tokens, run[0] - 1))
            is_named &= not (after == ")" and "void" in tokens.words(run[0], k) and before == "(")
            room = is_named + (not has_type)
            if before == ")" and after in ("{", ":") and _ends_parameters(tokens, run[0] - 1):
                room = 0
            room = max(room, len(run) == 1 and before != ")")
            names = [n for n in names if n == names[-1] or not _is_attribute(tokens[n].text, known)]
            spare = [n for n in names if tokens[n].text not in known or n == names[-1]]
            spare.sort(
                key=lambda n: (
                    (2 if after == "(" else 1) * (is_named and n == names[-1])
                    + 3 * (tokens[n].text in variables)
                    - likeness_to_macro(tokens[n].text)
                )
            )
            for n in spare[: max(0, len(names) - room)]:
                tokens.replace(n, n)
        run = []


def _is_attribute(name: str, known: Container[str]) -> bool:
    """Tells whether a name is a macro of the headers that is no type, as `__always_inline` is."""
    return name in known and likeness_to_macro(name) > 3


def _is_in_operand(tokens: Tokens, opener: int) -> bool:
    """Tells whether a bracket starts a cast, which declares no name."""
    before = tokens[opener - 1]
    is_operator = before.kind == "punctuation" and before.text not in (")", "]", ">")
    return (is_operator and tokens[opener - 2].text != "operator") or before.text == "return"


def _ends_parameters(tokens: Tokens, closer: int) -> bool:
    opener = tokens.partners.get(closer)
    return opener is not None and tokens[opener - 1].kind == "name" and _declares(tokens, opener)


def _type_arguments(tokens: Tokens, known: Container[str]) -> None:
    """Passes the type's size in `NEW(struct node, 1)`, and 0 for an empty argument."""
    heads = (k for start, body in tokens.bodies() for k in tokens.level(start, body))
    # Types after such a name are a prototype's, as in `int i, f(int);`.
    known = Either(known, {tokens[k].text for k in heads if tokens[k + 1].text == "("})
    for start, body in tokens.bodies():
        for k in range(body, tokens.partners.get(body, start)):
            is_call = tokens[k].kind == "name" and tokens.call_end(k)
            declares = tokens[k - 1].is_word and tokens[k - 1].text not in ("return", "else", "do")
            if not is_call or declares or tokens[k].text in known:
                continue
            follows_type = False
            for first, last in tokens.items(k + 1):
                is_member = follows_type and tokens[first + 1].text == "." and not tokens.is_cxx
                follows_type = False
                if is_member or last < first:
                    tokens.change(
                        tokens[first].start, max(tokens[first].start, tokens[last].end), "0"
                    )
                elif first == last and tokens[first].kind == "punctuation":
                    tokens.replace(first, last, "0")
                elif _is_type(tokens, first, last):
                    follows_type = True
                    tokens.insert(first, "sizeof(")
                    tokens.append(last, ")")


def _is_type(tokens: Tokens, first: int, last: int) -> bool:
    if tokens[first].text.strip("_") in ("typeof", "decltype"):
        return tokens.call_end(first) == last
    return _could_be_type(tokens, first, last) and (
        tokens[first].text in _TYPE_STARTS
        or tokens[last].text == "*"
        or (first == last and tokens[last].text.endswith("_t"))
    )
