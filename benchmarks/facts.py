"""The facts that beliefs state whole, after an import of other authors' text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from anamnesis import Belief
from benchmarks import datasets
from benchmarks.common import Cited, Line, Scores, cited, imported, load, scratch, show_shares

Fact = dict[str, Any]
LONGEST = 240
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")


def stating(found: Cited, fact: Fact) -> list[Belief]:
    """The beliefs that cite one of the fact's messages, and state it whole."""
    return [
        belief
        for belief, sources in found
        if sources & set(fact["messages"]) and _is_whole(belief.text.lower(), fact["must"])
    ]


def _is_whole(text: str, groups: list[list[str]]) -> bool:
    is_long_enough = len(text.split()) >= 3 or len(_UNSPACED.findall(text)) >= 4
    holds_all = all(any(word.lower() in text for word in group) for group in groups)
    return is_long_enough and len(text) <= LONGEST and holds_all


def score(found: Cited, facts: list[Fact], scores: Scores) -> None:
    right = set()
    for fact in facts:
        beliefs = stating(found, fact)
        right.update(belief.id for belief in beliefs)
        if fact.get("optional"):
            continue
        scores["Found"].append(bool(beliefs))
        if fact.get("needs_context"):
            scores["Found in context"].append(bool(beliefs))
        if not beliefs:
            continue
        if reasons := fact.get("reason"):
            kept = any(word in belief.text.lower() for belief in beliefs for word in reasons)
            scores["Reasons kept"].append(kept)
        has_ended = all(belief.valid_to for belief in beliefs)
        if fact.get("ended_by"):
            scores["Changes ended"].append(has_ended)
        elif not fact.get("passes"):
            scores["True beliefs lost"].append(has_ended)
    scores["Precision"] += [belief.id in right for belief, _ in found]


def beliefs_of(people: list[list[Line]]) -> Cited:
    """Each person's lines go into a store of their own."""
    found = []
    for lines in people:
        with scratch() as folder, imported(folder / "memory.db", lines, read=True) as memory:
            found += cited(memory)
    return found


def sets(data: Path) -> Iterator[tuple[str, list[tuple[list[list[Line]], list[Fact]]]]]:
    """Each set's name and its parts. A part is some people's lines, and the facts in them."""
    chats = load(data / "real" / "chats.json")
    by_person = defaultdict(list)
    for chat in chats["conversations"]:
        by_person[chat["person"]] += datasets.lines_of([chat])
    yield "Real chats", [(list(by_person.values()), chats["facts"])]
    yield "People", [([life["lines"]], life["facts"]) for life in datasets.lives(data / "people")]


def main(data: Path) -> None:
    for name, parts in sets(data):
        print(f" {name}")
        scores: Scores = defaultdict(list)
        for people, facts in parts:
            score(beliefs_of(people), facts, scores)
        show_shares(scores)
