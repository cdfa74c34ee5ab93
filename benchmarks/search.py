"""Whether search finds the turns that answer a question, and what each signal adds."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from anamnesis.index.corpus import Corpus
from anamnesis.models.embedder import embedder
from anamnesis.models.runtime import softmax
from anamnesis.query.signals import WEIGHTS, parse, signals
from anamnesis.store import messages
from anamnesis.store.database import Database, Store
from anamnesis.store.passages import Filters
from anamnesis.store.scope import Scope
from benchmarks import datasets
from benchmarks.common import imported, scratch, show

SETS = {"LoCoMo": datasets.locomo, "BEAM": datasets.beam}


@dataclass(frozen=True)
class Asked:
    """One chat's questions: signals by question, message and name; and which messages answer."""

    name: str
    signals: np.ndarray
    evidence: np.ndarray
    shipped: list[float]

    def found(self, weights: np.ndarray) -> np.ndarray:
        top = np.argsort(-self.signals @ weights, axis=1)[:, :10]
        return np.take_along_axis(self.evidence, top, axis=1).sum(axis=1)


def _ask(name: str, chat: datasets.Chat, db: Path) -> Asked:
    with imported(db, chat.lines, read=False) as memory:
        shipped = [
            len(ids & {hit.message.source_id for hit in memory.search(question)}) / len(ids)
            for question, ids in chat.questions
        ]
    store = Store(Database(str(db)), "default")

    def work(scope: Scope) -> Asked:
        corpus = Corpus(scope, holds_vectors=True)
        message_ids = [each.decode() for each in corpus.columns.ids.values.tolist()]
        stored = messages.by_id(scope, message_ids)
        rows, evidence = [], []
        for question, ids in chat.questions:
            query = parse(question, corpus.columns.labels["speaker"].numbers, embedder("english"))
            found = signals(corpus, scope, query, Filters(), 10)
            rows.append(np.stack([found.by_message[each] for each in WEIGHTS], axis=1))
            evidence.append([(stored[each].source_id in ids) / len(ids) for each in message_ids])
        return Asked(name, np.array(rows, np.float32), np.array(evidence, np.float32), shipped)

    asked = store.read(work)
    store.database.close()
    return asked


def fit(chats: list[Asked], used: np.ndarray) -> np.ndarray:
    """Newton's method on the chance of drawing an evidence turn. Each set counts the same."""
    sizes = {name: sum(len(each.evidence) for each in chats if each.name == name) for name in SETS}
    weights, ridge = np.zeros(used.sum()), 1e-3
    for _ in range(12):
        slope, curve = ridge * weights, ridge * np.eye(len(weights))
        for chat in chats:
            values = chat.signals[:, :, used]
            chances = softmax(values @ weights.astype(np.float32))
            expected = np.einsum("qm,qms->qs", chances, values)
            flat = values.reshape(-1, len(weights))
            slope = slope + (chances - chat.evidence).ravel() @ flat / sizes[chat.name]
            curve += ((flat.T * chances.ravel()) @ flat - expected.T @ expected) / sizes[chat.name]
        step = np.linalg.solve(curve, slope)
        weights -= step / max(1, np.abs(step).max() / 1.5)
    full = np.zeros(len(used))
    full[used] = weights
    return full


def _left_out_in_turn(chats: list[Asked], used: np.ndarray) -> Iterator[float]:
    found = [chat.found(fit([each for each in chats if each is not chat], used)) for chat in chats]
    for name in SETS:
        yield float(
            np.concatenate(
                [f for f, chat in zip(found, chats, strict=True) if chat.name == name]
            ).mean()
        )


def main(data: Path) -> None:
    with scratch() as folder:
        chats = [
            _ask(name, chat, folder / f"{name}-{number}.db")
            for name, read in SETS.items()
            for number, chat in enumerate(read(data))
        ]
    names = np.array(list(WEIGHTS))
    for name in SETS:
        shipped = [each for chat in chats if chat.name == name for each in chat.shipped]
        show(f"{name}: shipped weights", float(np.mean(shipped)), f"of {len(shipped)} questions")
    variants = {"every signal": names != ""} | {
        f"{name} alone": names == name for name in names[:2]
    }
    for label, used in (variants | {f"without {name}": names != name for name in names}).items():
        first, second = _left_out_in_turn(chats, used)
        show(f"Each chat left out in turn, {label}: LoCoMo", first, f"BEAM: {second:.3f}")
    print(
        "  Fitted to all:",
        dict(zip(WEIGHTS, fit(chats, names != "").round(2).tolist(), strict=True)),
    )
