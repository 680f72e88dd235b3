"""States the role of each node of a tree, and its keywords and punctuation."""

from collections.abc import Iterator

from tree_sitter import Node

from .parse_facts import LEAVES, SKIPPED, TreeWriter, plain

# The grammars of C and C++ have different words for these.
_SAME_ROLES = {"indices": "index"}


class RoleWriter(TreeWriter):
    def write(self, root: Node, first_line: int) -> None:
        super().write(root, first_line)
        pending = [root]
        while pending:
            node = pending.pop()
            entity, position, children = self._entities[node.id], 0, 0
            for part, role in self._parts_of(plain(node)):
                if part.is_named:
                    children += 1
                    pending.append(part)
                    if role:
                        self._out.add("parse_role", self._entities[part.id], role)
                else:
                    position += 1
                    relation = "parse_keyword" if part.type.isidentifier() else "parse_punctuation"
                    self._out.add(relation, entity, position, children, part.type)

    def _parts_of(self, node: Node) -> Iterator[tuple[Node, str | None]]:
        """Gives a node's children and tokens in order, with those of children that have no node."""
        pending = [] if node.type in LEAVES else _with_roles(node, None)
        while pending:
            part, role = pending.pop()
            if part.is_missing or part.type in SKIPPED or part.type.isspace():
                continue
            if not part.is_named or part.id in self._entities:
                yield part, role
            elif plain(part) == part:
                pending += _with_roles(part, role)


def _with_roles(node: Node, inherited: str | None) -> list[tuple[Node, str | None]]:
    """Lists the children, last first. In `if (int n = f(); n)`, only `n` is the condition."""
    parts = []
    for place, child in enumerate(node.children):
        own = node.field_name_for_child(place)
        role = own if own == "initializer" or not inherited else inherited
        parts.append((child, _SAME_ROLES.get(role or "", role)))
    return parts[::-1]
