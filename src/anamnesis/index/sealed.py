"""The sealed passages. Their terms and vectors stay in the store, and a search reads a few."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from anamnesis.index import cells
from anamnesis.index.columns import Columns
from anamnesis.index.words import POSTING, Rows
from anamnesis.models.runtime import Floats
from anamnesis.store import changes, segments
from anamnesis.store.scope import Scope
from anamnesis.store.segments import Segment

COMPARED = 5_000
"""Cells are opened, nearest first, until they hold this many allowed vectors."""
MOST_CELLS = 500
"""A narrow filter leaves few vectors in each cell, and this bounds the time that it takes."""


@dataclass(frozen=True)
class _Part:
    """A segment, and the numbers of its first passage and its first cell among all."""

    segment: Segment
    first: int
    first_cell: int


class Sealed:
    """It fills `columns`, which must be empty."""

    def __init__(self, scope: Scope, columns: Columns, found: Sequence[Segment]) -> None:
        self._columns = columns
        self._parts: list[_Part] = []
        centres, cell_of, erased, first_cell = [], [], [], 0
        for segment in found:
            self._parts.append(_Part(segment, len(columns.owners), first_cell))
            first_message = len(columns.ids)
            more = columns.extend_packed(segments.outline(scope, segment))
            own = more["cell_of"].astype(np.int32)
            cell_of.append(np.where(own == cells.NO_CELL, cells.NO_CELL, own + first_cell))
            centres.append(more["centres"])
            first_cell += len(more["centres"])
            if segment.is_stale:
                changed = np.array(list(changes.after(scope, segment.id, "passages")), "S")
                is_erased = np.isin(columns.ids.values[first_message:], changed)
                erased += (first_message + np.flatnonzero(is_erased)).tolist()
        self.erased = np.array(erased, np.int64)
        """Messages that must be passed over, until a scrub has made their segments again."""
        self._centres = np.concatenate(centres, dtype=np.float32)
        self._cell_of = np.concatenate(cell_of)
        self._sizes = self._sizes_of(self._cell_of)

    @property
    def nbytes(self) -> int:
        return int(self._centres.nbytes + self._cell_of.nbytes)

    def _sizes_of(self, cell_of: NDArray[np.int32]) -> Rows:
        return np.bincount(cell_of[cell_of != cells.NO_CELL], minlength=len(self._centres))

    def holding(self, scope: Scope, terms: Sequence[int]) -> dict[int, list[tuple[Rows, Floats]]]:
        """For each term and segment, the passages that hold it and how often each does."""
        stored = segments.postings_of(scope, [part.segment.id for part in self._parts], terms)
        found: dict[int, list[tuple[Rows, Floats]]] = {term: [] for term in terms}
        for part in self._parts:
            for term in terms:
                entries = np.frombuffer(stored.get((term, part.segment.id), b""), POSTING)
                rows = entries["row"].astype(np.int64) + part.first
                found[term].append((rows, entries["count"].astype(np.float32)))
        return found

    def near(
        self, scope: Scope, vector: Floats, allowed: NDArray[np.bool_]
    ) -> list[tuple[Rows, Floats]]:
        """The allowed passages in the nearest cells, and their cosines."""
        owners, sizes = self._columns.owners.values[: len(self._cell_of)], self._sizes
        if np.count_nonzero(allowed) < len(allowed) - len(self.erased):
            sizes = self._sizes_of(self._cell_of[allowed[owners]])
        nearest, distances = np.flatnonzero(sizes), -(self._centres @ vector)
        if len(nearest) > MOST_CELLS:
            nearest = nearest[np.argpartition(distances[nearest], MOST_CELLS)[:MOST_CELLS]]
        nearest = nearest[np.argsort(distances[nearest])]
        opened = nearest[: sizes[nearest].cumsum().searchsorted(COMPARED) + 1]
        part_of = np.searchsorted([part.first_cell for part in self._parts], opened, "right") - 1
        found = []
        for place in np.unique(part_of).tolist():
            part = self._parts[place]
            numbers = (opened[part_of == place] - part.first_cell).tolist()
            stored = segments.cells_of(scope, part.segment.id, numbers)
            rows, cosines = cells.compared(stored, vector)
            is_allowed = allowed[owners[rows + part.first]]
            found.append((rows[is_allowed] + part.first, cosines[is_allowed]))
        return found
