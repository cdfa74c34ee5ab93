"""Reads the benchmark sets into the plain JSON Lines that `import` takes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.common import Line, load


@dataclass(frozen=True)
class Chat:
    """Messages, and questions with the ids of the messages that answer them."""

    lines: list[Line]
    questions: list[tuple[str, set[str]]]


def _line(conversation: str, key: object, role: str, text: str, start: datetime, turn: int) -> Line:
    at = (start + timedelta(seconds=turn)).isoformat()
    return {"conversation": conversation, "id": str(key), "role": role, "text": text, "at": at}


def histories(data: Path) -> list[dict[str, Any]]:
    found = [load(path) for path in sorted((data / "histories").glob("*.json"))]
    for history in found:
        history["lines"] = [
            _line(chat["id"], f"{chat['id']}:{turn}", each["role"], each["text"], start, turn)
            for chat in history["conversations"]
            for start in [datetime.fromisoformat(chat["at"])]
            for turn, each in enumerate(chat["messages"])
        ]
    return found


def locomo(data: Path) -> Iterator[Chat]:
    for sample in (
        each for path in sorted((data / "locomo").glob("*.json")) for each in load(path)
    ):
        sittings, lines = sample["conversation"], []
        for name in (key for key in sittings if re.fullmatch(r"session_\d+", key)):
            written = sittings[f"{name}_date_time"]
            start = datetime.strptime(written, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
            for turn, each in enumerate(sittings[name]):
                role = "user" if each["speaker"] == sittings["speaker_a"] else "assistant"
                text = f"{each['text']} {each.get('blip_caption', '')}".strip()
                line = _line(
                    f"{sample['sample_id']}/{name}", each["dia_id"], role, text, start, turn
                )
                lines.append(line | {"speaker": each["speaker"]})
        asked = (each for each in sample["qa"] if int(each["category"]) <= 4)
        yield _chat(
            lines, ((q["question"], re.findall(r"D\d+:\d+", str(q["evidence"]))) for q in asked)
        )


def beam(data: Path) -> Iterator[Chat]:
    for folder in sorted((data / "beam").iterdir()):
        lines = []
        for number, batch in enumerate(load(folder / "chat.json")):
            turns = [each for exchange in batch["turns"] for each in exchange]
            start = datetime(2024, 3, 1, tzinfo=UTC) + timedelta(days=20 * number)
            for turn, each in enumerate(turns):
                text = each["content"].partition("->->")[0].strip()
                lines.append(
                    _line(f"{folder.name}/{number}", each["id"], each["role"], text, start, turn)
                )
        asked = (each for kind in load(folder / "probing_questions.json").values() for each in kind)
        yield _chat(lines, ((q["question"], _flat(q.get("source_chat_ids") or [])) for q in asked))


def _flat(ids: Any) -> list[str]:
    if isinstance(ids, dict | list):
        return [
            each
            for part in (ids.values() if isinstance(ids, dict) else ids)
            for each in _flat(part)
        ]
    return [str(ids)]


def _chat(lines: list[Line], asked: Iterator[tuple[str, list[str]]]) -> Chat:
    known = {line["id"] for line in lines}
    return Chat(
        lines, [(question, found) for question, ids in asked if (found := known & set(ids))]
    )
