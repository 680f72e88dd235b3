"""Sums up what the user's Python functors compute, for a table's fingerprint."""

import ast
import hashlib
import inspect
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from types import CodeType, FunctionType, MethodType

from featlog.datalog import RuleSet, called_functors, program_of

_PLAIN = (bool, int, float, complex, str, bytes, type(None), re.Pattern)
_CHANGING_METHODS = ("append", "add", "update", "setdefault", "extend", "pop", "clear")


def digest_of_called(rules: RuleSet, keys: Sequence[str], functors: Mapping[str, object]) -> str:
    """Digests the code of the functors behind some relations, and what it reads of its module."""
    program = program_of(rules)
    called = {program.functor_names[key] for key in called_functors(program, keys)}
    own = {name: functors[name] for name in sorted(functors) if name in called}
    parts = list(_parts(own, None, set()))
    return hashlib.sha256(ascii(parts).encode()).hexdigest() if own else ""


def _parts(value: object, module: str | None, seen: set[int]) -> Iterator[object]:
    if isinstance(value, _PLAIN):
        yield value
    elif id(value) in seen:
        yield "..."
    else:
        for inner in _contents(inspect.unwrap(value) if callable(value) else value, module):
            own = module or getattr(value, "__module__", None)
            yield from _parts(inner, own, seen | {id(value)})


def _contents(value: object, module: str | None) -> list[object]:
    if isinstance(value, Mapping):
        return [each for pair in value.items() for each in pair]
    if isinstance(value, list | tuple):
        return [len(value), *value]
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, FunctionType) and module in (None, value.__module__):
        return _function_contents(value)
    if hasattr(value, "tobytes") and not isinstance(value, type):
        return [value.tobytes()]
    if module in (None, type(value).__module__) and hasattr(value, "__dict__"):
        return [type(value).__call__ if callable(value) else None, vars(value)]
    return [getattr(value, "__name__", type(value).__name__)]  # A library's own is not read.


def _function_contents(function: FunctionType) -> list[object]:
    codes = [function.__code__]
    for code in codes:  # It grows by the nested functions.
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
    names = {name for code in codes for name in code.co_names}
    read = {name: function.__globals__[name] for name in names & function.__globals__.keys()}
    read |= inspect.getclosurevars(function).nonlocals
    text: object
    try:  # Unlike bytecode, the text is the same in every version of Python.
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    except (OSError, SyntaxError):
        tree = None
    if tree and function.__name__ != "<lambda>":
        text = ast.unparse(tree)
        read = {name: each for name, each in read.items() if name not in set(_changed_names(tree))}
    else:
        text = [(code.co_code, code.co_names, code.co_consts) for code in codes]
    return [text, function.__defaults__, function.__kwdefaults__, dict(sorted(read.items()))]


def _changed_names(tree: ast.AST) -> Iterator[str]:
    """Lists the names that a function changes. Such a cache is no part of its definition."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Global | ast.Nonlocal):
            yield from node.names
        elif isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.value, ast.Name):
            is_stored = isinstance(node.ctx, ast.Store)
            if is_stored or getattr(node, "attr", "") in _CHANGING_METHODS:
                yield node.value.id
