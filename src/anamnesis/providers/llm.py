"""A provider's model, with what every use needs: redaction, backing off and counting the cost."""

import json
import random
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, count
from typing import Any, TypeVar

from anamnesis.errors import ModelUnavailable
from anamnesis.privacy.secrets import REDACTED, redacted
from anamnesis.providers.api import Api, BadReply, Busy, Prompt, Reply, TooLong, Unreachable
from anamnesis.providers.presets import Endpoint
from anamnesis.records import Usage
from anamnesis.text import storable

T = TypeVar("T")
RETRIES = 3
RETRIES_WHEN_LIMITED = 8
"""A rate limit is expected to pass, so it is waited for with more patience."""
FIRST_WAIT = 0.5
LONGEST_WAIT = 300
"""Seconds. A provider that asks for a longer wait counts as down."""
DOWN_AFTER = 3
"""Requests in a row that ran out of retries."""
BYTES_A_TOKEN = 4
_CUT_PROMPTS = [2**power for power in range(9, 16)]


def tokens_in(size: int) -> int:
    return -(-size // BYTES_A_TOKEN)


class Meter:
    """Adds up what one piece of work has used."""

    def __init__(
        self, usage: Usage | None = None, on_use: Callable[[Usage], None] | None = None
    ) -> None:
        self._lock = threading.Lock()
        self.usage = usage or Usage()
        self._on_use = on_use

    def add(self, usage: Usage) -> None:
        with self._lock:
            self.usage += usage
        if self._on_use:
            self._on_use(usage)


class Llm:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._has_answered = False
        self._given_up = 0
        self._not_before = 0.0

    @cached_property
    def api(self) -> Api:
        if self.endpoint.preset.api == "openai":
            from anamnesis.providers.openai_api import OpenAiApi

            return OpenAiApi(self.endpoint)
        if self.endpoint.preset.api == "anthropic":
            from anamnesis.providers.anthropic_api import AnthropicApi

            return AnthropicApi(self.endpoint)
        try:
            from anamnesis.providers.bedrock_api import BedrockApi
        except ImportError as error:
            raise ModelUnavailable(
                "Bedrock needs the aws extra: install 'anamnesis-recall[aws]'."
            ) from error
        return BedrockApi(self.endpoint)

    def usage_of(self, input_tokens: int, output_tokens: int) -> Usage:
        price = self.endpoint.price
        cost = price.of(input_tokens, output_tokens) if price else None
        return Usage(1, input_tokens, output_tokens, cost)

    def json(self, prompt: Prompt, meter: Meter) -> Any:
        """The reply, decoded. Raises `BadReply` unless it is whole."""
        sent = self._sendable(prompt)
        reply = self._patiently(lambda: self.api.complete(sent))
        meter.add(
            self.usage_of(
                reply.input_tokens or tokens_in(sent.size),
                reply.output_tokens or tokens_in(len(storable(reply.text).encode())),
            )
        )
        if _was_cut(sent, reply):
            raise TooLong("the server cut the prompt; set `context` to the size of its window")
        if reply.ending == "truncated":
            raise TooLong("the reply was truncated")
        if reply.ending == "refused":
            raise BadReply("the model refused")
        if not reply.text:
            raise BadReply("the reply was blank")
        # Without an enforced schema, models think aloud first and put JSON in a code fence.
        bare = re.sub(r"(?s)\A(<think>.*?</think>)?\s*(```(json)?)?|```\Z", "", reply.text)
        try:
            return json.loads(self._without_key(bare))
        except (ValueError, RecursionError):
            raise BadReply("the reply was not JSON") from None

    def stream(self, prompt: Prompt) -> Iterator[str]:
        def begun() -> Iterator[str]:
            pieces = self.api.stream(self._sendable(prompt))
            return chain([next(pieces, "")], pieces)

        yield from filter(None, self._patiently(begun))

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return self._patiently(lambda: self.api.embed([self._hidden(text) for text in texts]))

    def _sendable(self, prompt: Prompt) -> Prompt:
        turns = [(role, self._hidden(text)) for role, text in prompt.turns]
        return replace(prompt, system=self._hidden(prompt.system), turns=turns)

    def _hidden(self, text: str) -> str:
        return self._without_key(redacted(text))

    def _without_key(self, text: str) -> str:
        key = self.endpoint.key() or ""
        # Local servers are given any short word for a key.
        return text.replace(key, REDACTED) if len(key) >= 12 else text

    def _patiently(self, call: Callable[[], T]) -> T:
        for attempt in count():
            time.sleep(max(self._not_before - time.monotonic(), 0))
            try:
                result = call()
            except Busy as error:
                self._back_off(error, attempt)
            else:
                self._has_answered, self._given_up = True, 0
                break
        return result

    def _back_off(self, error: Busy, attempt: int) -> None:
        wait = error.wait or FIRST_WAIT * 2**attempt * random.uniform(0.5, 1.5)
        is_spent = attempt >= (RETRIES_WHEN_LIMITED if error.is_limit else RETRIES)
        self._given_up += is_spent
        is_down = isinstance(error, Unreachable) and (is_spent or not self._has_answered)
        if is_down or self._given_up >= DOWN_AFTER or not wait <= LONGEST_WAIT:
            self._given_up = 0
            raise ModelUnavailable(
                f"{self.endpoint.name} is not available: {error}. "
                "Check that the server is running and within its limits, then run again."
            ) from None
        if is_spent:
            raise error
        if error.is_limit:  # A limit is the account's, so every request waits.
            self._not_before = max(self._not_before, time.monotonic() + wait)
        else:
            time.sleep(max(wait, 0))


def _was_cut(prompt: Prompt, reply: Reply) -> bool:
    """A server that cuts a prompt reports its window's size, and too few tokens for the text."""
    counted = reply.input_tokens or 0
    return counted < prompt.size / 5 and any(abs(counted - each) < 8 for each in _CUT_PROMPTS)
