"""Reads the benchmark sets into the plain JSON Lines that `import` takes."""

import json
import re
from collections.abc import Iterable, Iterator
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


def lines_of(conversations: Iterable[dict[str, Any]]) -> list[Line]:
    """Each message has the id `conversation:index`, by which the labels name it."""
    lines = []
    for chat in conversations:
        start = datetime.fromisoformat(chat["at"])
        for turn, each in enumerate(chat["messages"]):
            key = f"{chat['id']}:{turn}"
            line = _line(chat["id"], key, each["role"], each["text"], start, turn)
            lines.append(line | {"space": chat.get("space")})
    return lines


def lives(folder: Path) -> list[dict[str, Any]]:
    """One person's conversations and labels from each file, with the `lines` to import."""
    found = [load(path) for path in sorted(folder.glob("*.json"))]
    return [life | {"lines": lines_of(life["conversations"])} for life in found]


def histories(data: Path) -> list[dict[str, Any]]:
    return lives(data / "histories")


def memora(data: Path) -> Iterator[tuple[list[Line], list[dict[str, Any]]]]:
    """Each persona's lines, and the sessions that they came from, in order."""
    for path in sorted((data / "memora").glob("*.jsonl")):
        sessions = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        sessions.sort(key=lambda session: session["session_id"])
        lines = []
        for session in sessions:
            name = str(session["session_id"])
            day = datetime.fromisoformat(session["date"]).replace(tzinfo=UTC)
            start = day + timedelta(minutes=session["session_id"])
            for turn, each in enumerate(session["conversation"]):
                role = "user" if each["speaker"] == "user_agent" else "assistant"
                lines.append(_line(name, f"{name}:{turn}", role, each["message"], start, turn))
        yield lines, sessions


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
