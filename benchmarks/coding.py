"""Real prompts to coding agents, a space a repository. Then the hooks, in a large memory."""

import json
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from anamnesis import Memory
from benchmarks import datasets, facts
from benchmarks.common import COMMAND, Scores, cited, imported, load, scratch, show, show_shares
from benchmarks.filling import fill, statements

SPACES = 50


def score(memory: Memory, coding: dict) -> None:
    scores: Scores = defaultdict(list)
    facts.score(cited(memory), coding["facts"], scores)
    space_of = {chat["id"]: chat["space"] for chat in coding["conversations"]}
    strays = 0
    for question in coding["questions"]:
        space = space_of[question["messages"][0].partition(":")[0]]
        for label, within in (("Questions answered", None), ("  within their space", space)):
            hits = {
                hit.message.source_id for hit in memory.search(question["text"], 5, space=within)
            }
            scores[label].append(bool(hits & set(question["messages"])))
        for asked_in in set(space_of.values()):
            recalled = memory.recall(question["text"], space=asked_in, renew=False).beliefs
            strays += sum(each.space not in (None, asked_in) for each in recalled)
    held = {each.id: each for each in memory.beliefs(include_ended=True)}
    strays += sum(b.space != held[b.superseded_by].space for b in held.values() if b.superseded_by)
    show_shares(scores)
    show("Beliefs ended or recalled across spaces", strays)
    show("Beliefs taken to be personal", sum(not b.space for b in held.values()), f"of {len(held)}")


def _hooks(folder: Path) -> None:
    with Memory(db := folder / "large.db") as memory:
        fill(memory, statements()[:10_000], lambda number: f"/code/project-{number % SPACES}")
    for hook in ("session-start", "prompt"):
        event = json.dumps(
            {"cwd": "/code/project-7", "prompt": "Fix the failing test in the parser"}
        )
        seconds = []
        for _ in range(5):
            started = time.perf_counter()
            command = [*COMMAND, "hook", hook, "--db", db]
            subprocess.run(command, input=event, text=True, capture_output=True, check=True)
            seconds.append(time.perf_counter() - started)
        show(f"The {hook} hook at 10,000 beliefs: seconds", median(seconds))


def main(data: Path) -> None:
    coding = load(data / "real" / "coding.json")
    with scratch() as folder:
        with imported(
            folder / "m.db", datasets.lines_of(coding["conversations"]), read=True
        ) as memory:
            score(memory, coding)
        _hooks(folder)
