"""Real prompts to coding agents. Their text is not in this project; their labels are, by offset."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from training.examples import FOLDER
from training.marks import DIMENSION_OF, NOBODY, Chat, Mark, MarkedTurn, Name

LABELLED_CHARACTERS = 700
"""Only this much of each prompt was labelled."""


def coding_chats(data: Path) -> list[Chat]:
    marks = defaultdict(list)
    for label in _rows(FOLDER / "coding" / "labels.jsonl"):
        marks[label["id"], label["turn"]].append(_mark(label))
    return [
        [
            MarkedTurn(_shown(each), tuple(marks[chat["id"], place]), each["role"])
            for place, each in enumerate(chat["messages"])
        ]
        for chat in _rows(data / "coding-prompts.jsonl")
    ]


def _rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def _shown(message: dict[str, str]) -> str:
    return message["text"][:LABELLED_CHARACTERS] if message["role"] == "user" else message["text"]


def _mark(label: dict[str, Any]) -> Mark:
    dimension, *labels = label["labels"].split()
    return Mark(
        tuple(label["clause"]),
        DIMENSION_OF[dimension],
        referent=Name(*label["referent"]) if "referent" in label else NOBODY,
        pronoun=label.get("pronoun"),
        lead="",
        is_whole=True,
        labels=tuple(labels),
    )
