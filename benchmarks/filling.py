"""Fills a store with many beliefs, without the hours that the models would take."""

import random
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from anamnesis import Memory
from anamnesis.claims import Statement
from anamnesis.jobs.learning import keep
from anamnesis.ledger.cache import LedgerCache
from anamnesis.ledger.judge import Pair
from anamnesis.ledger.reviser import Reviser
from anamnesis.reading.reader import Reading
from anamnesis.records import Verdict
from anamnesis.store.backlog import Backlog
from anamnesis.store.schema import messages
from benchmarks.common import Line, scratch, write_lines
from training.examples import groups

START = datetime(2023, 1, 1, tzinfo=UTC)


def line(number: int, conversation: int, role: str, text: str) -> Line:
    at = (START + timedelta(minutes=number)).isoformat()
    return {
        "conversation": f"c{conversation}",
        "id": str(number),
        "role": role,
        "text": text,
        "at": at,
    }


def statements() -> list[str]:
    said = (text for group in groups() for texts in group.later.values() for text in texts)
    texts = list(dict.fromkeys(said))
    random.Random(0).shuffle(texts)
    return texts


class _Literal:
    """A judge for which only the same words are the same fact, and nothing ends."""

    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        return [pair.ruled(self._ruling(pair), 1.0, "benchmark") for pair in pairs]

    def _ruling(self, pair: Pair) -> str:
        return "same" if pair.earlier.statement.text == pair.later.statement.text else "independent"


def fill(
    memory: Memory, texts: list[str], space_of: Callable[[int], str | None] = lambda _: None
) -> None:
    """Each text is one message, and one claim."""
    with scratch() as folder:
        lines = (
            line(number, number, "user", text) | {"space": space_of(number)}
            for number, text in enumerate(texts)
        )
        memory.import_history(write_lines(folder / "history.jsonl", lines), read=False)
    store, backlog = memory._store, Backlog()
    store.write(lambda write: write.update(messages, messages.c.space > "", pinned=True))
    reviser = Reviser(store, partial(nullcontext, LedgerCache()), _Literal(), "english")
    while batch := store.read(lambda scope: backlog.following(scope, None, 500, notes=False)):
        whole = ((each.message, each.message.text) for each in batch)
        keep(
            reviser,
            backlog,
            [Reading(m, [Statement(0, len(t), t, "beliefs", 1.0)]) for m, t in whole],
        )


def filled(db: Path, texts: list[str]) -> Memory:
    fill(memory := Memory(db), texts)
    return memory
