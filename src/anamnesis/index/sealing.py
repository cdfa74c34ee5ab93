"""Seals passages into segments, once a user has too many to scan at every search.

A segment is three things: an outline, which is its `Columns` and the centres of its cells; a list
of postings for each term; and its cells of vectors. All are rows in the store, so they are the
same on every engine, and go in the same transaction as the passages that they describe.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from anamnesis.index import cells
from anamnesis.index.columns import Columns
from anamnesis.index.recent import Recent
from anamnesis.progress import Progress
from anamnesis.store import passages, segments
from anamnesis.store.database import Store
from anamnesis.store.scope import Scope, Write
from anamnesis.store.segments import Segment

UNSEALED = 12_000
"""Up to this many passages, an exact scan is about as fast."""
LARGEST = 250_000
"""Making a segment needs about 3 KB of memory for each passage."""


@dataclass(frozen=True)
class _Plan:
    """A new segment takes the place of these, and holds the passages between two revisions."""

    replaced: Sequence[Segment]
    after: int
    upto: int


def seal(store: Store, progress: Progress) -> None:
    """Also makes again each segment that still describes an erased passage."""
    done = 0
    while plan := store.read(_next_plan):
        progress("sealing", done, None)
        done += _carry_out(store, plan)


def _next_plan(scope: Scope) -> _Plan | None:
    sealed = segments.listed(scope)
    if scope.counters.reindexing:
        return None
    for segment in sealed:
        if segment.is_stale:
            return _Plan([segment], segment.after, segment.upto)
    after = upto = sealed[-1].upto if sealed else 0
    size = 0
    for revision, count in segments.written_after(scope, after):
        if size >= UNSEALED and size + count > LARGEST:
            break
        upto, size = revision, size + count
    if size < UNSEALED:
        return None
    # It takes in those before it that are not much larger, which keeps the segments few.
    replaced: list[Segment] = []
    while sealed and sealed[-1].size <= min(2 * size, LARGEST - size):
        replaced.append(sealed.pop())
        after, size = replaced[-1].after, size + replaced[-1].size
    return _Plan(replaced, after, upto)


def _carry_out(store: Store, plan: _Plan) -> int:
    """Returns the number of passages that were sealed."""

    def load(scope: Scope) -> tuple[Columns, Recent]:
        columns = Columns()
        recent = Recent(columns, plan.after, holds_vectors=True)
        recent.load(scope, plan.upto)
        return columns, recent

    columns, recent = store.read(load)
    size, vectors = len(columns.owners), recent.vectors.values
    centres, cell_of = cells.grouped(vectors)
    outline = columns.packed(centres=centres.astype(np.float16), cell_of=cell_of)
    by_cell = np.argsort(cell_of, kind="stable")
    starts = cell_of[by_cell].searchsorted(np.arange(len(centres)))
    _without_vectors, *members = np.split(by_cell, starts)
    packed = [cells.packed(rows, vectors[rows]) for rows in members]
    postings = recent.words.published().inverted()

    def put(write: Write) -> int:
        overlapping = [
            s for s in segments.listed(write) if s.after < plan.upto and plan.after < s.upto
        ]
        is_overtaken = {each.id for each in overlapping} != {each.id for each in plan.replaced}
        # Passages only ever leave a range of revisions, so the count tells of any erasure.
        has_shrunk = passages.count_between(write, plan.after, plan.upto) != size
        if is_overtaken or has_shrunk or write.counters.reindexing:
            return 0
        segments.remove(write, plan.replaced)
        if size:
            segment = Segment(write.revision, plan.after, plan.upto, size, is_stale=False)
            segments.add(write, segment, outline, postings, packed)
        return size

    return store.write(put)
