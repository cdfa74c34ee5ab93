"""Edits and retries make a conversation a tree, of which one branch was kept."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

Node = TypeVar("Node", bound=Hashable)


def active_branch(
    parents: Mapping[Node, Node | None], leaf: Node | None, recency: Callable[[Node], Any]
) -> list[Node]:
    """From the root to `leaf`, or to the newest leaf if that is not in the tree."""
    if leaf not in parents:
        inner = set(parents.values())
        leaves = [each for each in parents if each not in inner] or list(parents)
        leaf = max(reversed(leaves), key=recency, default=None)
    visited: dict[Node, None] = {}
    while leaf is not None and leaf in parents and leaf not in visited:
        visited[leaf] = None
        leaf = parents[leaf]
    return list(visited)[::-1]
