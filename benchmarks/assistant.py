"""How soon the batches that a person's own assistant is given reach the messages with facts."""

import json
from pathlib import Path

from benchmarks import datasets
from benchmarks.common import imported, load, scratch, show

OPENING = 60
"""Characters by which a message is known again in a batch."""


def main(data: Path) -> None:
    chats = load(data / "real" / "chats.json")
    lines = datasets.lines_of(chats["conversations"])
    texts = {line["id"]: line["text"] for line in lines}
    facts = [fact for fact in chats["facts"] if not fact.get("optional")]
    given: list[str] = []
    with scratch() as folder, imported(folder / "memory.db", lines, read=True) as memory:
        number = 0
        while batch := memory.unread_batch():
            number += 1
            turns = map(json.loads, batch.transcript.split("\n"))
            given += [turn["person"] for turn in turns if "n" in turn]
            reached = sum(
                any(
                    each.startswith(texts[name][:OPENING])
                    for name in fact["messages"]
                    for each in given
                )
                for fact in facts
            )
            show(f"Facts reached by batch {number}", reached / len(facts), f"{len(given)} messages")
            memory.submit_claims(batch.id, [])
