"""Anthropic's Messages API. Its OpenAI-compatible layer ignores schemas."""

from collections.abc import Iterator, Sequence
from typing import Any

import anthropic

from anamnesis.errors import InvalidInput
from anamnesis.providers.api import Ending, NoStructure, Prompt, Reply, ToolCall, require_whole
from anamnesis.providers.http import body_of, client_options, explained
from anamnesis.providers.presets import Endpoint
from anamnesis.providers.tool_calls import ToolCalls

_ENDINGS: dict[str, Ending] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "pause_turn": "truncated",
    "refusal": "refused",
    "schema_enforcement_failed": "malformed",
}


class AnthropicApi:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._client = anthropic.Anthropic(**client_options(endpoint))
        self._takes_schema = True

    def complete(self, prompt: Prompt) -> Reply:
        if prompt.schema and self._takes_schema:
            structure = {"type": "json_schema", "schema": prompt.schema}
            try:
                return self._complete(prompt, format=structure)
            except NoStructure:
                self._takes_schema = False
        return self._complete(prompt)

    def _complete(self, prompt: Prompt, **output: Any) -> Reply:
        create = self._client.messages.with_streaming_response.create
        with (
            explained(self._endpoint, anthropic),
            create(**self._request(prompt, **output)) as response,
        ):
            body = body_of(response.iter_bytes())
            return Reply(
                "".join(each["text"] for each in body["content"] if each["type"] == "text").strip(),
                _ENDINGS.get(body["stop_reason"], "whole"),
                int(body["usage"]["input_tokens"]),
                int(body["usage"]["output_tokens"]),
            )

    def stream(self, prompt: Prompt) -> Iterator[str | ToolCall]:
        ending: Ending | None = None
        calls = ToolCalls()
        with (
            explained(self._endpoint, anthropic),
            self._client.messages.stream(**self._request(prompt)) as events,
        ):
            for event in events:
                if event.type == "message_delta" and event.delta.stop_reason:
                    ending = _ENDINGS.get(event.delta.stop_reason, "whole")
                if event.type == "content_block_start" and event.content_block.type == "tool_use":
                    calls.add(event.index, event.content_block.name, None)
                if event.type == "content_block_delta" and event.delta.type == "input_json_delta":
                    calls.add(event.index, None, event.delta.partial_json)
                yield event.text if event.type == "text" else ""
        require_whole(ending)
        yield from calls.whole()

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        raise InvalidInput("Anthropic has no embedding models. Choose another embedder.")

    def _request(self, prompt: Prompt, **output: Any) -> dict[str, Any]:
        if prompt.effort:
            output["effort"] = prompt.effort
        tools = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
            for tool in prompt.tools
        ]
        return {
            "tools": tools or anthropic.omit,
            "model": self._endpoint.model,
            "system": prompt.system,
            "messages": [{"role": role, "content": text} for role, text in prompt.turns],
            "max_tokens": prompt.max_tokens,
            "output_config": output or anthropic.omit,
        }
