"""Puts the groups of tools together."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from mcp import MCPError
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import Tool

from anamnesis.errors import InvalidInput
from anamnesis.mcp import identity_tools, memory_tools, reader_tools, research_tools
from anamnesis.mcp.tools import Reach, is_absent
from anamnesis.repositories import space_of_repository

GROUPS = {
    "memory": memory_tools.group,
    "identity": identity_tools.group,
    "reader": reader_tools.group,
    "research": research_tools.group,
}
ROOTS_SECONDS = 2


class _Server(MCPServer[Any]):
    folder: Path | None = None

    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        for tool in tools:
            tool.input_schema = _lean(tool.input_schema)
            tool.output_schema = tool.output_schema and _lean(tool.output_schema)
        return tools

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> Any:
        schema = next((t.input_schema for t in await super().list_tools() if t.name == name), {})
        required = schema.get("required", ())
        given = {k: v for k, v in arguments.items() if k in required or not is_absent(v)}
        if self.folder and "space" in schema.get("properties", ()) and "space" not in given:
            folders = await _roots(context) or [self.folder]
            given["space"] = next(filter(None, map(space_of_repository, folders)), "")
        return await super().call_tool(name, given, context)


async def _roots(context: Context[Any, Any] | None) -> list[Path]:
    """The folders that the client says it has open. The newest protocol has dropped them."""
    session = context.session if context else None
    if not (session and session.can_send_request):
        return []
    if not (session.client_capabilities and session.client_capabilities.roots):
        return []
    with anyio.move_on_after(ROOTS_SECONDS), suppress(MCPError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        roots = (await session.list_roots()).roots
        return [Path(url2pathname(urlsplit(str(each.uri)).path)) for each in roots]
    return []


def _lean(schema: dict[str, Any]) -> dict[str, Any]:
    """Without what tells a model nothing. Gemini's API also refuses an empty choice."""
    lean = {
        k: v for k, v in schema.items() if k != "title" and not (k == "default" and is_absent(v))
    }
    for key in ("properties", "$defs"):
        if key in lean:
            lean[key] = {name: _lean(each) for name, each in lean[key].items()}
    if "enum" in lean:
        lean["enum"] = [each for each in lean["enum"] if each]
    return lean


def build_server(
    reach: Reach, groups: Sequence[str] = (), folder: Path | None = None, **options: Any
) -> MCPServer[Any]:
    """With no groups named, it serves them all. With a `folder`, the client is on this machine,
    and the repository that it works in is the space of a call that names none."""
    if unknown := set(groups) - GROUPS.keys():
        raise InvalidInput(f"No tools are called {min(unknown)!r}. Choose {', '.join(GROUPS)}.")
    chosen = [group for name, group in GROUPS.items() if name in groups or not groups]
    server = _Server(
        "anamnesis",
        instructions="\n".join(filter(None, (group.instructions for group in chosen))),
        version=version("anamnesis-recall"),
        log_level="WARNING",
        **options,
    )
    server.folder = folder
    for group in chosen:
        group.add_to(server, reach)
    return server
