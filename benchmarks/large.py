"""Search over a million passages of one user, on SQLite and on any server in ANAMNESIS_TEST_URL.

Embedding that many would take hours, so the texts are real turns with a few words swapped, and
each vector is its turn's, moved towards the turn that gave the new words.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean, median

import numpy as np

from anamnesis import Memory, Message, ids
from anamnesis.index.sealing import seal
from anamnesis.models.embedder import embedder
from anamnesis.models.runtime import unit
from anamnesis.progress import silent
from anamnesis.store import messages, passages
from anamnesis.store.database import Database, Store
from anamnesis.store.messages import StoredMessage
from anamnesis.store.passages import Passage
from anamnesis.store.scope import Write
from anamnesis.terms import pack_terms, terms
from benchmarks import datasets
from benchmarks.common import COMMAND, measured, scratch, show
from tests.helpers import new_database, sql

SIZES = (5_520, 10_000, int(os.environ.get("PASSAGES", 1_000_000)))
BATCH = 5_000
SWAPPED = 0.3
"""The share of each turn's words that come from another."""
START = datetime(2021, 1, 1, tzinfo=UTC)
SEARCHER = """
import sys
from anamnesis import Memory
from benchmarks.common import median_milliseconds
with Memory(sys.argv[1]) as memory:
    memory.search("warm up")
    print(median_milliseconds(memory.search, sys.argv[2:]))
"""

Lot = list[tuple[StoredMessage, Passage]]


class Turns:
    def __init__(self, chats: list[datasets.Chat]) -> None:
        self._lines = [line for chat in chats for line in chat.lines]
        self._words = [line["text"][:800].split() for line in self._lines]
        self._vectors = embedder("english").embed_all([" ".join(each) for each in self._words])

    def lots(self, first: int, last: int) -> Iterator[Lot]:
        for start in range(first, last, BATCH):
            numbers = np.arange(start, min(start + BATCH, last))
            own = numbers % len(self._lines)
            others = np.random.default_rng(start).integers(len(self._lines), size=len(own))
            vectors = unit((1 - SWAPPED) * self._vectors[own] + SWAPPED * self._vectors[others])
            rows = zip(numbers.tolist(), others.tolist(), vectors, strict=True)
            yield [self._varied(*row) for row in rows]

    def _varied(self, number: int, other: int, vector: np.ndarray) -> tuple[StoredMessage, Passage]:
        repeat, own = divmod(number, len(self._lines))
        line, words = self._lines[own], self._words[own]
        swapped = int(len(words) * SWAPPED)
        place = other % (len(words) - swapped + 1)
        text = " ".join(words[:place] + self._words[other][:swapped] + words[place + swapped :])
        message = Message(
            id=ids.digest(number),
            source_id=str(number),
            conversation=f"{repeat}/{line['conversation']}",
            source="jsonl",
            role=line["role"],
            speaker=line["speaker"],
            text=text,
            at=START + timedelta(minutes=2 * number),
            origin="assistant",
        )
        return StoredMessage(message, 0), Passage(message.id, 0, pack_terms(terms(text)), vector)


def _load(store: Store, lots: Iterator[Lot]) -> None:
    """As an import stores them once they are embedded."""
    for lot in lots:

        def work(write: Write, lot: Lot = lot) -> None:
            write.use_embedder("english")
            messages.add(write, [stored for stored, _ in lot])
            passages.add(write, "english", [passage for _, passage in lot])

        store.write(work)


def _top(db: str, questions: list[str]) -> list[set[str]]:
    with Memory(db) as memory:
        return [{hit.message.id for hit in memory.search(each)} for each in questions]


def _measure(db: str, turns: Turns, questions: list[str], exact: list[set[str]]) -> None:
    """`exact` is filled in by the first engine, from a scan before anything is sealed."""
    with closing(Database(db)) as database:
        store = Store(database, "default")
        for first, size in zip((0, *SIZES), SIZES, strict=False):
            _load(store, turns.lots(first, size))
            if size == SIZES[-1]:
                exact += [] if exact else _top(db, questions)
                started = time.perf_counter()
                seal(store, silent)
                show("Seconds to seal", time.perf_counter() - started)
            if "://" in db:
                sql(db, "VACUUM ANALYZE")
            printed, _, megabytes = measured([sys.executable, "-c", SEARCHER, db, *questions])
            show(f"Median search at {size:,}: ms", float(printed), f"peak {megabytes:.0f} MB")
            first_search = [*COMMAND, "search", questions[0], "--db", db]
            seconds = median(measured(first_search)[1] for _ in range(5))
            show("  new process to first result: seconds", seconds)
    found = zip(_top(db, questions), exact, strict=True)
    show("  share of the exact top 10", mean(len(ours & true) / 10 for ours, true in found))


def main(data: Path) -> None:
    chats = list(datasets.locomo(data))
    turns, exact = Turns(chats), []
    questions = [question for chat in chats for question, _ in chat.questions[:20]]
    with scratch() as folder:
        print(" SQLite")
        _measure(str(folder / "large.db"), turns, questions, exact)
    if server := os.environ.get("ANAMNESIS_TEST_URL"):
        with new_database(server) as db:
            print(" PostgreSQL")
            _measure(db, turns, questions, exact)
