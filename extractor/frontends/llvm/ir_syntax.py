"""Takes apart the text that LLVM's printer writes, whose layout is always the same."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ...project.compiler_options import word_set

Typed = tuple[str, str]

BINARY = word_set("""
    add sub mul sdiv udiv srem urem shl lshr ashr and or xor fadd fsub fmul fdiv frem
""")
CASTS = word_set("""
    trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr inttoptr bitcast
    addrspacecast
""")
CALLS = frozenset(("call", "invoke", "callbr"))
FLAGS = word_set("""
    nsw nuw nusw exact inbounds disjoint nneg samesign volatile atomic weak inalloca swifterror fast
    nnan ninf nsz arcp contract afn reassoc
""")
ORDERINGS = word_set("monotonic acquire release acq_rel seq_cst")
"""With these orderings an atomic access may see or publish what another thread has done."""

_CONSTANT_OPCODES = (
    BINARY | CASTS | {"getelementptr", "splat", "ptrauth", "shufflevector"}
    | {"extractelement", "insertelement"}
)  # fmt: skip
_QUOTED = re.compile(r'"([^"\n]*)"')
_BRACKET = re.compile(r"[][(){}<>]")
_HEAD = re.compile(rf"  (?:(\S+) = )?(?:(\w*tail) )?(\w+) ?((?:(?:{'|'.join(sorted(FLAGS))}) )*)")
_CONTINUATION = re.compile(r"\n {4}#dbg.*|\n {3,}(?= )|\n (?= \])")
_LABEL = re.compile(r"label (%[^\s,\]]+)")
_CASE = re.compile(r"(\S+), label ")
_ORDERING = re.compile(rf" (?:syncscope\(\S*\)|(unordered|{'|'.join(sorted(ORDERINGS))}))(?=,|$| )")
_CALL_END = re.compile(r"\)(?: (#\d+))?(?: \[ (\".*\)) \])?(?: to label .*)?$")
_PASSED_IN_MEMORY = re.compile(r" (byval|inalloca|preallocated)\(")


def guard(text: str) -> str:
    """Encodes strings, so every space, comma and bracket is syntax. A pointer type is one word."""
    quoted = _QUOTED.sub(lambda found: f'"{found[1].encode().hex()}"', text)
    return quoted.replace("ptr addrspace(", "ptr(")


def unguard(text: str) -> str:
    if '"' in text:
        text = _QUOTED.sub(lambda found: f'"{bytes.fromhex(found[1]).decode()}"', text)
    return text.replace("ptr(", "ptr addrspace(")


def split(text: str, separator: str = ", ") -> list[str]:
    parts = text.split(separator)
    if not _BRACKET.search(text):
        return parts
    merged, start, depth = [], 0, 0
    for end, part in enumerate(parts, 1):
        for bracket in _BRACKET.findall(part):
            depth += 1 if bracket in "([{<" else -1
        if not depth:
            merged.append(separator.join(parts[start:end]))
            start = end
    return merged


def closing(text: str, start: int = 0) -> int:
    """Gives the place after the first group of brackets from `start` on."""
    depth = 0
    for found in _BRACKET.finditer(text, start):
        depth += 1 if found[0] in "([{<" else -1
        if not depth:
            return found.end()
    raise ValueError(f"a bracket is not closed in `{text[:80]}`")


def leading_type(text: str) -> str:
    word = text.partition(" ")[0]
    return text[: closing(text)] if _BRACKET.search(word) else word.removesuffix(",")


def typed(text: str) -> Typed:
    """Gives an operand's type and value, and leaves out the attributes between them."""
    if text[0] not in "[{<t" and text[-1] not in ")]}>":
        return text[: text.index(" ")], text[text.rindex(" ") + 1 :]
    kind, *words = split(text, " ")
    starts = (k for k, word in enumerate(words) if word in _CONSTANT_OPCODES)
    return kind, " ".join(words[next(starts, -1) :])


@dataclass(slots=True)
class Instruction:
    text: str
    name: str
    opcode: str
    flags: list[str]
    metadata: str
    operands: list[Typed] = field(default_factory=list)
    type: str = ""
    """The instruction converts to, loads, allocates, indexes or returns this type, if written."""
    labels: list[str] | tuple[()] = ()
    detail: str = ""
    """The detail is a predicate, a callee, an atomic operation, or an aggregate's indices."""
    attributes: str = ""
    signature: str = ""
    """A call whose parameters end in `...` has their types here, in parentheses."""
    bundles: list[tuple[str, list[Typed]]] | tuple[()] = ()
    entity: int = 0

    def attached(self, kind: str) -> str:
        return self.metadata.partition(f"{kind} ")[2].partition(",")[0]


def blocks_of(body: str, first_label: str) -> Iterator[tuple[str, list[Instruction]]]:
    for block in _CONTINUATION.sub("", body).strip("\n").split("\n\n"):
        lines, label = block.split("\n"), first_label
        if not block.startswith(" "):
            label = "%" + lines.pop(0).partition(":")[0]
        yield label, [_instruction(line) for line in lines]


def _instruction(line: str) -> Instruction:
    line, _, metadata = line.partition(", !")
    head = _HEAD.match(line)
    if head is None or (parse := _PARSERS.get(head[3])) is None:
        raise ValueError(f"unknown instruction `{unguard(line).strip()[:80]}`")
    name, tail, opcode, flags = head.groups("")
    instruction = Instruction(line[2:], name, opcode, (flags + tail).split(), metadata)
    parse(instruction, line[head.end() :])
    return instruction


def _plain(instruction: Instruction, rest: str) -> None:
    instruction.operands = [typed(part) for part in split(rest) if not part.startswith("align ")]


def _binary(instruction: Instruction, rest: str) -> None:
    first, second = split(rest)
    left = typed(first)
    instruction.operands, instruction.type = [left, (left[0], second)], left[0]


def _comparison(instruction: Instruction, rest: str) -> None:
    instruction.detail, _, rest = rest.partition(" ")
    _binary(instruction, rest)


def _cast(instruction: Instruction, rest: str) -> None:
    value, _, instruction.type = rest.rpartition(" to ")
    instruction.operands = [typed(value)]


def _with_type(instruction: Instruction, rest: str) -> None:
    instruction.type, *parts = split(_unordered(instruction, rest))
    instruction.operands = [typed(x) for x in parts if not x.startswith(("align ", "addrspace("))]
    if "addrspace(" in rest and instruction.opcode == "alloca":
        instruction.detail = parts[-1].removeprefix("addrspace")


def _store(instruction: Instruction, rest: str) -> None:
    _plain(instruction, _unordered(instruction, rest))


def _unordered(instruction: Instruction, rest: str) -> str:
    if "atomic" not in instruction.flags:
        return rest
    instruction.flags += filter(None, _ORDERING.findall(rest))
    return _ORDERING.sub("", rest)


def _atomic(instruction: Instruction, rest: str) -> None:
    if instruction.opcode == "atomicrmw":
        instruction.detail, _, rest = rest.partition(" ")
    instruction.flags.append("atomic")
    _store(instruction, rest)


def _phi(instruction: Instruction, rest: str) -> None:
    kind = instruction.type = leading_type(rest)
    pairs = rest[len(kind) + 3 : -2].split(" ], [ ") if rest[len(kind) :].strip() else []
    incoming = [pair.rpartition(", ") for pair in pairs]
    instruction.operands = [(kind, value) for value, _, _ in incoming]
    instruction.labels = [label for _, _, label in incoming]


def _jump(instruction: Instruction, rest: str) -> None:
    instruction.labels = _LABEL.findall(rest)
    if rest.startswith(("within ", "from ")):
        instruction.operands = _parent_pad(rest)
    if rest.startswith(("label ", "within ", "from ")) or not rest:
        return
    instruction.operands = [tested := typed(split(rest)[0])]
    if instruction.opcode == "switch":
        instruction.operands += [(tested[0], value) for value in _CASE.findall(rest)[1:]]


def _return(instruction: Instruction, rest: str) -> None:
    instruction.operands = [] if rest == "void" else [typed(rest)]


def _aggregate(instruction: Instruction, rest: str) -> None:
    parts, count = split(rest), 1 if instruction.opcode == "extractvalue" else 2
    instruction.operands = [typed(part) for part in parts[:count]]
    instruction.detail = " ".join(parts[count:])


def _variadic_argument(instruction: Instruction, rest: str) -> None:
    pointer, instruction.type = split(rest)
    instruction.operands = [typed(pointer)]


def _pad(instruction: Instruction, rest: str) -> None:
    instruction.type = leading_type(rest) if instruction.opcode == "landingpad" else "token"
    if rest.startswith("within "):
        instruction.operands = _parent_pad(rest) + _arguments(rest[rest.index("[") + 1 : -1])


def _parent_pad(rest: str) -> list[Typed]:
    token = rest.split(" ", 2)[1]
    return [] if token == "none" else [("token", token)]


def _arguments(text: str) -> list[Typed]:
    parts = split(text) if text else []
    return [typed(part) for part in parts if not part.startswith(("metadata ", "..."))]


def _call(instruction: Instruction, rest: str) -> None:
    if instruction.opcode != "call":
        instruction.labels = _LABEL.findall(rest[rest.rindex(" to label ") :])
    end = _CALL_END.search(rest)
    if end is None:
        raise ValueError(f"unknown form of call `{unguard(rest)[:80]}`")
    instruction.attributes = end[1] or ""
    start = _opening(rest, end.start())
    *words, callee = split(rest[:start], " ")
    first = next((k for k, x in enumerate(words) if x == "asm" or x in _CONSTANT_OPCODES), None)
    if first is not None:
        words, callee = words[:first], " ".join([*words[first:], callee])
    if words[-1] in ("dso_local_equivalent", "no_cfi"):
        words.pop()
    if words[-1].startswith("("):
        instruction.signature = words.pop()
    instruction.type, instruction.detail = words[-1], callee
    if "noalias" in words:
        instruction.flags.append("noalias")
    arguments = rest[start + 1 : end.start()]
    instruction.flags += _PASSED_IN_MEMORY.findall(arguments)
    instruction.operands = _arguments(arguments)
    if end[2]:
        bundles = (each.partition("(") for each in split(end[2]))
        instruction.bundles = [(unguard(tag)[1:-1], _arguments(x[:-1])) for tag, _, x in bundles]


def _opening(text: str, end: int) -> int:
    start = text.rindex("(", 0, end)
    inner = text.count(")", start, end)
    while inner:
        before = text.rindex("(", 0, start)
        inner += text.count(")", before, start) - 1
        start = before
    return start


_JUMPS = "br switch indirectbr unreachable catchswitch catchret cleanupret"
_PLAIN = "select fneg freeze extractelement insertelement shufflevector"
_PARSERS: dict[str, Callable[[Instruction, str], None]] = {
    **dict.fromkeys(BINARY, _binary),
    **dict.fromkeys(CASTS, _cast),
    **dict.fromkeys(CALLS, _call),
    **dict.fromkeys(_JUMPS.split(), _jump),
    **dict.fromkeys(_PLAIN.split(), _plain),
    **dict.fromkeys(("icmp", "fcmp"), _comparison),
    **dict.fromkeys(("load", "getelementptr", "alloca"), _with_type),
    **dict.fromkeys(("atomicrmw", "cmpxchg"), _atomic),
    **dict.fromkeys(("ret", "resume"), _return),
    **dict.fromkeys(("extractvalue", "insertvalue"), _aggregate),
    **dict.fromkeys(("landingpad", "catchpad", "cleanuppad", "fence"), _pad),
    "store": _store,
    "phi": _phi,
    "va_arg": _variadic_argument,
}
