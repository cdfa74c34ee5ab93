"""What each provider needs, and how a user's `PROVIDER:MODEL` is understood."""

import math
import os
from dataclasses import dataclass, field, replace
from ipaddress import ip_address
from typing import Any, Literal
from urllib.parse import urlsplit

from anamnesis.errors import InvalidInput, ModelUnavailable

SMALL_CONTEXT = 4096
"""Ollama's default, past which it cuts a prompt and says nothing. Any local server may be one."""
THINKING_TOKENS = 4_000
"""Room for a model that thinks at low effort. It is a guess: no hosted model has been called."""


@dataclass(frozen=True)
class Preset:
    url: str | None
    key_variable: str | None
    api: Literal["openai", "anthropic", "bedrock"] = "openai"
    structure: Literal["json_schema", "json_object"] = "json_schema"
    limit_name: str = "max_tokens"
    options: dict[str, Any] = field(default_factory=dict)
    context: int = 16_384
    concurrency: int = 24
    thinks: bool = False
    """Whether its models may think, with no switch that turns it off for all of them."""


PRESETS = {
    # Thinking is billed as output, and can use it all up before the answer begins.
    "deepseek": Preset(
        "https://api.deepseek.com",
        "DEEPSEEK_API_KEY",
        structure="json_object",
        options={"thinking": {"type": "disabled"}, "temperature": 0},
    ),
    "qwen": Preset(
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        "DASHSCOPE_API_KEY",
        structure="json_object",
        options={"enable_thinking": False, "temperature": 0},
    ),
    "ollama": Preset(
        "http://localhost:11434/v1",
        None,
        options={"reasoning_effort": "none", "temperature": 0},
        context=SMALL_CONTEXT,
        concurrency=2,
    ),
    "openai": Preset(
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        limit_name="max_completion_tokens",
        thinks=True,
    ),
    "anthropic": Preset("https://api.anthropic.com", "ANTHROPIC_API_KEY", "anthropic", thinks=True),
    "bedrock": Preset(None, None, "bedrock", concurrency=8),
}


@dataclass(frozen=True)
class Price:
    """US dollars for a million tokens."""

    input: float
    output: float

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


PRICES_DATE = "2026-12-25"
PRICES = {
    # Peak and uncached, so that an estimate errs high.
    "deepseek:deepseek-flash": Price(0.30, 1.20),
    "deepseek:deepseek-v4-flash": Price(0.30, 1.20),
    "deepseek:deepseek-v4-pro": Price(1.32, 3.96),
}


@dataclass(frozen=True)
class Endpoint:
    """One model at one provider."""

    provider: str
    model: str
    preset: Preset
    price: Price | None

    @property
    def name(self) -> str:
        return f"{self.provider}:{self.model}"

    @property
    def is_nearby(self) -> bool:
        """On this machine or at a private address, where no proxy should come between."""
        host = urlsplit(self.preset.url or "").hostname or ""
        try:
            return not ip_address(host).is_global
        except ValueError:
            return f".{host}".rstrip(".").endswith((".localhost", ".local", ".docker.internal"))

    @property
    def needs_key(self) -> bool:
        """A server at another URL than the provider's own may want none."""
        return bool(self.preset.key_variable) and self.preset.url == PRESETS[self.provider].url

    def key(self) -> str | None:
        variable = self.preset.key_variable
        key = os.environ.get(variable or "", "").strip()
        if self.needs_key and not key:
            raise ModelUnavailable(f"{self.name} needs a key. Set {variable} and try again.")
        if not (key.isascii() and key.isprintable()):
            raise ModelUnavailable(f"{variable} holds characters that no key has. Set it again.")
        return key or None


def endpoint(
    name: str, base_url: str | None = None, price: str | None = None, context: int | None = None
) -> Endpoint:
    provider, _, model = name.strip().partition(":")
    if provider not in PRESETS or not model or not model.isprintable():
        raise InvalidInput(
            f"Name a model as PROVIDER:MODEL, such as deepseek:deepseek-flash; not {name[:40]!r}. "
            f"The providers are {', '.join(PRESETS)}."
        )
    preset = PRESETS[provider]
    if base_url and _checked(base_url) != preset.url:
        preset = replace(preset, url=_checked(base_url))
        if provider == "openai":
            preset = replace(
                preset,
                limit_name="max_tokens",
                options={"temperature": 0},
                context=SMALL_CONTEXT,
                thinks=False,
            )
    if provider == "bedrock" and "anthropic." in model:
        preset = replace(preset, thinks=True)
    if context:
        if context < SMALL_CONTEXT // 2:
            raise InvalidInput(f"The context must hold at least {SMALL_CONTEXT // 2} tokens.")
        preset = replace(preset, context=context)
    known = Price(0, 0) if provider == "ollama" else PRICES.get(f"{provider}:{model}")
    return Endpoint(provider, model, preset, _price(price) if price else known)


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        is_plain = parts.hostname and parts.port != 0 and not (parts.username or parts.query)
        if parts.scheme in ("http", "https") and is_plain and url.isprintable():
            return url.strip().rstrip("/")
    except ValueError:
        pass
    raise InvalidInput("The base URL must be like http://localhost:8080/v1, and hold no key.")


def _price(text: str) -> Price:
    try:
        price = Price(*map(float, text.split("/")))
        if all(math.isfinite(each) and each >= 0 for each in (price.input, price.output)):
            return price
    except (TypeError, ValueError):
        pass
    raise InvalidInput("Give the price as dollars for a million tokens in and out: 0.30/1.20.")
