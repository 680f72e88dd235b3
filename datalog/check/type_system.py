"""Orders the declared types by inclusion."""

from .. import mathematics
from ..record_values import Shape
from ..rule_errors import FollowingError, noting
from ..rule_schema import PRIMITIVES, RECORD, Column, TypeInfo
from .name_resolution import SHADOWED, Names


class TypeSystem:
    """Subtypes form a tree under each primitive. A type's extent is the nodes that it covers."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._declared = names.types.by_key()
        self.primitives = {name: name for name in PRIMITIVES}
        self._roots = {name: frozenset([name]) for name in PRIMITIVES}
        self._columns: dict[tuple[str, str], Column] = {}
        self._parents: dict[str, str] = {}
        for key, (name, _, _) in self._declared.items():
            with noting(names.findings, name):
                self._define(key, ())
        self._declared = {key: x for key, x in self._declared.items() if key in self._roots}
        below = {node: {node} for node in (*PRIMITIVES, *self._declared)}
        for node in self._parents:
            ancestor = node
            while ancestor in self._parents:
                ancestor = self._parents[ancestor]
                below[ancestor].add(node)
        self.extents = {
            key: frozenset(node for root in roots for node in below[root])
            for key, roots in self._roots.items()
        }
        self.shapes = {
            key: self._shapes(key) for key, x in self._declared.items() if x.item.branches
        }
        self.branches = {
            x.name: (key, x) for key, own in self.shapes.items() for x in own if x.name
        }
        self.functors = {
            mathematics.PREFIX + name: [self.column("", "float") for _ in (*each.parameters, "")]
            for name, each in mathematics.FUNCTIONS.items()
        }
        """Holds the parameters of each functor, followed by its result."""
        for key, (_, item, scope) in names.functors.by_key().items():
            written = (*item.parameters, item.result)
            self.functors[key] = [self.column("", names.resolve_type(x, scope)) for x in written]
        self.info = {
            key: TypeInfo(name, self.primitives[key], item.doc, item.name.at, item.annotations)
            for key, (name, item, _) in self._declared.items()
        }

    def column(self, name: str, type_key: str) -> Column:
        if (name, type_key) not in self._columns:
            if type_key not in self.extents:
                raise FollowingError(type_key)
            about = self.primitives[type_key], self.extents[type_key]
            self._columns[name, type_key] = Column(name, type_key.removeprefix(SHADOWED), *about)
        return self._columns[name, type_key]

    def narrowest(self, extent: frozenset[str]) -> str:
        covering = (key for key, other in self.extents.items() if extent <= other)
        return min(covering, key=lambda key: len(self.extents[key]))

    def _shapes(self, key: str) -> list[Shape]:
        _, item, scope = self._declared[key]
        shapes = []
        for branch, fields in item.branches:
            columns: dict[str, Column] = {}
            for name, of in fields:
                if name.text in columns:
                    raise name.at.error(f"there are two fields named `{name.text}`")
                columns[name.text] = self.column(name.text, self._names.resolve_type(of, scope))
            own = branch.text and self._names.branches.resolve(branch, scope)
            shapes.append(Shape(own, tuple(columns.values())))
        return shapes

    def _define(self, key: str, path: tuple[str, ...]) -> None:
        if key in self._roots:
            return
        name, item, scope = self._declared[key]
        if item.branches:
            self.primitives[key], self._roots[key] = RECORD, frozenset([key])
            return
        if key in path:
            raise item.name.at.error(f"the type `{name}` is defined in terms of itself")
        members = [self._names.resolve_type(member, scope) for member in item.members]
        for member, written in zip(members, item.members, strict=True):
            self._define(member, (*path, key))
            if self.primitives[member] != self.primitives[members[0]]:
                raise written.at.error(
                    f"the union `{name}` mixes {self.primitives[members[0]]} "
                    f"and {self.primitives[member]}",
                    "all members of a union need the same primitive type",
                )
        roots = frozenset(root for member in members for root in self._roots[member])
        if self.primitives[members[0]] == RECORD and (item.is_subtype or len(members) > 1):
            raise item.members[0].at.error("a type of record has no subtypes and is in no union")
        if item.is_subtype:
            if len(roots) > 1:
                raise item.members[0].at.error(f"`{name}` cannot be a subtype of a union")
            (self._parents[key],) = roots
            roots = frozenset([key])
        self.primitives[key] = self.primitives[members[0]]
        self._roots[key] = roots
