"""Adds Anamnesis to a client's configuration, and takes it out again."""

import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from anamnesis.errors import InvalidInput
from anamnesis.files import replacing
from anamnesis.integrations.hooks import EVENTS

NAME = "anamnesis"
CLIENTS = (
    "claude-desktop", "claude-code", "cursor", "codex", "gemini-cli",
    "claude-code-hooks", "claude-code-recall",
)  # fmt: skip
_HOOKS = {"claude-code-hooks": ("session-start", "session-end"), "claude-code-recall": ("prompt",)}
_PROGRAM = ["-P", "-m", "anamnesis"]
"""`-P` keeps a project's own modules, in the client's working folder, off the path."""


def configuration(client: str) -> Path:
    home, variables = Path.home(), os.environ
    claude = variables.get("CLAUDE_CONFIG_DIR")
    desktop = {
        "darwin": home / "Library" / "Application Support",
        "win32": Path(variables.get("APPDATA") or home / "AppData" / "Roaming"),
    }.get(sys.platform, Path(variables.get("XDG_CONFIG_HOME") or home / ".config"))
    paths = {
        "claude-desktop": desktop / "Claude" / "claude_desktop_config.json",
        "claude-code": Path(claude or home) / ".claude.json",
        "cursor": home / ".cursor" / "mcp.json",
        "codex": Path(variables.get("CODEX_HOME") or home / ".codex") / "config.toml",
        "gemini-cli": home / ".gemini" / "settings.json",
    } | dict.fromkeys(_HOOKS, Path(claude or home / ".claude") / "settings.json")
    if client not in paths:
        raise InvalidInput(f"The client must be one of {', '.join(CLIENTS)}; not {client[:40]!r}.")
    return paths[client]


def server_entry(options: Sequence[str]) -> dict[str, Any]:
    """Clients pass on few variables and often no PATH, so everything is spelt out."""
    entry: dict[str, Any] = {"command": sys.executable, "args": [*_PROGRAM, "serve", *options]}
    caches = ("HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")
    variables = {name: os.environ[name] for name in caches if os.environ.get(name)}
    return entry | {"env": variables} if variables else entry


@dataclass(frozen=True)
class Change:
    path: Path
    before: str | None
    after: str | None

    @property
    def backup(self) -> Path:
        return _backup_of(self.path)

    def make(self, *, undo: bool) -> None:
        if self.before == self.after:
            return
        if self.before is not None and not undo and not self.backup.exists():
            _write(self.backup, self.before)
        if self.after is None:
            self.path.unlink()
        else:
            _write(self.path, self.after)
        if undo and self.after == _read(self.backup):
            self.backup.unlink(missing_ok=True)


def planned(client: str, options: Sequence[str], *, undo: bool) -> Change:
    path = configuration(client)
    before, saved = _read(path), _read(_backup_of(path)) if undo else None
    content, original = _parsed(path, before), _parsed(path, saved)
    try:
        if client in _HOOKS:
            for event in _HOOKS[client]:
                _set_hook(content, event, None if undo else options)
        else:
            section = "mcp_servers" if client == "codex" else "mcpServers"
            entry = original.get(section, {}).get(NAME) if undo else server_entry(options)
            if undo and entry and entry.get("args", [])[: len(_PROGRAM)] == _PROGRAM:
                entry = None  # A second set-up had backed up the first.
            _set(content, section, NAME, entry)
    except (AttributeError, TypeError):
        raise InvalidInput(
            f"{path} is not laid out as its client documents, so it was left alone."
        ) from None
    if content == _parsed(path, before):
        return Change(path, before, before)
    if undo and _without_empties(content) == _without_empties(original):
        return Change(path, before, saved)
    return Change(path, before, _written(path, content))


def _without_empties(content: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in content.items() if value != {}}


def _set(content: Any, section: str, name: str, value: object) -> None:
    if value:
        if section not in content:
            content[section] = {} if type(content) is dict else tomlkit.table(is_super_table=True)
        content[section][name] = value
    elif content.get(section, {}).pop(name, None) is not None and not content.get(section, True):
        del content[section]


def _set_hook(content: Any, event: str, options: Sequence[str] | None) -> None:
    words = [*_PROGRAM, "hook", event]
    groups = [
        group
        for group in content.get("hooks", {}).get(EVENTS[event], [])
        if [each.get("args", [])[: len(words)] for each in group.get("hooks", [])] != [words]
    ]
    if options is not None:
        hook = {"type": "command", "command": sys.executable, "args": [*words, *options]}
        groups.append({"hooks": [hook | {"timeout": 10}]})
    _set(content, "hooks", EVENTS[event], groups)


def _backup_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.before-anamnesis")


def _read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "it is not UTF-8 text")
        raise InvalidInput(f"Cannot read {path}, so it was left alone: {cause}.") from error


def _parsed(path: Path, text: str | None) -> Any:
    bare = (text or "").removeprefix("\ufeff")
    parse: Callable[[str], Any] = tomlkit.parse if path.suffix == ".toml" else json.loads
    try:
        return parse(bare if bare.strip() or path.suffix == ".toml" else "{}")
    except (ValueError, tomlkit.exceptions.TOMLKitError) as error:
        raise InvalidInput(
            f"Cannot parse {path}, so it was left alone: {error}. "
            "Mend it, or add the entry that `anamnesis setup` prints."
        ) from None


def _written(path: Path, content: Any) -> str:
    if path.suffix == ".toml":
        return tomlkit.dumps(content)
    text = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace").decode()


def _write(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text)


def tools_served(entry: Mapping[str, Any]) -> int:
    """Starts the server as a client would."""
    import anyio
    from mcp import Client, StdioServerParameters

    async def count() -> int:
        with anyio.fail_after(60):
            async with Client(StdioServerParameters(**entry)) as client:
                return len((await client.list_tools()).tools)

    try:
        return anyio.run(count)
    except Exception as error:  # The client wraps each failure in groups of its own.
        raise InvalidInput(
            "The entry was written, but its server did not start. Run `anamnesis doctor`."
        ) from error
