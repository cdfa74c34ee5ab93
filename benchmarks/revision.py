"""What a later statement does to an earlier one, beside a plain vector store."""

import json
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean

from anamnesis import Memory
from anamnesis.models.embedder import embedder
from benchmarks.common import scratch, show

THEN, NOW = datetime(2025, 1, 15, tzinfo=UTC), datetime(2025, 7, 15, tzinfo=UTC)
TOPICS = 50
DUPLICATE = 0.85
"""The cosine at which the plain vector store takes two statements for one. It never ends any."""

Pair = dict[str, str]


def fate(memory: Memory, pair: Pair) -> str:
    old, new = memory.remember(pair["old"], THEN), memory.remember(pair["new"], NOW)
    old = memory.why(old.id).belief
    return (
        "merged"
        if old.id == new.id
        else "ended"
        if old.valid_to
        else "disputed"
        if old.disputed_by
        else "kept"
    )


def _vector_fate(pair: Pair) -> str:
    old, new = embedder("english").embed_all([pair["old"], pair["new"]])
    return "merged" if old @ new >= DUPLICATE else "kept"


def _on_different_topics(pairs: list[Pair]) -> list[Pair]:
    """Drops, one at a time, the pair that is most like another."""
    model = embedder("english")
    vectors = model.embed_all([pair[side] for pair in pairs for side in ("old", "new")])
    alike = (vectors @ vectors.T).reshape(len(pairs), 2, len(pairs), 2).max(axis=(1, 3))
    alike[range(len(pairs)), range(len(pairs))] = 0
    kept = list(range(len(pairs)))
    while len(kept) > TOPICS:
        kept.pop(int(alike[kept][:, kept].max(axis=1).argmax()))
    return [pairs[each] for each in kept]


def _one_memory(db: Path, pairs: list[Pair]) -> None:
    with Memory(db, user="everything") as memory:
        olds = [
            memory.remember(p["old"], THEN + timedelta(hours=n)).id for n, p in enumerate(pairs)
        ]
        news = [memory.remember(p["new"], NOW + timedelta(hours=n)).id for n, p in enumerate(pairs)]
        now, before = (
            {b.id for b in memory.beliefs(as_of=at)} for at in (None, NOW - timedelta(days=1))
        )
    model = embedder("english")
    old, new = (model.embed_all([pair[side] for pair in pairs]) for side in ("old", "new"))
    merged = int(((old * new).sum(axis=1) >= DUPLICATE).sum())
    ids = list(zip(olds, news, strict=True))
    right_now = sum(o not in now and n in now for o, n in ids)
    show(
        f"{len(pairs)} changes in one memory: right now",
        right_now,
        f"vectors, overwriting duplicates: {merged}",
    )
    show(
        "  right as of before",
        sum(o in before and n not in before for o, n in ids),
        "vectors: no history",
    )


def load_pairs(data: Path) -> list[Pair]:
    return [json.loads(line) for line in (data / "revisions.jsonl").read_text("utf-8").splitlines()]


def main(data: Path) -> None:
    pairs = load_pairs(data)
    fates: dict[str, list[tuple[str, str]]] = defaultdict(list)
    with scratch() as folder:
        for number, pair in enumerate(pairs):
            with Memory(folder / "memory.db", user=str(number)) as memory:
                fates[pair["expect"]].append((fate(memory, pair), _vector_fate(pair)))
        for name, expect, counted in (
            ("Real changes ended", "replace", {"ended"}),
            ("Real changes ended or disputed", "replace", {"ended", "disputed"}),
            ("True beliefs wrongly ended", "keep_both", {"ended"}),
            ("True beliefs needlessly disputed", "keep_both", {"disputed"}),
            ("Different facts wrongly merged", "keep_both", {"merged"}),
            ("Restatements merged", "same", {"merged"}),
        ):
            ours, theirs = (
                mean(each in counted for each in side) for side in zip(*fates[expect], strict=True)
            )
            show(name, float(ours), f"of {len(fates[expect])}; vectors: {theirs:.2f}")
        _one_memory(
            folder / "memory.db",
            _on_different_topics([p for p in pairs if p["expect"] == "replace"]),
        )
