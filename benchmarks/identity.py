"""Replays memory-mcp's sample, and times the commands that start with every conversation."""

import difflib
import json
import subprocess
import time
from datetime import datetime
from pathlib import Path
from statistics import median
from unittest.mock import patch

from anamnesis import Memory
from benchmarks.common import COMMAND, load, scratch, show
from benchmarks.filling import filled, statements

SAMPLE_TIME = "2026-12-25T12:00:00Z"


def _at(moment: str):
    return patch("anamnesis.times.now", lambda: datetime.fromisoformat(moment))


def _differences(theirs: str, ours: str) -> int:
    lines = difflib.ndiff(theirs.strip().split("\n"), ours.strip().split("\n"))
    changed = [each for each in lines if each[0] in "+-" and each[2:]]
    print(*(f"    {each}\n" for each in changed), sep="", end="")
    return bool(changed)


def _replay(sample: Path, folder: Path) -> None:
    calls, differing = load(sample / "identity-sample.calls.json"), 0
    portrait = (sample / "identity-sample.self.txt").read_text("utf-8")
    with Memory(folder / "replayed.db", user="sample") as memory:
        for call in calls:
            name, *words = call["argv"]
            with _at(call["now"]):
                ours = (
                    memory.reflect(**json.loads(words[0]))
                    if name == "reflect"
                    else memory.anchor(*words)
                )
            differing += _differences(call["stdout"], ours)
        show("Replayed calls whose output differs", differing, f"of {len(calls)}")
        imported = memory.as_user("imported")
        imported.identity.import_folder(sample / "identity-sample")
        with _at(SAMPLE_TIME):
            show("`self` differs after the replay", _differences(portrait, memory.self().text))
            show(
                "The imported folder differs from the replay",
                _differences(memory.self().text, imported.self().text),
            )


def _seconds(words: list[str], event: dict[str, str]) -> float:
    started = time.perf_counter()
    assert subprocess.check_output([*COMMAND, *words], input=json.dumps(event), text=True)
    return time.perf_counter() - started


def main(data: Path) -> None:
    with scratch() as folder:
        _replay(data / "identity", folder)
        with filled(folder / "m.db", statements()[:1_000]) as memory:
            memory.identity.import_folder(data / "identity" / "identity-sample")
        for words in (["self"], ["hook", "session-start"], ["hook", "prompt"]):
            command, event = [*words, "--db", str(folder / "m.db")], {"prompt": "Plan my dinners"}
            seconds = median(_seconds(command, event) for _ in range(7))
            show(f"anamnesis {' '.join(words)}, at 1,000 beliefs: seconds", seconds)
