"""Evens out how GCC's text outputs spell the names of functions and files."""

import re

_UNIVERSAL_NAME = re.compile(r"\\U(?<!\\\\U)([0-9a-f]{8})")
_BROKEN_IN_DEBUG = re.compile(r'DW_AT_decl_file: "(?!.*" \(\d+\)\n)((?s:.*?))" \(\d+\)\n')
_BROKEN_IN_LISTING = re.compile(r"\n/\* (?!.*:\d+:\w\w \*/)((?s:.*?)):\d+:\w\w \*/")
# Decoding makes this of no bytes, so it can stand for a line break.
_BREAK = "\udc0a"


def unescaped(text: str) -> str:
    """Decodes the escapes with which GCC spells a non-ASCII name outside a UTF-8 locale."""
    return _UNIVERSAL_NAME.sub(lambda found: chr(int(found[1], 16)), text)


def on_one_line(body: str, debug: str, listing: str) -> list[str]:
    """Takes the line breaks out of file names in three texts. `true_path` gives a name back."""
    texts = [body, debug, listing]
    names = {*_BROKEN_IN_DEBUG.findall(debug), *_BROKEN_IN_LISTING.findall(listing)}
    # A folder's name is mended for the other files in it too.
    starts = {name[: found.end()] for name in names for found in re.finditer("\n[^/]*/?", name)}
    for start in sorted(starts, key=len, reverse=True):
        texts = [text.replace(start, start.replace("\n", _BREAK)) for text in texts]
    return list(map(unescaped, texts))


def true_path(spelled: str) -> str:
    return spelled.replace(_BREAK, "\n")
