"""An argument wins over an `ANAMNESIS_*` variable, which wins over the settings file."""

import os
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path

import platformdirs

from anamnesis.errors import InvalidInput


@dataclass(frozen=True)
class Settings:
    db: str
    user: str = "default"
    embedder: str | None = None


def settings_file() -> Path:
    return platformdirs.user_config_path("anamnesis", appauthor=False) / "settings.toml"


def load_settings(**given: str | None) -> Settings:
    folder = platformdirs.user_data_path("anamnesis", appauthor=False)
    values = {"db": str(folder / "memory.db")} | _saved()
    for name in (each.name for each in fields(Settings)):
        if (value := given.get(name)) is not None or (
            value := os.environ.get(f"ANAMNESIS_{name.upper()}")
        ):
            values[name] = value
    return Settings(**values)


def _saved() -> dict[str, str]:
    path = settings_file()
    try:
        saved = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise InvalidInput(f"Cannot read the settings in {path}: {error}") from error
    names = [each.name for each in fields(Settings)]
    for name, value in saved.items():
        if name not in names or not isinstance(value, str):
            raise InvalidInput(f"{path} sets {name!r}; it takes text for {', '.join(names)}.")
    return saved
