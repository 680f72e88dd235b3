"""Tells which functions the compiler has made of others, by their symbols and by who names them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from .ir_module import Function, Module
from .ir_names import plain_name

_SYMBOL = re.compile(r"@[^\s,()]+")
_OUTLINED = re.compile(
    r"(?<!\.)\.(?:omp[._]|__await_suspend_wrapper|cold\.\d+$)"
    r"|^__(?:omp_offloading_|omp_outlined|captured_stmt|.+_block_invoke)"
)
"""Matches the bodies of OpenMP regions and of blocks, their helpers, and cold parts."""
_OF_COROUTINE = re.compile(r"(.+)\.(?:resume|destroy|cleanup)(?:\.\d+)*")
_COPY = re.compile(r"(.+?)\.(?:specialized|noalloc)(?:\.\d+)?")
_RESOLVER = re.compile(r"(.+)\.resolver")


class Origins:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._by_name = {plain_name(each.symbol): each for each in module.definitions}
        self.made_of: dict[Function, list[Function]] = {}
        """Gives each function that the compiler made those whose code it holds, if any."""
        self.resolvers: set[Function] = set()
        self.defaults: dict[Function, Function] = {}
        self._add_versions()
        self._add_parts()

    def _add_versions(self) -> None:
        for ifunc, resolver in self._module.resolvers.items():
            if not (resolver and (found := _RESOLVER.fullmatch(plain_name(resolver.symbol)))):
                continue
            versions = [each for each in self._named_in(resolver) if each.body is not None]
            suffixes = {each: plain_name(each.symbol).removeprefix(found[1]) for each in versions}
            defaults = (x for x, end in suffixes.items() if not end or end.startswith(".default"))
            whole = next(defaults, ifunc)
            self.resolvers.add(resolver)
            self.made_of |= {each: [whole] for each in (*versions, resolver) if each is not whole}
            if whole is not ifunc:
                self.defaults[ifunc] = whole

    def _add_parts(self) -> None:
        parts = {each for name, each in self._by_name.items() if self._is_part(name)}
        users: dict[Function, list[Function]] = defaultdict(list)
        for function in self._module.definitions if parts else ():
            for part in parts.intersection(self._named_in(function)):
                users[part].append(function)
        for name, function in self._by_name.items():
            if function in parts:
                # Where the whole has been inlined, its callers name the part.
                named = self._by_name.get(name.partition(".")[0])
                wholes = [named, *_roots(function, users, parts)]
                self.made_of[function] = [x for x in dict.fromkeys(wholes) if x and x not in parts]
            elif (found := _COPY.fullmatch(name)) and found[1] in self._by_name:
                self.made_of[function] = [self._by_name[found[1]]]

    def _is_part(self, name: str) -> bool:
        if found := _OF_COROUTINE.fullmatch(name):  # Some languages call a method `Type.destroy`.
            return found[1] in self._by_name or name.startswith(("_Z", "?"))
        return bool(_OUTLINED.search(name))

    def _named_in(self, function: Function) -> list[Function]:
        found = map(self._module.function_named, _SYMBOL.findall(function.body or ""))
        return list(dict.fromkeys(filter(None, found)))


def _roots(
    part: Function, users: Mapping[Function, list[Function]], parts: set[Function]
) -> Iterator[Function]:
    """Gives the functions that name a part, themselves or through other parts."""
    reached = [part]
    for each in reached:  # It grows.
        for user in users.get(each, ()):
            if user not in parts:
                yield user
            elif user not in reached:
                reached.append(user)
