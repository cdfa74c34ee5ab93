"""Names the space of a coding session after its repository. It reads files, and runs no git."""

import re
from contextlib import suppress
from pathlib import Path

from anamnesis.ids import digest

LONGEST = 200
_REMOTE = re.compile(r'^\[remote "(?P<name>[^"\n]*)"\][^\[]*?^\s*url\s*=\s*(?P<url>.+)', re.M)
_URL = re.compile(
    r"(?:[a-z+]+://(?:[^/]*@)?(?P<host>[^/:@]+)(?::\d*)?/|(?:[^/@:]+@)?(?P<ssh>[^/:@]{2,}):(?!//))"
    r"(?P<path>.+)"
)
_AGENTS_WORKTREE = re.compile(r"/\.(?:claude/)?worktrees/.*")


def space_of_session(folder: str, remote: str, *, on_this_machine: bool) -> str | None:
    """From the disk if the repository is still there, and else from what was recorded."""
    if on_this_machine and folder and (name := space_of_repository(Path(folder))):
        return name
    if name := _of_url(remote):
        return name
    recorded = _AGENTS_WORKTREE.sub("", folder.replace("\\", "/")).rstrip("/")
    # Work in the home folder belongs to no project.
    is_home = re.fullmatch(r"(?:[A-Za-z]:)?(?:/(?:home|Users)/[^/]+|/root)?", recorded)
    if is_home or "/" not in recorded or recorded == Path.home().as_posix():
        return None
    return _bounded(recorded)


def space_of_repository(folder: Path) -> str | None:
    """None if the folder is in no repository. Subfolders, worktrees and clones give one name."""
    with suppress(OSError, ValueError, RuntimeError):
        if git := _git_folder(folder):
            url = _remote_url(git)
            # A clone of a folder on this machine is the same repository as that folder.
            if url and not _of_url(url):
                source = (git.parent / url.removeprefix("file://")).resolve()
                git = source if (source / "HEAD").is_file() else _git_folder(source) or source
                url = _remote_url(git)
            root = git.parent if git.name == ".git" else git
            return _of_url(url) or _bounded(root.as_posix())
    return None


def _git_folder(folder: Path) -> Path | None:
    """The one that all of a repository's worktrees share."""
    if not folder.is_absolute():
        return None
    folder = folder.resolve()
    for each in (folder, *folder.parents):
        if each == Path.home().resolve():  # A repository of dotfiles would take in every folder.
            return None
        if (git := each / ".git").is_file():
            git = each / git.read_text("utf-8").removeprefix("gitdir:").strip()
            if (common := git / "commondir").is_file():
                git /= common.read_text("utf-8").strip()
        if git.is_dir():
            return git.resolve()
    return None


def _remote_url(git: Path) -> str:
    if not (config := git / "config").is_file():
        return ""
    found = _REMOTE.finditer(config.read_text("utf-8", "replace"))
    urls = {each["name"]: each["url"].strip().strip('"') for each in found}
    return urls.get("origin") or next(iter(urls.values()), "")


def _of_url(url: str) -> str | None:
    """Without its scheme, its user and any password."""
    if not (parts := _URL.fullmatch(url[:2_000])):
        return None
    path = parts["path"].partition("?")[0].strip("/").removesuffix(".git")
    return _bounded(f"{parts['host'] or parts['ssh']}/{path}".lower())


def _bounded(name: str) -> str:
    return name if len(name) <= LONGEST else f"{digest(name)}…{name[-LONGEST // 2 :]}"
