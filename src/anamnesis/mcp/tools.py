"""How a function of a `Memory` becomes a tool or a prompt."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from anamnesis.errors import AnamnesisError
from anamnesis.memory import Memory

Tool = TypeVar("Tool", bound=Callable[..., Any])
Reach = Callable[[bool], Memory]
"""Gives the caller's memory, if they may use it; the argument says whether they will write."""
ANSWER_CHARACTERS = 6_000

READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
HIDES = ToolAnnotations(
    read_only_hint=False, destructive_hint=True, idempotent_hint=True, open_world_hint=False
)


def is_absent(value: object) -> bool:
    """Models fill in an argument that they do not need in all these ways."""
    return value is None or (isinstance(value, str) and value.strip() in ("", "null"))


@dataclass
class ToolGroup:
    """Each function takes a `Memory` first. Its docstring tells an assistant when to call it."""

    instructions: str
    limit: int = ANSWER_CHARACTERS
    is_structured: bool = False
    """Given structured content, some clients drop the text, so most tools give only text."""
    _tools: list[tuple[Callable[..., Any], ToolAnnotations]] = field(default_factory=list)
    _prompts: list[Callable[..., str]] = field(default_factory=list)

    def tool(self, annotations: ToolAnnotations) -> Callable[[Tool], Tool]:
        def note(function: Tool) -> Tool:
            self._tools.append((function, annotations))
            return function

        return note

    def prompt(self, function: Tool) -> Tool:
        self._prompts.append(function)
        return function

    def bound(
        self, reach: Reach, failure: type[Exception]
    ) -> Iterator[tuple[Callable[..., Any], ToolAnnotations]]:
        """The tools without their first argument. They raise `failure` for what is expected."""
        for function, annotations in self._tools:
            yield self._bound(function, reach, failure, not annotations.read_only_hint), annotations

    def add_to(self, server: MCPServer[Any], reach: Reach) -> None:
        # The SDK hides the message of any other exception from the model.
        for function, annotations in self.bound(reach, ToolError):
            server.tool(annotations=annotations, structured_output=self.is_structured)(function)
        for function in self._prompts:
            server.prompt()(self._bound(function, reach, ToolError, False))

    def _bound(
        self, function: Callable[..., Any], reach: Reach, failure: type[Exception], writes: bool
    ) -> Callable[..., Any]:
        @wraps(function)
        def answer(**arguments: Any) -> Any:
            try:
                text = function(reach(writes), **arguments)
            except AnamnesisError as error:
                raise failure(str(error)) from error
            if self.is_structured or len(text) <= self.limit:
                return text
            return text[: self.limit].rsplit("\n", 1)[0] + "\n(Cut short. Ask more narrowly.)"

        signature = inspect.signature(function)
        own = list(signature.parameters.values())[1:]
        answer.__signature__ = signature.replace(parameters=own)  # type: ignore[attr-defined]
        answer.__annotations__ = {each.name: each.annotation for each in own}
        return answer
