"""Rewrites what LLVM 14 and later wrote and today's parser refuses. Lines keep their numbers.

LLVM does this itself for bitcode: a constant expression that no longer exists becomes instructions.
"""

import re
from itertools import count

from ...project.compiler_options import word_set
from .ir_syntax import BINARY, CASTS, FLAGS, closing, guard, leading_type, split, unguard

_REMOVED = (BINARY - {"add", "sub", "xor"}) | word_set("""
    zext sext fptrunc fpext fptoui fptosi uitofp sitofp icmp fcmp select fneg extractvalue
    insertvalue
""")
_ALL = _REMOVED | BINARY | CASTS | {"getelementptr", "extractelement", "insertelement"}
_WORDS = rf"(?: (?:{'|'.join(sorted(FLAGS))}))*"


def _expressions(opcodes: frozenset[str] | set[str]) -> re.Pattern[str]:
    plain = "|".join(sorted(opcodes - {"icmp", "fcmp"}))
    return re.compile(rf"(?<![-\w$.%@!])(?:(?:{plain}){_WORDS}|[if]cmp \w+) \(")


_OLD, _ANY = _expressions(_REMOVED), _expressions(_ALL)
_AGGREGATE = re.compile(r"<(?!\{|\d+ x |vscale )|\[(?!\d+ x | )|\{")
_LABEL = re.compile(r"(\S+):")
_OLD_ASM_GOTO = re.compile(r"\bcallbr .*\bblockaddress\(.*")
_ASM_CALL = re.compile(r'(.* asm [^"]*"\w*", )("\w*")(\(.*)')
_TERMINATOR = re.compile(r"  (?:\S+ = )?(?:br|switch|invoke|indirectbr|callbr) ")


def modernised(text: str) -> str:
    text = re.sub(r"(?<=, )inrange (?=i\d+ )", "", text)
    text = re.sub(r"(?<![\w.])x86_mmx\b", "<1 x i64>", text)
    text = _OLD_ASM_GOTO.sub(lambda found: unguard(_asm_goto(guard(found[0]))), text)
    if not _OLD.search(text):
        return text
    lines, rewriter = guard(text).split("\n"), _Rewriter()
    terminators: dict[str, int] = {}
    label, is_inside = "", False
    for number, line in enumerate(lines):
        if line.startswith(("define ", "}")):
            for source, steps in rewriter.take_for_phis():
                place = terminators.get(source, terminators.get("", number))
                lines[place] = steps + lines[place]
            terminators, label, is_inside = {}, "", line != "}"
        elif found := _LABEL.match(line):
            label = f"%{found[1]}"
        elif _TERMINATOR.match(line):
            terminators[label] = number
        if _OLD.search(line):
            lines[number] = rewriter.line(line) if is_inside else _without_expressions(line)
    return unguard("\n".join(lines))


def _asm_goto(line: str) -> str:
    """Rewrites each label, which was an argument until LLVM 15, as a constraint with `!`."""
    found = _ASM_CALL.fullmatch(line)
    if not found or "!" in (constraints := unguard(found[2])[1:-1]):
        return line
    end = closing(found[3])
    arguments = iter(split(found[3][1 : end - 1]))
    kept, words, labels, clobbers = [], [], [], []
    for word in constraints.split(","):
        if word.startswith("~"):
            clobbers.append(word)
        elif word.startswith("=") and "*" not in word:  # It is a result.
            words.append(word)
        elif " blockaddress(" in (argument := next(arguments, "")):
            labels.append("!i")
        else:
            words.append(word)
            kept.append(argument)
    constraints = guard(f'"{",".join(words + labels + clobbers)}"')
    return f"{found[1]}{constraints}({', '.join(kept)}){found[3][end:]}"


class _Rewriter:
    def __init__(self) -> None:
        self._numbers = count()
        self._for_phis: dict[tuple[str, str], tuple[str, str]] = {}

    def take_for_phis(self) -> list[tuple[str, str]]:
        taken = [(label, steps) for (label, _), (_, steps) in self._for_phis.items()]
        self._for_phis = {}
        return taken

    def line(self, line: str) -> str:
        if "@llvm.dbg." in line or "#dbg_" in line:
            return _without_expressions(line)
        if " = phi " not in line:
            rest, steps = self._expanded(line)
            return steps + rest
        head, _, pairs = line.partition(" [ ")
        return f"{head} {', '.join(map(self._incoming, split(f'[ {pairs}')))}"

    def _incoming(self, pair: str) -> str:
        if not _OLD.search(pair):
            return pair
        value, _, label = pair[2:-2].rpartition(", ")
        if (label, value) not in self._for_phis:
            self._for_phis[label, value] = self._expanded(value)
        return f"[ {self._for_phis[label, value][0]}, {label} ]"

    def _expanded(self, text: str) -> tuple[str, str]:
        """Gives the text with a name for each old expression, and the instructions for those."""
        steps, start = "", 0
        while found := _ANY.search(text, start):
            end = closing(text, found.end() - 1)
            before = text[: found.start()]
            if not _OLD.search(text, found.start(), end):
                start = end
            elif any(closing(text, x.start()) > end for x in _AGGREGATE.finditer(before)):
                text = f"{before}poison{text[end:]}"  # A constant vector can't hold a name.
            else:
                inside, inner_steps = self._expanded(text[found.end() : end - 1])
                name, opcode = f"%constexpr.from.text.{next(self._numbers)}", found[0][:-2]
                if opcode.split()[0] in (*BINARY, "icmp", "fcmp"):
                    first, second = split(inside)
                    inside = f"{first},{second[len(leading_type(second)) :]}"
                steps += f"{inner_steps} {name} = {opcode} {inside}"
                text = before + name + text[end:]
        return text, steps


def _without_expressions(line: str) -> str:
    """Poisons the old expressions in initialisers and debug information, which no fact needs."""
    while found := _OLD.search(line):
        line = f"{line[: found.start()]}poison{line[closing(line, found.end() - 1) :]}"
    return line
