"""Adds Anamnesis to a client's configuration, and takes it out again."""

import json
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import tomlkit

from anamnesis.errors import InvalidInput
from anamnesis.files import replacing
from anamnesis.integrations import environment
from anamnesis.integrations.client_files import HOOKED, configuration
from anamnesis.integrations.hooks import EVENTS

NAME = "anamnesis"
_PROGRAM = ["-P", "-m", "anamnesis"]
"""`-P` keeps a project's own modules, in the client's working folder, off the path."""


def server_entry(options: Sequence[str]) -> dict[str, Any]:
    """Clients pass on few variables and often no PATH, so everything is spelt out."""
    entry: dict[str, Any] = {"command": sys.executable, "args": [*_PROGRAM, "serve", *options]}
    variables = environment.for_server()
    return entry | {"env": variables} if variables else entry


def without_secrets(entry: Mapping[str, Any]) -> dict[str, Any]:
    variables = entry.get("env", {})
    hidden = dict.fromkeys(environment.secrets_in(variables), "...")
    return {**entry, "env": variables | hidden} if variables else dict(entry)


def entries(client: str) -> list[dict[str, Any]]:
    """The command, arguments and variables of all that `setup` has put in the client's file."""
    path = configuration(client)
    text = _read(path) or ""
    if f'"{NAME}"' not in text:
        return []  # A file with no entry is not ours to find fault with.
    content = _parsed(path, text)
    with _laid_out(path):
        if client in HOOKED:
            groups = (content.get("hooks", {}).get(EVENTS[event], []) for event in HOOKED[client])
            found = [hook for group in chain(*groups) for hook in group.get("hooks", [])]
        else:
            plain = content.unwrap() if client == "codex" else content
            found = [plain.get(_section(client), {}).get(NAME, {})]
        return [
            {
                "command": str(each.get("command")),
                "args": [str(word) for word in each["args"]],
                "env": {name: str(value) for name, value in each.get("env", {}).items()},
            }
            for each in found
            if _is_ours(each)
        ]


def _is_ours(entry: Mapping[str, Any]) -> bool:
    return bool(entry.get("args", [])[: len(_PROGRAM)] == _PROGRAM)


def _section(client: str) -> str:
    return "mcp_servers" if client == "codex" else "mcpServers"


@contextmanager
def _laid_out(path: Path) -> Iterator[None]:
    try:
        yield
    except (AttributeError, TypeError):
        raise InvalidInput(
            f"{path} is not laid out as its client documents, so it was left alone."
        ) from None


@dataclass(frozen=True)
class Change:
    path: Path
    before: str | None
    after: str | None

    @property
    def backup(self) -> Path:
        return _backup_of(self.path)

    def make(self, *, undo: bool, is_secret: bool = False) -> None:
        if is_secret and self.before is not None:
            _make_private(self.path)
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
    with _laid_out(path):
        if client in HOOKED:
            for event in HOOKED[client]:
                _set_hook(content, event, None if undo else options)
        else:
            section = _section(client)
            entry = original.get(section, {}).get(NAME) if undo else server_entry(options)
            if undo and entry and _is_ours(entry):
                entry = None  # A second set-up had backed up the first.
            _set(content, section, NAME, entry)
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


def _make_private(path: Path) -> None:
    try:
        path.chmod(0o600)
    except OSError as error:
        raise InvalidInput(f"Cannot make {path} private: {error.strerror}.") from error


def tools_served(entry: Mapping[str, Any]) -> int:
    """Starts the server as a client would, but lets it take up no job."""
    import anyio
    from mcp import Client, StdioServerParameters

    parameters = StdioServerParameters(**entry)
    parameters.args = [*parameters.args, "--no-worker"]

    async def count() -> int:
        with anyio.fail_after(60):
            async with Client(parameters) as client:
                return len((await client.list_tools()).tools)

    try:
        return anyio.run(count)
    except Exception as error:  # The client wraps each failure in groups of its own.
        words = ["URL" if "://" in word else word for word in [entry["command"], *entry["args"]]]
        raise InvalidInput(
            f"The client's server does not start. Run it to see why: {shlex.join(words)}"
        ) from error
