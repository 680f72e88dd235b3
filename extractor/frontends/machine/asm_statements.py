"""Splits the text of an `asm` statement into its instructions, without knowing the target."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_COMMENT = re.compile(r"/\*(?s:.*?)\*/|//.*|^[ \t]*[#@].*|[ \t][#@] .*", re.M)
_LABEL = re.compile(r"([A-Za-z_.$][\w.$]*):")
_LABELS = re.compile(r"(?:\s*[\w.$]+:)*")
_WORD = re.compile(r"\.?[a-z_]\w*")
_LOCAL_TARGET = re.compile(r"[ \t,](?:\d+[bf]|[.$]l\w+|\.)$")
_PREFIX = re.compile(r"(?:lock|rep(?:n?[ez])?)\s+")


class AsmInstruction(NamedTuple):
    mnemonic: str
    has_local_target: bool
    operand_words: list[str]


def instructions_in(statement: str) -> Iterator[AsmInstruction]:
    """Gives everything in lower case. A directive or a macro counts as an instruction."""
    lines = re.split(r"[\n;]", _COMMENT.sub("", statement.lower()))
    labels = {name for line in lines for name in _LABEL.findall(_LABELS.findall(line)[0])}
    for line in lines:
        if text := _PREFIX.sub("", _LABELS.sub("", line, count=1).strip()):
            mnemonic = text.split()[0]
            words = _WORD.findall(text.removeprefix(mnemonic))
            is_local = bool(_LOCAL_TARGET.search(text)) or re.split(r"[\s,]", text)[-1] in labels
            yield AsmInstruction(mnemonic, is_local, words)
