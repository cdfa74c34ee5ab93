"""What the OpenAI and Anthropic clients share: their connection, and the meaning of each error."""

import json
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from types import ModuleType
from typing import Any

import httpx2

from anamnesis.errors import ModelUnavailable
from anamnesis.privacy.secrets import redacted
from anamnesis.providers.api import (
    DEADLINE_SECONDS,
    BadReply,
    Busy,
    NoEffort,
    NoStructure,
    NoTools,
    TooLong,
    Unreachable,
    with_servers_words,
)
from anamnesis.providers.presets import Endpoint

REPLY_BYTES = 32 * 2**20
_STATUS_IN_A_STREAM = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit": 429,
    "insufficient_quota": 429,
    "overloaded_error": 529,
}
"""A stream has begun with 200, so the kind of an error in it stands for the status."""


def client_options(endpoint: Endpoint) -> dict[str, Any]:
    def without_telemetry(request: httpx2.Request) -> None:
        for name in [each for each in request.headers if each.startswith("x-stainless-")]:
            if name != "x-stainless-raw-response":  # The client reads this one back.
                del request.headers[name]

    # A client that is given its transport takes no proxy from the environment.
    transport = httpx2.HTTPTransport() if endpoint.is_nearby else None
    try:
        client = httpx2.Client(transport=transport, event_hooks={"request": [without_telemetry]})
    except (ImportError, ValueError, httpx2.InvalidURL):
        raise ModelUnavailable(
            f"{endpoint.name} cannot be reached through the proxy in ALL_PROXY, HTTPS_PROXY or "
            "HTTP_PROXY. Check its URL. A SOCKS proxy needs the package socksio."
        ) from None
    return {
        "api_key": endpoint.key() or "none",
        "base_url": endpoint.preset.url,
        "max_retries": 0,
        "timeout": httpx2.Timeout(DEADLINE_SECONDS, connect=10),
        "http_client": client,
    }


def body_of(chunks: Iterable[bytes]) -> Any:
    """A loaded server sends blank lines to keep the connection, so no read ever times out."""
    deadline, body = time.monotonic() + DEADLINE_SECONDS, bytearray()
    for chunk in chunks:
        body += chunk
        if time.monotonic() > deadline or len(body) > REPLY_BYTES:
            raise BadReply("the reply did not end")
    return json.loads(body)


@contextmanager
def explained(endpoint: Endpoint, library: ModuleType) -> Iterator[None]:
    # `from None` throughout: the libraries' errors hold the request, and with it the key.
    try:
        yield
    except library.APIStatusError as error:
        status = _status_of(error.body) if error.status_code == 200 else error.status_code
        raise _meaning(endpoint, status, error.body, error.response.headers) from None
    except (library.APIError, httpx2.TransportError) as error:
        if body := getattr(error, "body", None):
            raise _meaning(endpoint, _status_of(body), body, {}) from None
        if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
            raise Unreachable(f"nothing answered at {endpoint.preset.url}") from None
        raise Busy("the connection broke or timed out") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise BadReply("the server's answer was not in the provider's format") from None


def _status_of(body: Any) -> int:
    return next((status for kind, status in _STATUS_IN_A_STREAM.items() if kind in str(body)), 500)


def _meaning(endpoint: Endpoint, status: int, body: Any, headers: Mapping[str, str]) -> Exception:
    said, name = str(body), endpoint.name

    def says(pattern: str) -> bool:
        return bool(re.search(pattern, said, re.IGNORECASE))

    # DashScope words its limit on tokens a minute as OpenAI words an empty account.
    is_throttle = says("insufficient_quota") and (
        endpoint.provider == "qwen" or says("#token-limit")
    )
    if status == 429 and is_throttle:
        return Busy("the server answered 429", wait=_wait(headers), is_limit=True)
    if says(r"reached your specified .{0,20}usage limits|spend_limit_reached"):
        return ModelUnavailable(
            f"The account for {name} has reached its spending limit. Raise it and run again."
        )
    if status == 402 or says(r"insufficient.(quota|balance)|credit balance|arrearage"):
        return ModelUnavailable(f"The account for {name} has no balance. Top it up and run again.")
    if status in (401, 403):
        variable = endpoint.preset.key_variable or "the server's settings"
        return ModelUnavailable(f"The key for {name} was refused ({status}). Check {variable}.")
    if status == 413 or says(r"context.(length|size|window)|(prompt|input) is too long"):
        return TooLong("the prompt is too long for the model")
    # llama.cpp's server says this with a 500.
    if says(r"not support (tool|function)|tool.{0,40}(not supported|requires)"):
        return NoTools("the model takes no tools")
    if status in (408, 409, 429) or status >= 500:
        return Busy(f"the server answered {status}", wait=_wait(headers), is_limit=status == 429)
    if says("effort"):
        return NoEffort("the model takes no level of effort")
    if says(r"response_format|json_schema|output_config"):
        return NoStructure("the server refused structured output")
    if status in (404, 405) or status < 400 or says(r"model.{0,60}not.(exist|found)|invalid.model"):
        fetch = f", or run `ollama pull {endpoint.model}`" if endpoint.provider == "ollama" else ""
        return ModelUnavailable(
            f"{endpoint.preset.url} has no model {endpoint.model} ({status}). "
            f"Check the model's name and the base URL{fetch}."
        )
    hidden = redacted(said.replace(endpoint.key() or "\0", "***"))
    return BadReply(with_servers_words(f"the server answered {status}", hidden))


def _wait(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return None
