"""Instantiates components and resolves names, keeping the user's apart from the library's."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, NamedTuple, TypeVar

from .. import mathematics
from ..rule_errors import Findings, FollowingError, Source, did_you_mean, noting, plural
from ..rule_schema import PRIMITIVES
from ..syntax import tree
from .file_scopes import FileScopes

SHADOWED = "library:"  # starts the key of a library name that the user has declared too
_Declaration = TypeVar(
    "_Declaration",
    tree.RelationDeclaration,
    tree.TypeDeclaration,
    tree.FunctorDeclaration,
    tree.Branch,
)
# The others change only how Soufflé gets to its result.
_PRAGMAS = {
    "fact-dir": "give -F",
    "output-dir": "give -D",
    "include-dir": "give -I",
    "macro": "write `#define`",
    "libraries": "give --functors",
    "provenance": "see `featlog explain`",
    "legacy": "types are checked all the same",
}
_KEYWORDS = {"type": ".type", "branch": ".type", "functor": ".functor"}
_Components = Mapping[tuple[bool, str], tree.Component]


@dataclass(frozen=True)
class Scope:
    """A scope says where an item stands once components are instantiated."""

    prefixes: tuple[str, ...] = ()  # of the enclosing instances, innermost first
    in_library: bool = False  # whether the library made the outermost instance
    parameters: Mapping[str, tuple[tree.Name, Scope]] = field(default_factory=dict)
    components: tuple[_Components, ...] = ()  # those in sight, innermost first
    home: Source | None = None  # the file that made the outermost instance

    def qualify(self, name: str) -> str:
        return self.prefixes[0] + name if self.prefixes else name


class Declared(NamedTuple, Generic[_Declaration]):
    name: str
    item: _Declaration
    scope: Scope


class Namespace(Generic[_Declaration]):
    """Holds the relations, or the types, each under its owner and its qualified name."""

    def __init__(self, noun: str, files: FileScopes, lost: Collection[str]) -> None:
        self.noun, self._files, self._lost = noun, files, lost
        self.entries: dict[tuple[bool, str], Declared[_Declaration]] = {}

    def declare(self, item: _Declaration, scope: Scope) -> None:
        name = _declared_name(self.noun, item.name, scope, self._files)
        if earlier := self.entries.get((scope.in_library, name)):
            raise item.name.at.error(
                f"the {self.noun} `{name}` is declared twice",
                f"the first declaration is at {earlier.item.name.at}",
            )
        self.entries[scope.in_library, name] = Declared(name, item, scope)

    def key(self, in_library: bool, name: str) -> str:
        return SHADOWED + name if in_library and (False, name) in self.entries else name

    def by_key(self) -> dict[str, Declared[_Declaration]]:
        return {self.key(*place): entry for place, entry in self.entries.items()}

    def resolve(self, name: tree.Name, scope: Scope) -> str:
        for prefix in scope.prefixes:
            if (place := (scope.in_library, prefix + name.text)) in self.entries:
                return self.key(*place)
        for owner in _owners(name, scope):
            text = name.text if owner else self._files.spelling(self.noun, name)
            if text and (owner, text) in self.entries:
                return self.key(owner, text)
        if self.noun == "functor" and name.text in mathematics.FUNCTIONS:
            return mathematics.PREFIX + name.text
        _check_not_lost(name, self._lost)
        if (self.noun, name.text) == ("functor", "pow"):
            raise name.at.error("unknown functor `pow`", "a power is written `x ^ y`")
        known: list[str] = [
            full.removeprefix(prefix)
            for _, full in self.entries
            for prefix in (*scope.prefixes, "")
        ]
        known += {"type": PRIMITIVES, "functor": mathematics.FUNCTIONS}.get(self.noun, ())
        raise name.at.error(
            f"unknown {self.noun} `{name.text}`",
            did_you_mean(name.text, known)
            or f"declare it with `{_KEYWORDS.get(self.noun, '.decl')}`, or include its file",
        )


def _declared_name(noun: str, name: tree.Name, scope: Scope, files: FileScopes) -> str:
    if scope.prefixes or scope.in_library:
        return scope.qualify(name.text)
    return files.spelling(noun, name) or name.text


def _check_not_lost(name: tree.Name, lost: Collection[str]) -> None:
    """Keeps one error from causing many. A `*` stands for whatever a missing file declares."""
    if any(part in lost for part in (*name.text.split("."), "*")):
        raise FollowingError(name.text)


def _owners(name: tree.Name, scope: Scope) -> tuple[bool, ...]:
    """Gives the owners whose names a file sees, in order. True stands for the library."""
    if not name.at.source.in_library:
        return False, True
    return (True,) if scope.in_library else (True, False)


class Names:
    """Holds every item of a program, with components flattened away."""

    def __init__(self, items: Sequence[tree.Item], findings: Findings | None = None) -> None:
        self.files, self.findings = FileScopes(items), findings
        self._lost = findings.lost if findings else set()
        shared = self.files, self._lost
        self.relations: Namespace[tree.RelationDeclaration] = Namespace("relation", *shared)
        self.types: Namespace[tree.TypeDeclaration] = Namespace("type", *shared)
        self.branches: Namespace[tree.Branch] = Namespace("branch", *shared)
        self.functors: Namespace[tree.FunctorDeclaration] = Namespace("functor", *shared)
        self._pragmas: list[tree.Name] = []
        self.rules: list[tuple[tree.Rule | tree.UnparsedRule, Scope]] = []
        self.directives: list[tuple[tree.Directive, Scope]] = []
        self._instances: dict[tuple[bool, str], tree.Name] = {}
        self._expanding: list[tree.Component] = []
        self.instantiated: set[tree.Name] = set()
        self.used_by_library: set[tree.Name] = set()
        self.components = components = _components_among(items, self.files)
        scopes = {
            owner: Scope(in_library=owner, components=(components,)) for owner in (False, True)
        }
        for item in items:
            if tree.place_of(item).source.in_library:
                self._add(item, scopes[True], frozenset())
                continue
            with noting(findings, *([item.name.text] if type(item) is tree.Instantiation else ())):
                if isinstance(item, tree.Override):
                    raise item.relation.at.error("`.override` belongs inside a component")
                self._add(item, scopes[False], frozenset())
        self.warnings = list(self._shadow_warnings(components))
        self.warnings += [
            name.at.describe("warning", f"this `.pragma` is ignored; {_PRAGMAS[name.text]}")
            for name in self._pragmas
            if name.text in _PRAGMAS
        ]

    def hides_any(self) -> bool:
        spaces = self.relations.entries, self.types.entries
        return any((True, name) in space for space in spaces for own, name in space if not own)

    def resolve_type(self, name: tree.Name, scope: Scope) -> str:
        name, outer = _substitute(name, scope)
        if name.text in PRIMITIVES:
            return name.text
        if any((scope.in_library, p + name.text) in self.types.entries for p in scope.prefixes):
            return self.types.resolve(name, scope)
        return self.types.resolve(name, outer)

    def _add(self, item: tree.Item, scope: Scope, overridden: frozenset[str]) -> None:
        if isinstance(item, tree.Rule):
            if overridden:
                item = item._replace(heads=tuple(h for h in item.heads if h.name not in overridden))
            self.rules.append((item, scope))
        elif isinstance(item, tree.UnparsedRule):
            if item.head not in overridden:
                self.rules.append((item, scope))
        elif isinstance(item, tree.RelationDeclaration):
            self.relations.declare(item, scope)
        elif isinstance(item, tree.TypeDeclaration):
            if item.name.text in PRIMITIVES:
                raise item.name.at.error(f"`{item.name.text}` is a built-in type")
            self.types.declare(item, scope)
            for branch in (branch for branch in item.branches if branch.name.text):
                self.branches.declare(branch, scope)
        elif isinstance(item, tree.FunctorDeclaration):
            self.functors.declare(item, scope)
        elif isinstance(item, tree.Pragma):
            self._pragmas.append(item.name)
        elif isinstance(item, tree.Directive):
            self.directives.append((item, scope))
        elif isinstance(item, tree.Instantiation):
            name = _declared_name("instance", item.name, scope, self.files)
            scope = scope if scope.home else replace(scope, home=item.name.at.source)
            if earlier := self._instances.get((scope.in_library, name)):
                raise item.name.at.error(
                    f"the instance `{name}` is declared twice", f"the first is at {earlier.at}"
                )
            self._instances[scope.in_library, name] = item.name
            self._expand(item.component, scope, (f"{name}.", *scope.prefixes), frozenset())

    def _expand(
        self,
        use: tree.ComponentUse,
        scope: Scope,
        prefixes: tuple[str, ...],
        overridden: frozenset[str],
    ) -> tuple[dict[str, tree.RelationDeclaration], _Components]:
        """Adds a component's items; returns the relations and components that an heir gets."""
        component, in_sight = self._find_component(*_substitute(use.name, scope))
        if len(use.arguments) != len(component.parameters):
            raise use.name.at.error(
                f"`{component.name.text}` takes {plural(len(component.parameters), 'parameter')}, "
                f"not {len(use.arguments)}"
            )
        # A parameter lets a component hold an instance of itself, to a finite depth.
        if sum(open_one is component for open_one in self._expanding) > 8:
            raise use.name.at.error(f"`{component.name.text}` contains or inherits from itself")
        self._expanding.append(component)
        self.instantiated.add(component.name)
        if scope.in_library:
            self.used_by_library.add(component.name)
        arguments = {
            parameter.text: _substitute(argument, scope)
            for parameter, argument in zip(component.parameters, use.arguments, strict=True)
        }
        nested = dict(_components_among(component.items))
        inner = replace(
            scope,
            prefixes=prefixes,
            parameters={**scope.parameters, **arguments},
            components=(nested, *in_sight),
        )
        overrides = [item.relation for item in component.items if isinstance(item, tree.Override)]
        relations: dict[str, tree.RelationDeclaration] = {}
        for base in component.bases:
            hidden = overridden | {name.text for name in overrides}
            base_relations, base_components = self._expand(base, inner, prefixes, hidden)
            relations |= base_relations
            nested.update({**base_components, **nested})
        for name in overrides:
            _check_override(name, relations)
        for item in component.items:
            self._add(item, inner, overridden)
            if isinstance(item, tree.RelationDeclaration):
                relations[item.name.text] = item
        self._expanding.pop()
        return relations, nested

    def _find_component(
        self, name: tree.Name, scope: Scope
    ) -> tuple[tree.Component, tuple[_Components, ...]]:
        for depth, components in enumerate(scope.components):
            for owner in _owners(name, scope):
                is_own = components is self.components and not owner
                text = self.files.spelling("component", name) if is_own else name.text
                if text and (component := components.get((owner, text))):
                    return component, scope.components[depth:]
        _check_not_lost(name, self._lost)
        known = [text for components in scope.components for _, text in components]
        raise name.at.error(f"unknown component `{name.text}`", did_you_mean(name.text, known))

    def _shadow_warnings(self, components: _Components) -> Iterator[str]:
        instances = self._instances
        for noun, names in (
            ("relation", {place: e.item.name for place, e in self.relations.entries.items()}),
            ("type", {place: e.item.name for place, e in self.types.entries.items()}),
            ("component", {place: component.name for place, component in components.items()}),
            ("instance", instances),
        ):
            for (in_library, spelling), name in names.items():
                if in_library or name.at.source.package or "." in spelling:
                    continue
                if (True, text := name.text) in names:
                    yield name.at.describe(
                        "warning",
                        f"`{text}` hides the library's {noun} of that name",
                        "yours is seen in this file, in those that it includes and in those that "
                        "include it; rename it to use both",
                    )


def _substitute(name: tree.Name, scope: Scope) -> tuple[tree.Name, Scope]:
    return scope.parameters.get(name.text, (name, scope))


def _components_among(items: Sequence[tree.Item], files: FileScopes | None = None) -> _Components:
    components: dict[tuple[bool, str], tree.Component] = {}
    for item in items:
        if isinstance(item, tree.Component):
            in_library = item.name.at.source.in_library
            spelling = files.spelling("component", item.name) if files and not in_library else None
            place = (in_library, spelling or item.name.text)
            if place in components:
                raise item.name.at.error(
                    f"the component `{item.name.text}` is declared twice",
                    f"the first declaration is at {components[place].name.at}",
                )
            components[place] = item
    return components


def _check_override(name: tree.Name, inherited: Mapping[str, tree.RelationDeclaration]) -> None:
    if name.text not in inherited:
        raise name.at.error(
            f"no base component declares `{name.text}`", did_you_mean(name.text, inherited)
        )
    if "overridable" not in inherited[name.text].qualifiers:
        raise name.at.error(
            f"`{name.text}` cannot be overridden",
            f"add `overridable` to its declaration at {inherited[name.text].name.at}",
        )
