"""Where histories usually lie. Only names are looked at."""

import os
import re
from pathlib import Path

import platformdirs

_DOWNLOADS = {
    "Claude.ai": r"data-.*batch-\d+(\.zip)?|(conversations|projects|memories)-\d+\.zip",
    "ChatGPT": r"[0-9a-f]{64}-.*\.zip|.*(chatgpt|openai).*\.zip",
    "Gemini": r"takeout(-.*\.(zip|tgz))?",
    "Claude.ai or ChatGPT": r"conversations(-\d+)?( ?\(\d+\))?\.json",
}


def usual_histories() -> dict[Path, str]:
    """Each with the assistant that it seems to be from."""
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    codex = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    folders = {
        claude / "projects": "Claude Code",
        codex / "sessions": "Codex",
        codex / "archived_sessions": "Codex",
    }
    found = {path: name for path, name in folders.items() if any(path.rglob("*.json*"))}
    for path in sorted(platformdirs.user_downloads_path().glob("*")):
        for name, pattern in _DOWNLOADS.items():
            if re.fullmatch(pattern, path.name, re.IGNORECASE):
                found.setdefault(path, name)
    return found
