"""Anthropic's Messages API. Its OpenAI-compatible layer ignores schemas."""

from collections.abc import Iterator, Sequence
from typing import Any

import anthropic

from anamnesis.errors import InvalidInput
from anamnesis.providers.api import NoStructure, Prompt, Reply
from anamnesis.providers.http import body_of, client_options, explained
from anamnesis.providers.presets import Endpoint


class AnthropicApi:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._client = anthropic.Anthropic(**client_options(endpoint))
        self._takes_schema = True

    def complete(self, prompt: Prompt) -> Reply:
        if prompt.schema and self._takes_schema:
            structure = {"format": {"type": "json_schema", "schema": prompt.schema}}
            try:
                return self._complete(prompt, output_config=structure)
            except NoStructure:
                self._takes_schema = False
        return self._complete(prompt)

    def _complete(self, prompt: Prompt, **more: Any) -> Reply:
        create = self._client.messages.with_streaming_response.create
        with (
            explained(self._endpoint, anthropic),
            create(**self._request(prompt), **more) as response,
        ):
            body = body_of(response.iter_bytes())
            reason = body["stop_reason"]
            is_cut = reason in ("max_tokens", "model_context_window_exceeded")
            return Reply(
                "".join(each["text"] for each in body["content"] if each["type"] == "text").strip(),
                "refused" if reason == "refusal" else "truncated" if is_cut else "whole",
                int(body["usage"]["input_tokens"]),
                int(body["usage"]["output_tokens"]),
            )

    def stream(self, prompt: Prompt) -> Iterator[str]:
        with (
            explained(self._endpoint, anthropic),
            self._client.messages.stream(**self._request(prompt)) as events,
        ):
            yield from events.text_stream

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        raise InvalidInput("Anthropic has no embedding models. Choose another embedder.")

    def _request(self, prompt: Prompt) -> dict[str, Any]:
        return {
            "model": self._endpoint.model,
            "system": prompt.system,
            "messages": [{"role": role, "content": text} for role, text in prompt.turns],
            "max_tokens": prompt.max_tokens,
        }
