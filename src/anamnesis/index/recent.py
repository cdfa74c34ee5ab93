"""The passages that are not sealed. Their terms are held in memory, and every search is exact."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from anamnesis.arrays import GrowingArray
from anamnesis.index.columns import Columns
from anamnesis.index.words import Rows, WordIndex
from anamnesis.models.embedder import WIDTH
from anamnesis.models.runtime import Floats
from anamnesis.store import passages
from anamnesis.store.passages import Filters
from anamnesis.store.scope import AnyRow, Scope
from anamnesis.store.vectors import unpack

PASSAGE_BYTES = 400
"""Its terms and its keys, without its vector."""


class Recent:
    """It adds to `columns` what was written `after` a revision. Rows are numbered as they are."""

    def __init__(self, columns: Columns, after: int, *, holds_vectors: bool) -> None:
        self._columns = columns
        self._after = self._upto = after
        self._first_message, self._first = len(columns.ids), len(columns.owners)
        self._message_rows: dict[str, int] = {}
        self._passage_rows: dict[tuple[str, int], int] = {}
        self._positions = GrowingArray(np.int64)
        self._holds_vectors = holds_vectors
        self.words = WordIndex()
        self.vectors = GrowingArray(np.float32, WIDTH)

    @property
    def nbytes(self) -> int:
        return (
            PASSAGE_BYTES * (len(self._columns.owners) - self._first) + self.vectors.values.nbytes
        )

    def load(self, scope: Scope, upto: int) -> None:
        added = passages.count_between(scope, self._upto, upto)
        if added:
            if self._holds_vectors:
                self.vectors.reserve(added)
            for rows in passages.between(scope, self._upto, upto, vectors=self._holds_vectors):
                self._extend(rows)
            self._columns.link(self._first_message, self._positions.values)
        self._upto = upto

    def _extend(self, rows: Sequence[AnyRow]) -> None:
        columns = self._columns
        # Taking a lot apart by column is several times faster than reading each row's fields.
        lot = dict(zip(rows[0]._fields, zip(*rows, strict=True), strict=True))
        if self._holds_vectors:
            self.vectors.extend(unpack(b"".join(lot["embedding"])))
        else:
            keys = zip(lot["message_id"], lot["start"], strict=True)
            self._passage_rows |= {key: row for row, key in enumerate(keys, len(columns.owners))}
        places = enumerate(lot["message_id"])
        new = {key: place for place, key in places if key not in self._message_rows}
        self._message_rows |= {key: row for row, key in enumerate(new, len(columns.ids))}

        columns.owners.extend([self._message_rows[each] for each in lot["message_id"]])
        columns.starts.extend(lot["start"])
        columns.lengths.extend(self.words.extend(lot["terms"]))
        columns.ids.extend(list(new))
        for name, labels in columns.labels.items():
            labels.column.extend(labels.numbered([lot[name][place] for place in new.values()]))
        columns.times.extend([lot["at"][place].timestamp() for place in new.values()])
        self._positions.extend([lot["position"][place] for place in new.values()])
        for neighbours in (columns.previous, columns.following):
            neighbours.extend(np.zeros(len(new)))

    def holding(self, term: int) -> tuple[Rows, Floats]:
        rows, counts = self.words.published().holding(term)
        return self._first + rows, counts

    def near(
        self, scope: Scope, vector: Floats, filters: Filters, allowed: NDArray[np.bool_], limit: int
    ) -> tuple[Rows, Floats]:
        """Passages and their cosines. The nearest `limit` of the allowed ones are among them."""
        if not self._holds_vectors:
            found = passages.nearest(scope, vector, filters, limit, self._after)
            rows = np.array([self._passage_rows[each[:2]] for each in found], np.int64)
            return rows, np.array([each[2] for each in found], np.float32)
        cosines = self.vectors.values @ vector
        # A cosine of exactly 0 is a passage without a vector.
        rows = np.flatnonzero(allowed[self._columns.owners.values[self._first :]] & (cosines != 0))
        return self._first + rows, cosines[rows]
