"""Tastes that are stated and withdrawn amid small talk, in Memora's simulated chats."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from anamnesis import Belief
from benchmarks import datasets
from benchmarks.common import Cited, Scores, show, show_shares
from benchmarks.facts import beliefs_of

Session = dict[str, Any]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _sessions(sources: set[str]) -> set[int]:
    return {int(source.partition(":")[0]) for source in sources}


def stating(found: Cited, session: Session) -> list[Belief]:
    """The beliefs that cite the session, and have at least half of its item's words."""
    item = _words(session["operation_details"]["item"])
    return [
        belief
        for belief, sources in found
        if session["session_id"] in _sessions(sources)
        and 2 * len(item & _words(belief.text)) >= len(item)
    ]


def withdraws(later: Session, session: Session) -> bool:
    if later["session_id"] <= session["session_id"] or later["operation"] in (None, "add"):
        return False
    details = later["operation_details"]
    return (details.get("old_item") or details["item"]) == session["operation_details"]["item"]


def junk(found: Cited, sessions: list[Session]) -> list[Belief]:
    idle = {each["session_id"] for each in sessions if each["session_type"] == "no_memory"}
    return [belief for belief, sources in found if _sessions(sources) <= idle]


def score(found: Cited, sessions: list[Session], scores: Scores) -> None:
    for session in sessions:
        if session["operation"] not in ("add", "update"):
            continue
        beliefs = stating(found, session)
        scores["Found"].append(bool(beliefs))
        if beliefs:
            is_withdrawn = any(withdraws(later, session) for later in sessions)
            name = "Withdrawn ended" if is_withdrawn else "Standing lost"
            scores[name].append(all(belief.valid_to for belief in beliefs))


def main(data: Path) -> None:
    scores: Scores = defaultdict(list)
    junk_beliefs = idle_chats = 0
    for lines, sessions in datasets.memora(data):
        found = beliefs_of([lines])
        score(found, sessions, scores)
        junk_beliefs += len(junk(found, sessions))
        idle_chats += sum(each["session_type"] == "no_memory" for each in sessions)
    show_shares(scores)
    show("Junk beliefs a chat", junk_beliefs / idle_chats, f"of {idle_chats}")
