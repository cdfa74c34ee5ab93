"""Puts the groups of tools together."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from mcp.server import MCPServer

from anamnesis.errors import InvalidInput
from anamnesis.mcp import identity_tools, memory_tools, reader_tools
from anamnesis.mcp.tools import Reach

GROUPS = {
    "memory": memory_tools.group,
    "identity": identity_tools.group,
    "reader": reader_tools.group,
}


def build_server(reach: Reach, groups: Sequence[str] = (), **options: Any) -> MCPServer[Any]:
    """With no groups named, it serves them all."""
    if unknown := set(groups) - GROUPS.keys():
        raise InvalidInput(f"No tools are called {min(unknown)!r}. Choose {', '.join(GROUPS)}.")
    chosen = [group for name, group in GROUPS.items() if name in groups or not groups]
    server: MCPServer[Any] = MCPServer(
        "anamnesis",
        instructions="\n".join(group.instructions for group in chosen),
        version=version("anamnesis-recall"),
        log_level="WARNING",
        **options,
    )
    for group in chosen:
        group.add_to(server, reach)
    return server
