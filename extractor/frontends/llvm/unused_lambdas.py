"""Finds the lambdas that a module lacks, and matches the functions of two compilations."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from ..front_end import UnitFacts
from .ir_module import Function, Module

_INTRODUCER = re.compile(
    rb"(?:(?<![\w\])\[])|(?<=return))\[(?:[^\[\];]|\[[^\[\];]*\])*\]"
    rb"(?=\s*(?:[({<\[]|->|mutable|const|noexcept|static|__attribute))"
)
_NUMBERED_CLOSURE = re.compile(r"\d\$_\d+")
_DEBUG_NODE = re.compile(r"!dbg (!\d+)")


def is_call_operator(function: Function) -> bool:
    return function.declared is not None and function.declared.name.startswith("operator()")


def may_lack_lambdas(facts: UnitFacts, module: Module, files: Iterable[str]) -> bool:
    """Tells whether some text looks like an uncompiled lambda. A wrong yes only costs time."""
    compiled = Counter(
        (facts.file_name(each.declared.path), each.declared.line)
        for each in module.definitions
        if each.declared and is_call_operator(each)
    )
    for file in files:
        path = facts.job.unit.path_of(file)
        text, line, done = path.read_bytes() if path.is_file() else b"", 1, 0
        for found in _INTRODUCER.finditer(text):
            line, done = line + text.count(b"\n", done, found.start()), found.start()
            compiled[facts.file_name(file), line] -= 1
    return min(compiled.values(), default=0) < 0


def twins(first: Module, second: Module) -> dict[Function, Function]:
    """Gives each function of the second module the same one in the first, if that has it."""
    waiting: dict[Hashable, list[Function]] = defaultdict(list)
    for function in first.functions.values():
        waiting[_identity(first, function)].append(function)
    return {
        function: alike.pop(0)
        for function in second.functions.values()
        if (alike := waiting[_identity(second, function)])
    }


def _identity(module: Module, function: Function) -> Hashable:
    """Identifies a function, though older clangs number closures in the order of compiling."""
    if not _NUMBERED_CLOSURE.search(function.symbol_text):
        return function.symbol
    places = filter(None, map(module.metadata.place, _DEBUG_NODE.findall(function.body or "")))
    return _NUMBERED_CLOSURE.sub("", function.symbol_text), max(places, default=None)
