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
from anamnesis.providers.api import (
    Api,
    BadReply,
    Busy,
    NoEffort,
    NoStructure,
    NoTools,
    Prompt,
    Reply,
    ToolCall,
    TooLong,
    Unreachable,
    require_whole,
)
from anamnesis.providers.presets import THINKING_TOKENS, Endpoint
from anamnesis.providers.stalls import watched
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
    """Adds up what one piece of work has used. `budget` is its user's, in dollars a month."""

    def __init__(
        self,
        usage: Usage | None = None,
        on_use: Callable[[Usage], None] | None = None,
        budget: float | None = None,
    ) -> None:
        self.budget = budget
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
        self.thinks = endpoint.preset.thinks
        """Until the model refuses a level of effort, as those that do not think do."""
        self._takes_tools = True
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

    def output_limit(self, reply_tokens: int) -> int:
        """Thinking is billed as output, and comes out of the same limit as the reply."""
        return reply_tokens + THINKING_TOKENS if self.thinks else reply_tokens

    def usage_of(self, input_tokens: int, output_tokens: int) -> Usage:
        price = self.endpoint.price
        cost = price.of(input_tokens, output_tokens) if price else None
        return Usage(1, input_tokens, output_tokens, cost)

    def json(self, prompt: Prompt, meter: Meter) -> Any:
        """The reply, decoded. Raises `BadReply` unless it is whole."""
        sent = self._sendable(prompt)
        reply = self._patiently(lambda: self._thinking_little(self.api.complete, sent))
        meter.add(
            self.usage_of(
                reply.input_tokens or tokens_in(sent.size),
                reply.output_tokens or tokens_in(len(storable(reply.text).encode())),
            )
        )
        if _was_cut(self.endpoint, sent, reply):
            raise TooLong(
                "the server cut the prompt; set `context` to the size of its window, "
                "which for Ollama is OLLAMA_CONTEXT_LENGTH"
            )
        require_whole(reply.ending)
        if not reply.text:
            raise BadReply("the reply was blank")
        # Without an enforced schema, models think aloud first and put JSON in a code fence.
        bare = re.sub(r"(?s)\A(<think>.*?</think>)?\s*(```(json)?)?|```\Z", "", reply.text)
        try:
            return json.loads(self._without_key(bare))
        except (ValueError, RecursionError):
            raise BadReply("the reply was not JSON") from None

    def stream(self, prompt: Prompt) -> Iterator[str | ToolCall]:
        """Raises `BadReply`, after the pieces that came, unless the reply is whole."""

        # Until the first text has been passed on, a failed request can be sent again.
        def begun(sent: Prompt) -> Iterator[str | ToolCall]:
            pieces = filter(None, watched(self.api.stream(sent)))
            return chain([next(pieces, "")], pieces)

        sendable = self._sendable(prompt if self._takes_tools else replace(prompt, tools=()))
        try:
            pieces = self._patiently(lambda: self._thinking_little(begun, sendable))
        except NoTools:
            if not sendable.tools:
                raise
            self._takes_tools = False
            pieces = self.stream(prompt)
        yield from filter(None, pieces)

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return self._patiently(lambda: self.api.embed([self._hidden(text) for text in texts]))

    def _thinking_little(self, send: Callable[[Prompt], T], prompt: Prompt) -> T:
        if self.thinks:
            limit = self.output_limit(prompt.max_tokens)
            try:
                return send(replace(prompt, effort="low", max_tokens=limit))
            except (NoEffort, NoStructure):  # A refusal may name only the field that holds both.
                self.thinks = False
        return send(prompt)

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


def _was_cut(endpoint: Endpoint, prompt: Prompt, reply: Reply) -> bool:
    """A server that cuts a prompt reports its window's size, and too few tokens for the text."""
    counted = reply.input_tokens or 0
    # An older Ollama fills its window exactly, and a prompt cut so little still looks plausible.
    if endpoint.provider == "ollama" and counted in _CUT_PROMPTS and counted >= 2048:
        return True
    return counted < prompt.size / 5 and any(abs(counted - each) < 8 for each in _CUT_PROMPTS)
