"""The messages that one search ranks: all of them, or in a large memory the likeliest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from anamnesis.index.columns import NO_NEIGHBOUR, Columns
from anamnesis.index.corpus import Scored
from anamnesis.index.words import Rows
from anamnesis.models.runtime import Floats


@dataclass(frozen=True)
class Pool:
    """`messages` are rows of the columns, and a message's place is its number in the pool.

    `places` gives the place of each row, or -1. Its last entry serves a missing neighbour.
    """

    columns: Columns
    messages: Rows
    places: NDArray[np.int32]

    @classmethod
    def of_all(cls, columns: Columns) -> "Pool":
        return cls._of(columns, np.arange(len(columns.ids)))

    @classmethod
    def around(cls, columns: Columns, found: Sequence[Rows]) -> "Pool":
        """These messages and their neighbours."""
        rows = np.concatenate(found)
        rows = np.concatenate([rows, columns.previous.values[rows], columns.following.values[rows]])
        rows = np.sort(rows[rows != NO_NEIGHBOUR])
        return cls._of(columns, rows[np.diff(rows, prepend=-1) != 0])

    @classmethod
    def _of(cls, columns: Columns, messages: Rows) -> "Pool":
        places = np.full(len(columns.ids) + 1, -1, np.int32)
        places[messages] = np.arange(len(messages))
        return cls(columns, messages, places)

    @property
    def previous(self) -> NDArray[np.int32]:
        return self.places[self.columns.previous.values[self.messages]]

    @property
    def following(self) -> NDArray[np.int32]:
        return self.places[self.columns.following.values[self.messages]]

    def best(self, passages: Scored) -> Floats:
        """The best score in each message. A last entry, 0, serves the place -1."""
        best = np.zeros(len(self.messages) + 1, np.float32)
        places = self.places[self.columns.owners.values[passages.rows]]
        is_inside = places >= 0
        np.maximum.at(best, places[is_inside], passages.scores[is_inside])
        return best
