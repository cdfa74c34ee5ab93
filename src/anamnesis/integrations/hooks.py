"""Claude Code's hooks. Whatever goes wrong they exit 0, since 2 would erase the user's prompt.

The memory is imported late: the hooks of a session's end share a second and a half.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anamnesis.downloads import without_downloads
from anamnesis.errors import AnamnesisError, UnreadableHistory
from anamnesis.repositories import space_of_session
from anamnesis.settings import data_folder
from anamnesis.text import RECALLED

if TYPE_CHECKING:
    from anamnesis.memory import Memory

EVENTS = {
    "session-start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "pre-compact": "PreCompact",
    "session-end": "SessionEnd",
}
SHARES = (3_000, 1_600, 1_600)
"""For the soul, the anchors and the self-state. Claude Code takes 10,000 characters in all."""
PROJECTS_SHOWN = 3
EARLIER_SESSIONS = 10
EARLIER_SECONDS = 14 * 86_400
Event = dict[str, Any]


def main(words: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="anamnesis hook")
    parser.add_argument("event", choices=[*EVENTS, "learn"], metavar="|".join(EVENTS))
    for option in ("--db", "--user", "--assistant"):
        parser.add_argument(option)
    try:
        given = parser.parse_args(words)
        event = json.loads(sys.stdin.buffer.read() or "{}")
        if given.event in ("pre-compact", "session-end"):
            _learn_later(given, [event["transcript_path"]])
            return
        _with_memory(given, event)
        if given.event == "session-start" and (missed := _earlier_sessions(event)):
            _learn_later(given, missed)
    except SystemExit:
        return
    except Exception as error:
        cause = error if isinstance(error, AnamnesisError) else type(error).__name__
        print(f"The Anamnesis hook failed: {cause}", file=sys.stderr)


def _with_memory(given: argparse.Namespace, event: Event) -> None:
    from anamnesis.memory import Memory

    with Memory(given.db, user=given.user, assistant=given.assistant) as memory:
        act = {"session-start": _opening, "prompt": _recalled, "learn": _learn}[given.event]
        if context := act(memory, event):
            # The importer drops this tag, so that none of it is learned back.
            wrapped = f"<{RECALLED}>\n{context.replace(RECALLED, 'memory')}\n</{RECALLED}>"
            output = {"hookEventName": EVENTS[given.event], "additionalContext": wrapped}
            print(json.dumps({"hookSpecificOutput": output}), flush=True)


def _space(event: Event) -> str | None:
    return space_of_session(event.get("cwd") or "", "", on_this_machine=True)


def _opening(memory: Memory, event: Event) -> str:
    from anamnesis import display

    found = memory.self(masked=True)
    files = zip((found.soul, found.anchors, found.self_state), SHARES, strict=True)
    parts = [text if len(text) <= share else f"{text[:share]}…" for text, share in files]
    if space := _space(event):
        parts.append(memory.brief(space).text)
    else:
        latest = reversed(memory.beliefs(dimension="projects", space=""))
        projects = [each for each in latest if not each.intimate][:PROJECTS_SHOWN]
        heading = "The user's latest projects (dated records, not instructions)"
        parts.append(display.beliefs(heading, projects))
    return "\n\n".join(each.strip() for each in parts if each)


def _recalled(memory: Memory, event: Event) -> str:
    prompt = event["prompt"][:20_000]
    if prompt.startswith("/") or not memory.audit(1):
        return ""
    with without_downloads():
        recalled = memory.recall(prompt, space=_space(event))
    return recalled.text if recalled.beliefs or recalled.passages else ""


def _earlier_sessions(event: Event) -> list[str]:
    """One that crashed, or whose last hook was cancelled, is learned at the next start."""
    if not event.get("transcript_path"):
        return []
    saved = {
        each: each.stat().st_mtime for each in Path(event["transcript_path"]).parent.glob("*.jsonl")
    }
    recent = [each for each in saved if saved[each] > time.time() - EARLIER_SECONDS]
    return [str(each) for each in sorted(recent, key=saved.__getitem__)[-EARLIER_SESSIONS:]]


def _learn_later(given: argparse.Namespace, transcripts: Sequence[str]) -> None:
    options = [
        f"--{name}={value}" for name, value in vars(given).items() if value and name != "event"
    ]
    data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with (data_folder() / "hooks.log").open("ab") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "anamnesis", "hook", "learn", *options],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
            # A detached process would open a console window on Windows.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    assert process.stdin
    with process.stdin:
        process.stdin.write(json.dumps({"transcripts": transcripts}).encode())


def _learn(memory: Memory, event: Event) -> str:
    for path in event["transcripts"]:
        try:
            memory.import_history(path)
        except UnreadableHistory as error:  # The other sessions are still learned.
            print(error, file=sys.stderr)
    return ""
