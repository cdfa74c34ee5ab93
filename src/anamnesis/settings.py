"""An argument wins over an `ANAMNESIS_*` variable, which wins over the settings file."""

import os
import tomllib
from dataclasses import dataclass, fields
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
    base_url: str | None = None
    price: str | None = None
    context: int | None = None
    concurrency: int | None = None


_NAMES = [each.name for each in fields(Settings)]
_NUMBERS = ("context", "concurrency")


def settings_file() -> Path:
    return platformdirs.user_config_path("anamnesis", appauthor=False) / "settings.toml"


def data_folder() -> Path:
    return platformdirs.user_data_path("anamnesis", appauthor=False)


def load_settings(**given: str | int | None) -> Settings:
    saved = _saved()
    from_variables = {name: os.environ.get(f"ANAMNESIS_{name.upper()}") or None for name in _NAMES}
    values: dict[str, Any] = {"db": str(data_folder() / "memory.db")}
    for layer in (saved, from_variables, given):
        chosen = {name: value for name, value in layer.items() if value is not None}
        # These describe the reader that they were set with. Another must not be sent to its URL.
        if _provider(chosen, values) != _provider(values, chosen):
            values |= {"base_url": None, "price": None, "context": None}
        values |= chosen
    return Settings(**{name: _checked(name, value) for name, value in values.items()})


def _provider(first: dict[str, Any], second: dict[str, Any]) -> str:
    return str(first.get("reader", second.get("reader"))).partition(":")[0]


def _checked(name: str, value: object) -> Any:
    if value is None or (name not in _NUMBERS and isinstance(value, str)):
        return value
    if name not in _NUMBERS:
        raise InvalidInput(f"The {name} must be text, not {type(value).__name__}.")
    if not (str(value).isdecimal() and len(str(value)) < 9 and int(str(value))):
        raise InvalidInput(f"The {name} must be a whole number from 1 up.")
    return int(str(value))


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
