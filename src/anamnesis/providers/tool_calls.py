"""Puts together the calls of tools, which every provider streams in parts."""

from collections import defaultdict

from anamnesis.providers.api import ToolCall


class ToolCalls:
    def __init__(self) -> None:
        self._names: dict[int, str] = {}
        self._arguments: dict[int, str] = defaultdict(str)

    def add(self, index: int, name: str | None, arguments: str | None) -> None:
        if name:
            self._names[index] = name
        self._arguments[index] += arguments or ""

    def whole(self) -> list[ToolCall]:
        return [ToolCall(name, self._arguments[index]) for index, name in self._names.items()]
