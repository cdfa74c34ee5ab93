"""Chat Completions, which OpenAI, DeepSeek, Qwen and local servers all speak."""

from collections.abc import Iterator, Sequence
from typing import Any

import openai

from anamnesis.providers.api import (
    Busy,
    Ending,
    NoStructure,
    Prompt,
    Reply,
    ToolCall,
    require_whole,
)
from anamnesis.providers.http import body_of, client_options, explained
from anamnesis.providers.presets import Endpoint
from anamnesis.providers.tool_calls import ToolCalls


class OpenAiApi:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._client = openai.OpenAI(**client_options(endpoint))
        self._structure = endpoint.preset.structure
        if endpoint.provider != "openai":
            self._client.organization = self._client.project = None

    def complete(self, prompt: Prompt) -> Reply:
        if prompt.schema is None:
            return self._complete(prompt)
        if self._structure == "json_schema":
            named = {"name": "reply", "schema": prompt.schema, "strict": True}
            try:
                return self._complete(
                    prompt, response_format={"type": "json_schema", "json_schema": named}
                )
            except NoStructure:
                self._structure = "json_object"
        return self._complete(prompt, response_format={"type": "json_object"})

    def _complete(self, prompt: Prompt, **more: Any) -> Reply:
        create = self._client.chat.completions.with_streaming_response.create
        with explained(self._endpoint, openai), create(**self._request(prompt), **more) as response:
            body = body_of(response.iter_bytes())
            choice, usage = body["choices"][0], body.get("usage") or {}
            message = choice["message"]
            return Reply(
                (message.get("content") or "").strip(),
                "refused" if message.get("refusal") else _ending(choice.get("finish_reason")),
                int(usage.get("prompt_tokens") or 0) or None,
                int(usage.get("completion_tokens") or 0) or None,
            )

    def stream(self, prompt: Prompt) -> Iterator[str | ToolCall]:
        create = self._client.chat.completions.create
        ending: Ending | None = None
        calls = ToolCalls()
        with (
            explained(self._endpoint, openai),
            create(stream=True, **self._request(prompt)) as chunks,
        ):
            for chunk in chunks:
                for choice in chunk.choices:
                    yield choice.delta.content or ""
                    for part in choice.delta.tool_calls or ():
                        calls.add(part.index, part.function.name, part.function.arguments)
                    if choice.delta.refusal:
                        ending = "refused"
                    elif choice.finish_reason and not ending:
                        ending = _ending(choice.finish_reason)
        require_whole(ending)
        yield from calls.whole()

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        with explained(self._endpoint, openai):
            reply = self._client.embeddings.create(
                model=self._endpoint.model, input=list(texts), encoding_format="float"
            )
            return [each.embedding for each in sorted(reply.data, key=lambda each: each.index)]

    def _request(self, prompt: Prompt) -> dict[str, Any]:
        preset, turns = self._endpoint.preset, [("system", prompt.system), *prompt.turns]
        functions = [
            {"name": tool.name, "description": tool.description, "parameters": tool.schema}
            for tool in prompt.tools
        ]
        return {
            "tools": [{"type": "function", "function": each} for each in functions] or openai.omit,
            "model": self._endpoint.model,
            "messages": [{"role": role, "content": text} for role, text in turns],
            preset.limit_name: prompt.max_tokens,
            "reasoning_effort": prompt.effort or openai.omit,
            "extra_body": preset.options,
        }


def _ending(reason: str | None) -> Ending:
    if reason in ("insufficient_system_resource", "aborted", "error"):
        raise Busy("the provider cut its reply short")
    if reason == "content_filter":
        return "refused"
    return "truncated" if reason == "length" else "whole"
