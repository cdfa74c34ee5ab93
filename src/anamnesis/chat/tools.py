"""The memory's tools as a chat model is given them. None writes, so only the person teaches it."""

from pydantic import TypeAdapter, ValidationError

from anamnesis.mcp.memory_tools import group
from anamnesis.memory import Memory
from anamnesis.providers.api import Tool, ToolCall


class _Failed(Exception):
    """The model is told why, and may try something else."""


class Toolbox:
    def __init__(self, memory: Memory) -> None:
        self.tools: list[Tool] = []
        self._callers: dict[str, TypeAdapter[str]] = {}
        for function, annotations in group.bound(lambda _: memory, _Failed):
            if annotations.read_only_hint:
                # Given a function, it checks the arguments and makes the call.
                caller: TypeAdapter[str] = TypeAdapter(function)  # type: ignore[arg-type]
                self._callers[function.__name__] = caller
                self.tools.append(
                    Tool(function.__name__, function.__doc__ or "", caller.json_schema())
                )

    def answer(self, call: ToolCall) -> str:
        if call.name not in self._callers:
            return "There is no such tool."
        # The tools take their arguments by name alone.
        if not (given := call.arguments.strip() or "{}").startswith("{"):
            return "The arguments must be a JSON object."
        try:
            return self._callers[call.name].validate_json(given)
        except ValidationError as error:
            first = error.errors()[0]
            return f"The arguments do not fit: {' '.join(map(str, first['loc']))} {first['msg']}."
        except _Failed as error:
            return str(error)
