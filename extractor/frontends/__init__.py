"""Registers the front ends, and chooses those that a unit needs for some facts."""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from featlog.datalog import Relation, RuleSet

from ..facts.fact_columns import Layout
from ..facts.fact_schema import declaration_of, library_relation, needed_by_all
from ..toolchain.compiler import Compiler
from ..toolchain.gcc import Gcc
from .c_source.source_front_end import CSource
from .decisions import Decisions, Remarks
from .front_end import FrontEnd, UnavailableError
from .gimple_dump import GimpleDump
from .gimple_plugin import GimplePlugin
from .llvm import ClangSource, LlvmIr
from .machine import ClangMachineCode, MachineCode
from .parse_tree import ParseRoles, ParseTree, ParseTreeAlone
from .profile import Profile
from .source_text import Outline, SourceTokens, SourceTokensAlone

_WITHOUT_COMPILER: list[FrontEnd] = [ParseTreeAlone(), SourceTokensAlone()]

FRONT_ENDS: list[FrontEnd] = [
    GimplePlugin(),
    GimpleDump(),
    ClangSource(),
    LlvmIr(),
    CSource(),
    ParseTree(),
    ParseRoles(),
    Outline(),
    SourceTokens(),
    *_WITHOUT_COMPILER,
    Decisions(),
    Remarks(),
    MachineCode(),
    ClangMachineCode(),
    Profile(),
]
"""Of several front ends that would do, the first is used. They also read in this order."""


def languages_by_suffix(*kinds: type[Compiler]) -> dict[str, str]:
    """Gives the languages that can be read with any of these kinds of compiler."""
    able = (x for x in FRONT_ENDS if x.finds_rows and any(map(x.goes_with, kinds)))
    languages = (item for front_end in able for item in front_end.languages.items())
    return {suffix: language for language, suffixes in languages for suffix in suffixes}


def layout_for(rules: RuleSet, outputs: Iterable[str]) -> Layout:
    return _layout_for(rules, tuple(outputs))


@lru_cache(maxsize=32)
def _layout_for(rules: RuleSet, outputs: tuple[str, ...]) -> Layout:
    layout = {}
    inputs = sorted(rules.inputs_for(outputs))
    needed = needed_by_all(rules, outputs)
    for relation in (rules.relations[key] for key in inputs):
        if is_users_input(relation):
            continue
        declared = declaration_of(rules, relation)._replace(is_optional=relation.key not in needed)
        layout[relation.name] = declared
        if declared.hashed:
            layout[declared.hashed] = declaration_of(
                rules, library_relation(rules, declared.hashed)
            )
    return layout


def is_users_input(relation: Relation) -> bool:
    """Tells whether the user is to give a relation's facts, since no front end states them."""
    if relation.in_library:
        return False
    file = relation.location.path.resolve()
    return not any(each.states(file) for each in FRONT_ENDS)


def is_at_hand(relation: Relation, compiler: type[Compiler] = Gcc) -> bool:
    """Tells whether a relation's facts need neither another compiler nor a second build."""
    file = relation.location.path.resolve()
    stating = [each for each in FRONT_ENDS if each.states(file)]
    return not stating or any(x.goes_with(compiler) and not x.repeats_build for x in stating)


def needs_own_build(rules: RuleSet, key: str) -> bool:
    """Tells whether a relation reads facts that only the user's own build can give."""
    files = {declared.file for declared in layout_for(rules, [key]).values()}
    return any(each.repeats_build and any(map(each.states, files)) for each in FRONT_ENDS)


class Choice(NamedTuple):
    front_ends: tuple[FrontEnd, ...]
    lack: UnavailableError | None


def front_ends_for(language: str, layout: Layout, compiler: Compiler) -> Choice:
    able = [x for x in FRONT_ENDS if language in x.languages and x.goes_with(type(compiler))]
    lack = None
    while any(front_end.finds_rows for front_end in able):
        ready = []
        try:
            for front_end in _fewest(able, layout):
                ready.append(front_end.prepare(compiler, language))
            return Choice(tuple(ready), lack)
        except UnavailableError as error:
            able.remove(front_end)
            lack = lack or error
    return Choice((), lack)


def without_compiler(layout: Layout) -> tuple[FrontEnd, ...]:
    """Chooses the front ends that read a snippet which does not compile."""
    return _fewest(_WITHOUT_COMPILER, layout)


def _fewest(able: Sequence[FrontEnd], layout: Layout) -> tuple[FrontEnd, ...]:
    """Chooses the fewest front ends that state all that any can. One of them finds the rows."""
    files = dict.fromkeys(declared.file for declared in layout.values())
    chosen: list[FrontEnd] = []
    for stating in sorted(([each for each in able if each.states(f)] for f in files), key=len):
        if not any(each in chosen for each in stating):
            chosen += stating[:1]
    if not any(each.finds_rows for each in chosen):
        chosen.append(able[0])
    return tuple(each for each in able if each in chosen)


def unstated(layout: Layout, readers: Collection[str]) -> Sequence[str]:
    named = [front_end for front_end in FRONT_ENDS if front_end.name in readers]
    files = {declared.file for declared in layout.values()}
    stated = {file for file in files if any(each.states(file) for each in named)}
    return [
        name
        for name, declared in layout.items()
        if not declared.is_optional and declared.file not in stated
    ]


def providers_of(relations: Iterable[str], layout: Layout) -> list[str]:
    """Gives what messages call the first front end that states each relation."""
    files = dict.fromkeys(layout[name].file for name in relations)
    firsts = (next((each for each in FRONT_ENDS if each.states(f)), None) for f in files)
    return list(dict.fromkeys(each.title or each.name for each in firsts if each))
