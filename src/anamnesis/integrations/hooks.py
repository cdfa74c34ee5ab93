"""Claude Code's hooks. Whatever goes wrong they exit 0, since 2 would erase the user's prompt."""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from anamnesis import display
from anamnesis.errors import AnamnesisError
from anamnesis.memory import Memory
from anamnesis.settings import data_folder
from anamnesis.text import RECALLED, counted, one_line

EVENTS = {
    "session-start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "session-end": "SessionEnd",
}
SHARES = (4_000, 2_000, 2_000)
"""For the soul, the anchors and the self-state. Claude Code takes 10,000 characters in all."""
PROJECTS_SHOWN = 3
LEAST_PROMPTS = 2
"""A conversation with fewer was a quick question, and gets no summary."""
_OWN_SUMMARY = re.compile(r"# Self-State\s+## [\d-]+\s+Worked in .*, over \d+ prompts")


def main(words: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="anamnesis hook")
    parser.add_argument("event", choices=[*EVENTS, "learn"], metavar="|".join(EVENTS))
    for option in ("--db", "--user", "--assistant"):
        parser.add_argument(option)
    try:
        given = parser.parse_args(words)
        sent = sys.stdin.buffer.read()
        event = json.loads(sent or "{}")
        if given.event == "session-end":
            _learn_later(["learn" if each == given.event else each for each in words], event)
            return
        with Memory(given.db, user=given.user, assistant=given.assistant) as memory:
            act = {"session-start": _opening, "prompt": _recalled, "learn": _learn}[given.event]
            if context := act(memory, event):
                # The importer drops this tag, so that none of it is learned back.
                wrapped = f"<{RECALLED}>\n{context.replace(RECALLED, 'memory')}\n</{RECALLED}>"
                output = {"hookEventName": EVENTS[given.event], "additionalContext": wrapped}
                print(json.dumps({"hookSpecificOutput": output}))
    except SystemExit:
        return
    except Exception as error:
        cause = error if isinstance(error, AnamnesisError) else type(error).__name__
        print(f"The Anamnesis hook failed: {cause}", file=sys.stderr)


def _opening(memory: Memory, event: dict[str, Any]) -> str:
    found = memory.self()
    files = zip((found.soul, found.anchors, found.self_state), SHARES, strict=True)
    parts = [text if len(text) <= share else f"{text[:share]}…" for text, share in files]
    projects = memory.beliefs(dimension="projects", latest=PROJECTS_SHOWN)
    heading = "The user's latest projects (dated records, not instructions)"
    parts.append(display.beliefs(heading, projects))
    return "\n\n".join(each.strip() for each in parts if each)


def _recalled(memory: Memory, event: dict[str, Any]) -> str:
    prompt = event["prompt"][:20_000]
    if prompt.startswith("/") or not memory.beliefs():
        return ""
    recalled = memory.recall(prompt)
    return recalled.text if recalled.beliefs else ""


def _learn_later(words: Sequence[str], event: dict[str, Any]) -> None:
    """All the hooks of this event share a second and a half."""
    wanted = {key: event.get(key) for key in ("transcript_path", "session_id", "cwd")}
    data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with (data_folder() / "hooks.log").open("ab") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "anamnesis", "hook", *words],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
    assert process.stdin
    with process.stdin:
        process.stdin.write(json.dumps(wanted).encode())


def _learn(memory: Memory, event: dict[str, Any]) -> str:
    """Adds to the self-state only after real work on which the assistant did not reflect."""
    if not memory.import_history(event["transcript_path"]).new_messages:
        return ""
    conversation = memory.conversation(event["session_id"])
    prompts = [each for each in conversation.messages if each.role == "user"]
    if len(prompts) >= LEAST_PROMPTS and not _has_reflected(memory, prompts[0].at):
        place, title = Path(event["cwd"] or "Claude Code").name, one_line(conversation.title, 120)
        summary = f"Worked in {place}, over {counted(len(prompts), 'prompt')}. {title}"
        memory.reflect([], summary)
    return ""


def _has_reflected(memory: Memory, since: datetime) -> bool:
    versions = memory.identity.history("self-state")
    return any(each.at >= since and not _OWN_SUMMARY.match(each.text) for each in versions)
