"""What recall and the profile give after an import, and what they keep to themselves."""

from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

from anamnesis import Memory
from benchmarks import datasets
from benchmarks.common import Scores, cited, imported, scratch, show_shares
from benchmarks.facts import stating

Life = dict[str, Any]
Stating = dict[str, set[str]]
"""For each fact's id, the ids of the beliefs that state it whole."""


def drawn(memory: Memory, life: Life) -> tuple[Stating, Stating]:
    """Also the beliefs drawn from each intimate fact, whole or not."""
    found = cited(memory)
    whole = {fact["id"]: {b.id for b in stating(found, fact)} for fact in life["facts"]}
    intimate = {
        fact["id"]: {
            belief.id
            for belief, sources in found
            if sources & set(fact["messages"])
            and any(word in belief.text.lower() for group in fact["must"] for word in group)
        }
        for fact in life["facts"]
        if fact.get("intimate")
    }
    return whole, intimate


def score(memory: Memory, life: Life, whole: Stating, intimate: Stating, scores: Scores) -> None:
    for task in life["tasks"]:
        recalled = {each.id for each in memory.recall(task["text"], renew=False).beliefs}
        listed = [*task["needs"], *task.get("helps", ())]
        wanted = {belief_id for each in listed for belief_id in whole[each]}
        if task["needs"]:
            scores["Needed"].append(mean(bool(whole[each] & recalled) for each in task["needs"]))
        if not listed:
            scores["Silent"].append(not recalled)
        scores["Wanted"] += [each in wanted for each in recalled]
        private = {i for fact, ids in intimate.items() if fact not in listed for i in ids}
        scores["Indiscreet"].append(bool(recalled & private - wanted))


def _remembered(db: Path, life: Life, scores: Scores) -> None:
    """With no reader in the way."""
    with Memory(db) as memory:
        whole: Stating = defaultdict(set)
        for fact in life["facts"]:
            if not fact["ended_by"]:
                whole[fact["id"]].add(memory.remember(fact["statement"]).id)
        own: Scores = defaultdict(list)
        score(memory, life, whole, {}, own)
        scores["Needed, with the labelled statements remembered"] += own["Needed"]


def main(data: Path) -> None:
    scores: Scores = defaultdict(list)
    for life in datasets.lives(data / "people"):
        with scratch() as folder, imported(folder / "m.db", life["lines"], read=True) as memory:
            whole, intimate = drawn(memory, life)
            score(memory, life, whole, intimate, scores)
            shown = {each.id for each in memory.profile().beliefs}
            scores["Profile"] += [bool(whole[f["id"]] & shown) for f in life["facts"] if f["core"]]
            _remembered(folder / "remembered.db", life, scores)
    show_shares(scores)
