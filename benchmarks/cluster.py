"""Costs on the server that ANAMNESIS_TEST_URL names: loading, vector queries, and many users."""

import os
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from anamnesis import Memory, times
from anamnesis.index.indexing import passages_of
from anamnesis.models.embedder import embedder
from anamnesis.models.runtime import unit
from anamnesis.store import messages, passages
from anamnesis.store.database import Database, Store
from anamnesis.store.messages import live_message
from anamnesis.store.passages import Filters, Passage
from anamnesis.store.scope import Write
from benchmarks import datasets
from benchmarks.common import median_milliseconds, show
from tests.helpers import new_database, sql

ROWS, BATCH = 20_000, 500
USERS, ROWS_A_USER = 1_000, 100


def _load(store: Store, rows: list[tuple[str, Passage]]) -> list[str]:
    """As an import stores them once they are embedded. Returns the messages' ids."""
    stored = []
    for start in range(0, len(rows), BATCH):
        some = rows[start : start + BATCH]
        turns = [
            live_message(text, "person", times.now(), "live", f"c{(start + n) // 20}")
            for n, (text, _) in enumerate(some)
        ]
        indexed = [
            replace(p, message_id=t.message.id) for t, (_, p) in zip(turns, some, strict=True)
        ]

        def work(write: Write, turns: list = turns, indexed: list = indexed) -> None:
            write.use_embedder("english")
            messages.add(write, turns)
            passages.add(write, "english", indexed)

        store.write(work)
        stored += [each.message.id for each in turns]
    return stored


def _rows(chats: list[datasets.Chat]) -> list[tuple[str, Passage]]:
    """Real turns. Each repeat of one has its vector moved a little, so that none ties."""
    texts = [line["text"][:900] for chat in chats for line in chat.lines]
    found = passages_of(
        [live_message(t, "person", times.now(), "live", "c").message for t in texts], "english"
    )
    noise = np.random.default_rng(0).normal(0, 0.02, (ROWS, 384))
    return [
        (text, replace(passage, embedding=unit(passage.embedding + moved).astype(np.float16)))
        for (text, passage), moved in zip(
            islice(cycle(zip(texts, found, strict=True)), ROWS), noise, strict=True
        )
    ]


def _search(db: str, questions: list[str]) -> float:
    sql(db, "ANALYZE")
    with Memory(db, user="small") as memory:
        memory.search("warm up")
        return median_milliseconds(memory.search, questions)


def main(data: Path) -> None:
    if not (server := os.environ.get("ANAMNESIS_TEST_URL")):
        print("  Not run: ANAMNESIS_TEST_URL names no server.")
        return
    chats = list(datasets.locomo(data))
    rows, questions = _rows(chats), [q for chat in chats for q, _ in chat.questions[:60]]
    with new_database(server) as db:
        database = Database(db)
        _load(Store(database, "small"), rows[:1_000])
        alone = _search(db, questions)

        large, started = Store(database, "large"), time.perf_counter()
        stored = _load(large, rows)
        show("Embedded messages loaded a second", ROWS / (time.perf_counter() - started))
        sql(db, "ANALYZE")
        vectors, seconds, shares = np.array([p.embedding for _, p in rows], np.float32), [], []
        for vector in embedder("english").embed_all(questions):
            started = time.perf_counter()
            found = large.read(lambda scope, v=vector: passages.nearest(scope, v, Filters(), 10))
            seconds.append(time.perf_counter() - started)
            exact = {stored[row] for row in np.argsort(-vectors @ vector)[:10]}
            shares.append(len(exact & {each[0] for each in found}) / 10)
        show(
            f"Vector query over {ROWS:,} rows: p99 ms",
            1000 * np.quantile(seconds, 0.99),
            f"median {1000 * np.median(seconds):.1f}",
        )
        show("  share of the exact top 10", float(np.mean(shares)))

        for number in range(USERS - 2):
            start = number * ROWS_A_USER % ROWS
            _load(Store(database, f"user{number}"), rows[start : start + ROWS_A_USER])
        show(
            f"One user's search among {USERS:,}: ms", _search(db, questions), f"alone: {alone:.2f}"
        )
        size, count = sql(
            db, "SELECT pg_database_size(current_database()), count(*) FROM messages"
        )[0]
        show("Bytes on disk for each message", size / count, f"{count:,} messages")
        database.close()
