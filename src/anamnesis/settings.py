"""An argument wins over an `ANAMNESIS_*` variable, which wins over the settings file."""

import os
import re
import sys
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import platformdirs

from anamnesis.errors import InvalidInput


@dataclass(frozen=True)
class Settings:
    """`docs/settings.md` describes each."""

    db: str
    user: str = "default"
    assistant: str = "default"
    embedder: str | None = None
    reader: str | None = None
    judge: str | None = None
    chat: str | None = None
    concurrency: int | None = None
    budget: float | None = None
    keep_secrets: bool = False
    of_provider: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The `base_url`, `price` and `context` of each. Under "", those set before any was named."""


_OF_A_PROVIDER = ("base_url", "price", "context")
_NAMES = [each.name for each in fields(Settings)[:-1]] + [*_OF_A_PROVIDER]
_NUMBERS = ("context", "concurrency")
VARIABLES = {name: f"ANAMNESIS_{name.upper()}" for name in _NAMES}
_STORE = "memory.db"


def settings_file() -> Path:
    return platformdirs.user_config_path("anamnesis", appauthor=False) / "settings.toml"


def data_folder() -> Path:
    usual = platformdirs.user_data_path("anamnesis", appauthor=False)
    # Under AppData, a server that a packaged app starts would keep its own log for the store.
    folder = Path.home() / ".anamnesis" if sys.platform == "win32" else usual
    if folder != usual and (usual / _STORE).exists() and not (folder / _STORE).exists():
        return usual
    return folder


def load_settings(**given: str | int | None) -> Settings:
    return settings_under(os.environ, **given)


def settings_under(variables: Mapping[str, str], /, **given: str | int | None) -> Settings:
    saved = _saved()
    from_variables = {name: variables.get(each) or None for name, each in VARIABLES.items()}
    values: dict[str, Any] = {"db": str(data_folder() / _STORE)}
    of_provider: dict[str, dict[str, Any]] = {}
    for layer in (saved, from_variables, given):
        chosen = {name: _checked(name, value) for name, value in layer.items() if value is not None}
        own = {name: chosen.pop(name) for name in _OF_A_PROVIDER if name in chosen}
        values |= chosen
        # A URL stays with the provider that it was set with: no other's key or data may go there.
        provider = (first_model(chosen) or first_model(values)).partition(":")[0]
        of_provider[provider] = of_provider.get(provider, {}) | own
    return Settings(**values, of_provider=of_provider)


def first_model(values: Mapping[str, Any]) -> str:
    named = (values.get(role) or "" for role in ("reader", "chat", "judge", "embedder"))
    return next((each for each in named if ":" in each), "")


def _checked(name: str, value: object) -> Any:
    if name == "budget":
        return _dollars(value)
    if name == "keep_secrets":
        return _switch(name, value)
    if name not in _NUMBERS and isinstance(value, str):
        return value
    if name not in _NUMBERS:
        raise InvalidInput(f"The {name} must be text, not {type(value).__name__}.")
    if not (str(value).isdecimal() and len(str(value)) < 9 and int(str(value))):
        raise InvalidInput(f"The {name} must be a whole number from 1 up.")
    return int(str(value))


def _switch(name: str, value: object) -> bool:
    if (word := str(value).lower()) not in ("true", "1", "false", "0"):
        raise InvalidInput(f"The setting {name} must be true or false.")
    return word in ("true", "1")


def _dollars(value: object) -> float:
    if not re.fullmatch(r"\d{1,9}(\.\d{1,9})?", str(value)):
        raise InvalidInput("The budget must be a number of dollars a month, such as 2.50.")
    return float(str(value))


def _saved() -> dict[str, Any]:
    path = settings_file()
    try:
        saved = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise InvalidInput(f"Cannot read the settings in {path}: {error}") from error
    if unknown := saved.keys() - set(_NAMES):
        raise InvalidInput(f"{path} sets {min(unknown)!r}; the settings are {', '.join(_NAMES)}.")
    return saved
