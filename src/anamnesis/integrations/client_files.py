"""Where each client keeps its configuration, and whether the client is on this machine."""

import os
import sys
from pathlib import Path

from anamnesis.errors import InvalidInput

SERVED = ("claude-desktop", "claude-code", "cursor", "codex", "antigravity", "gemini-cli")
HOOKED = {
    "claude-code-hooks": ("session-start", "pre-compact", "session-end"),
    "claude-code-recall": ("prompt",),
}
CLIENTS = (*SERVED, *HOOKED)
_DESKTOP_FILE = Path("Claude", "claude_desktop_config.json")


def configuration(client: str) -> Path:
    home, claude = Path.home(), os.environ.get("CLAUDE_CONFIG_DIR")
    paths = {
        "claude-desktop": _desktop_file(),
        "claude-code": Path(claude or home) / ".claude.json",
        "cursor": home / ".cursor" / "mcp.json",
        "codex": _folder("CODEX_HOME", ".codex") / "config.toml",
        "antigravity": home / ".gemini" / "config" / "mcp_config.json",
        "gemini-cli": home / ".gemini" / "settings.json",
    } | dict.fromkeys(HOOKED, Path(claude or home / ".claude") / "settings.json")
    if client not in paths:
        raise InvalidInput(f"The client must be one of {', '.join(CLIENTS)}; not {client[:40]!r}.")
    return paths[client]


def installed() -> list[str]:
    """Judged by the files that a client makes when it first runs. No client is started."""
    found = []
    for client in SERVED:
        path = configuration(client)
        shares_its_folder = client in ("claude-code", "gemini-cli")
        if (path if shares_its_folder else path.parent).exists():
            found.append(client)
    return found


def store_problem(client: str, db: str) -> str | None:
    """Why this client's server must not open this store, if it must not.

    Windows sends the files that a packaged app creates under AppData to a private folder. The
    app's server and every other process would then keep separate logs for one SQLite file.
    """
    if client != "claude-desktop" or "://" in db or not _desktop_package():
        return None
    redirected = (_local_app_data(), _roaming_app_data())
    if not any(Path(db).is_relative_to(folder) for folder in redirected):
        return None
    return (
        f"Claude Desktop can lose writes to a store under AppData, as {db} is. Close your "
        f"assistants, move it with any -wal file beside it to {Path.home() / '.anamnesis'}, "
        "and run `anamnesis setup` again for each client."
    )


def _desktop_file() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support" / _DESKTOP_FILE
    usual = _roaming_app_data() if _is_windows() else _folder("XDG_CONFIG_HOME", ".config")
    if package := _desktop_package():
        private = package / "LocalCache" / "Roaming" / _DESKTOP_FILE
        # The app reads the usual file until it has a private one, which would then hide it.
        if private.exists() or not (usual / _DESKTOP_FILE).exists():
            return private
    return usual / _DESKTOP_FILE


def _desktop_package() -> Path | None:
    packages = sorted(_local_app_data().glob("Packages/Claude_*")) if _is_windows() else []
    used = [each for each in packages if (each / "LocalCache" / "Roaming" / "Claude").is_dir()]
    return next(iter(used or packages), None)


def _is_windows() -> bool:
    return sys.platform == "win32"


def _local_app_data() -> Path:
    return _folder("LOCALAPPDATA", "AppData/Local")


def _roaming_app_data() -> Path:
    return _folder("APPDATA", "AppData/Roaming")


def _folder(variable: str, in_home: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / in_home)
