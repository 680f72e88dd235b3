"""Walks a directed graph that is given as a function from a node to its successors."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Node = TypeVar("Node")


def reachable(starts: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """Lists the starts and all that they lead to, in postorder. A cycle is cut where it closes."""
    ordered, seen, path, waiting = list[Node](), set[Node](), list[Node](), [iter(starts)]
    while waiting:
        node = next((each for each in waiting[-1] if each not in seen), None)
        if node is not None:
            seen.add(node)
            path.append(node)
            waiting.append(iter(successors(node)))
        else:
            waiting.pop()
            if path:
                ordered.append(path.pop())
    return ordered
