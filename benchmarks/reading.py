"""The beliefs drawn from invented histories, and what becomes of those that change."""

import asyncio
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any

from mcp import Client

from anamnesis import Belief, Memory
from anamnesis.mcp.server import build_server
from benchmarks import datasets
from benchmarks.common import Cited, Scores, cited, imported, scratch, show, show_shares


def matching(found: Cited, messages: list[str], keywords: list[str]) -> list[Belief]:
    return [
        belief
        for belief, sources in found
        if sources & set(messages) and any(word.lower() in belief.text.lower() for word in keywords)
    ]


async def _answers(memory: Memory, queries: list[str]) -> list[str]:
    async with Client(build_server(lambda _: memory)) as client:
        return [
            (await client.call_tool("query_beliefs", {"query": q})).content[0].text for q in queries
        ]


def _score(memory: Memory, history: dict[str, Any], scores: Scores) -> None:
    found, facts = cited(memory), history["facts"]
    matches = [matching(found, fact["messages"], fact["keywords"]) for fact in facts]
    answers = asyncio.run(_answers(memory, [fact["statement"] for fact in facts]))
    for fact, beliefs, answer in zip(facts, matches, answers, strict=True):
        scores["Facts found"].append(bool(beliefs))
        if beliefs:
            scores["Right dimension"].append(any(b.dimension == fact["dimension"] for b in beliefs))
            ended = all(belief.valid_to for belief in beliefs)
            scores["Ended facts caught" if fact["ended_by"] else "Current facts lost"].append(ended)
        if not fact["ended_by"]:
            scores["Returned by query_beliefs"].append(any(b.id in answer for b in beliefs))
    enders = {fact["ended_by"] for fact in facts}
    for belief, sources in found:
        scores["Precision"].append(
            any(belief in each for each in matches) or bool(sources & enders)
        )
        scores["lengths"].append(len(belief.text))
    for trap in history["traps"]:
        scores["Traps taken"].append(bool(matching(found, [trap["message"]], trap["keywords"])))


def main(data: Path) -> None:
    scores: Scores = defaultdict(list)
    for history in datasets.histories(data):
        with (
            scratch() as folder,
            imported(folder / "memory.db", history["lines"], read=True) as memory,
        ):
            _score(memory, history, scores)
    show("Median belief length", median(scores.pop("lengths")))
    show_shares(scores)
