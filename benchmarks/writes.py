"""What a write costs as a memory grows, and what it costs the next recall."""

import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from statistics import median
from unittest.mock import patch

from anamnesis import Memory
from anamnesis.jobs import scrubbing
from benchmarks import datasets
from benchmarks.common import median_milliseconds, scratch, show
from benchmarks.filling import START, filled, statements
from benchmarks.revision import load_pairs

TRIALS = 15
REPEATED = "I live in Berlin"


def _milliseconds(call: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    call(*arguments)
    return 1000 * (time.perf_counter() - started)


def _late(memory: Memory, said: list[str], size: int, label: str) -> None:
    """Each claim arrives in the middle of the history, and is then erased."""
    middle, inserts, erasures, scrubs = START + timedelta(minutes=size // 2, seconds=1), [], [], []
    memory.remember(said[0])
    for text in said[1:]:
        started = time.perf_counter()
        belief = memory.remember(text, middle)
        inserts.append(1000 * (time.perf_counter() - started))
        with patch.object(scrubbing, "scrub", return_value=None):
            erasures.append(_milliseconds(memory.erase, belief.id))
        scrubs.append(_milliseconds(scrubbing.scrub, memory._engine, memory._store))
    show(f"A late insert at {size:,} {label}: ms", median(inserts))
    show("  an erasure: ms", median(erasures))
    show("  the scrub that follows it: ms", median(scrubs))


def _recall_after_writes(memory: Memory, db: Path, said: list[str], requests: list[str]) -> None:
    median_milliseconds(memory.recall, requests)  # The first recall of a belief renews it.
    show("  a warm recall: ms", median_milliseconds(memory.recall, requests))
    with Memory(db) as other:
        for name, writer in (("this process", memory), ("another", other)):
            remembering, recalling = [], []
            for request in requests:
                remembering.append(_milliseconds(writer.remember, said.pop()))
                recalling.append(_milliseconds(memory.recall, request))
            show(f"  a recall after a write by {name}: ms", median(recalling))
    show("  one remember: ms", median(remembering))


def main(data: Path) -> None:
    pairs = load_pairs(data)
    tasks = [task for history in datasets.histories(data) for task in history["tasks"]]
    requests = [task["text"] for task in tasks if task["needs"]][:TRIALS]
    with scratch() as folder:
        for size in (1_000, 10_000):
            with filled(db := folder / f"{size}.db", statements()[:size]) as memory:
                _late(memory, [pair["old"] for pair in pairs[: TRIALS + 1]], size, "beliefs")
                _recall_after_writes(memory, db, [pair["new"] for pair in pairs], requests)
        cities = ["Lima", "Oslo", "Porto", "Cairo", "Quito", "Perth"]
        for size in (30, 300):
            with filled(folder / f"repeats-{size}.db", [REPEATED] * size) as memory:
                _late(memory, [f"My sister lives in {each}" for each in cities], size, "repeats")
