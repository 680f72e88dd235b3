"""Makes GCC dump the functions that the user's build discards, by taking their addresses."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from ...facts.unit_result import Keep
from ...reachability import reachable
from ...toolchain.dwarf import DebugInfo
from ...toolchain.gcc_spelling import unescaped
from ...toolchain.invocation import APPENDIX
from ...toolchain.processes import CompileError
from ..kept_functions import compile_kept
from .dump_compilation import Compilation, Dumps, dump_despite_errors, dump_unit
from .dump_reader import DumpedFunction

_LINES_PER_NAME = 2

_CALLEE, _ADDRESS = (re.compile(rf"{mark}([\w$.]+)D_\d") for mark in ("gimple_call <", "&"))
_ANY_NAME = re.compile(r"([\w$.]+)D_\d")
_IN_APPENDIX = re.compile(rf"^{re.escape(APPENDIX)}:(\d+):(?:\d+:)? error: ", re.MULTILINE)
_IN_FUNCTION = re.compile(r"(?:In function|inlined from) .([\w$]+)")
_MISMATCHED_CALLEE = re.compile(r".always_inline. .([\w$]+).: target specific option mismatch")
_TARGET = re.compile(r"\btarget \(.*?\)")


def dump_kept(compilation: Compilation, keep: Keep) -> tuple[Dumps, dict[str, CompileError]]:
    """Dumps the kept functions, and gives those that had to be left out with GCC's complaints."""
    keep = keep._replace(others=tuple(name for name in keep.others if "." not in name))
    compilation = replace(compilation, flags=[*compilation.flags, *keep.flags])
    culprits = _Culprits(_keeping(compilation, keep.names))
    dumps, refused = compile_kept(
        keep, lambda names: dump_unit(_keeping(compilation, names)), culprits.among
    )
    return dumps or Dumps("", DebugInfo(""), [], None), refused


def context_of(functions: Sequence[DumpedFunction], names: Iterable[str]) -> set[str]:
    """Gives the named functions, all that they lead to, and those that mention any of these."""
    by_name = {function.name: function for function in functions}
    starts = by_name.keys() & names
    reached = set(reachable(starts, lambda name: by_name.keys() & _mentions(by_name[name])))
    return reached | {each.name for each in functions if not reached.isdisjoint(_mentions(each))}


def _mentions(function: DumpedFunction) -> set[str]:
    """Finds the names in a body. GCC 11 prints neither a function's uid nor the `&` before it."""
    patterns = (_ANY_NAME,) if function.uid is None else (_CALLEE, _ADDRESS)
    return {name for pattern in patterns for name in pattern.findall(function.text)}


def _keeping(compilation: Compilation, names: Sequence[str]) -> Compilation:
    # Redeclaring a C99 inline function makes this unit the one that compiles it.
    lines = (
        f"#undef {name}\nextern __typeof__({name}) {name}; void *featlog_{k} = (void *){name};\n"
        for k, name in enumerate(names)
    )
    return replace(compilation, appendix="".join(lines) + "\n")


class _Culprits:
    """Finds failing functions in bulk: GCC stops at the first, and a header may have hundreds."""

    def __init__(self, compilation: Compilation) -> None:
        self._compilation = compilation

    def among(self, names: Sequence[str], error: CompileError) -> dict[str, CompileError]:
        said = unescaped(str(error))
        if found := _IN_APPENDIX.search(said):
            place = min((int(found[1]) - 1) // _LINES_PER_NAME, len(names) - 1)
            return {names[place]: error}
        blamed = set(_IN_FUNCTION.findall(said.partition("error: ")[0])[-1:])
        if callees := _MISMATCHED_CALLEE.findall(said):
            blamed = self._leading_to(blamed | self._mismatched_alike(blamed, callees))
        elif blamed.isdisjoint(names):
            blamed = self._leading_to(blamed)
        return dict.fromkeys(blamed.intersection(names), error)

    def _mismatched_alike(self, blamed: Collection[str], callees: Collection[str]) -> set[str]:
        """Finds the callers of `always_inline` functions whose targets clash as those blamed do."""
        functions = self._functions
        targets = {name: tuple(_TARGET.findall(f.attributes)) for name, f in functions.items()}
        failing = {(targets.get(f), targets.get(g)) for f in blamed for g in callees}
        return {
            caller
            for callee, callers in self._users.items()
            if "always_inline" in functions[callee].attributes
            for caller in callers
            if (targets[caller], targets[callee]) in failing
            and "always_inline" not in functions[caller].attributes
        }

    def _leading_to(self, names: Collection[str]) -> set[str]:
        return set(reachable(names, lambda name: self._users.get(name, ())))

    @cached_property
    def _functions(self) -> Mapping[str, DumpedFunction]:
        before_inlining = dump_despite_errors(replace(self._compilation, gcc_pass="cfg"))
        return {function.name: function for function in before_inlining}

    @cached_property
    def _users(self) -> Mapping[str, set[str]]:
        users = defaultdict(set)
        for name, function in self._functions.items():
            for other in self._functions.keys() & _mentions(function):
                users[other].add(name)
        return users
