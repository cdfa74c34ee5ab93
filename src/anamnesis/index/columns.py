"""What ranking needs to know of messages and their passages, as one array for each fact."""

import io
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anamnesis.arrays import GrowingArray
from anamnesis.ids import LENGTH
from anamnesis.store.passages import Filters

LABELS = ("conversation", "source", "role", "speaker", "space")
NO_NEIGHBOUR = -1


class Labels:
    """A column of repeated names, held as numbers."""

    def __init__(self) -> None:
        self.numbers: dict[str | None, int] = {}
        self.column = GrowingArray(np.int32)

    def numbered(self, names: Sequence[str | None]) -> NDArray[np.int32]:
        return np.array([self.numbers.setdefault(n, len(self.numbers)) for n in names], np.int32)

    def number_of(self, name: str | None) -> int:
        return self.numbers.get(name, -1)


class Columns:
    def __init__(self) -> None:
        # One entry for each message.
        self.ids = GrowingArray(f"S{LENGTH}")
        self.labels = {name: Labels() for name in LABELS}
        self.times = GrowingArray(np.float64)
        self.previous = GrowingArray(np.int32)
        self.following = GrowingArray(np.int32)
        # One entry for each passage.
        self.owners = GrowingArray(np.int32)
        self.starts = GrowingArray(np.int32)
        self.lengths = GrowingArray(np.float32)

    @property
    def nbytes(self) -> int:
        return sum(column.values.nbytes for column in self._by_name().values())

    def _by_name(self) -> dict[str, GrowingArray]:
        plain = {name: each for name, each in vars(self).items() if name != "labels"}
        return plain | {name: labels.column for name, labels in self.labels.items()}

    def allowed(self, filters: Filters) -> NDArray[np.bool_]:
        """For each message."""
        mask = np.ones(len(self.ids), bool)
        if filters.since:
            mask &= self.times.values >= filters.since.timestamp()
        if filters.until:
            mask &= self.times.values <= filters.until.timestamp()
        for name in ("source", "role", "conversation"):
            if (wanted := getattr(filters, name)) is not None:
                mask &= self.labels[name].column.values == self.labels[name].number_of(wanted)
        if filters.space is not None:
            spaces = self.labels["space"]
            mask &= spaces.column.values == spaces.number_of(filters.space or None)
        return mask

    def passages_of(self, message: int) -> slice:
        """A message's passages are loaded together, so `owners` is in order."""
        first, end = self.owners.values.searchsorted(np.array([message, message + 1], np.int32))
        return slice(first, end)

    def turns_around(self, messages: NDArray[np.int64], reach: int) -> NDArray[np.int64]:
        found = [messages]
        for neighbours in (self.previous.values, self.following.values):
            reached = messages
            for _ in range(reach):
                reached = neighbours[reached].astype(np.int64)
                found.append(reached := reached[reached != NO_NEIGHBOUR])
        return np.concatenate(found)

    def link(self, first: int, positions: NDArray[np.int64]) -> None:
        """Finds the neighbours of each message from `first` on, among those same messages."""
        conversation = self.labels["conversation"].column.values[first:]
        order = np.lexsort((positions, self.times.values[first:], conversation))
        is_adjacent = conversation[order[1:]] == conversation[order[:-1]]
        earlier, later = first + order[:-1][is_adjacent], first + order[1:][is_adjacent]
        self.previous.values[first:] = self.following.values[first:] = NO_NEIGHBOUR
        self.previous.values[later] = earlier
        self.following.values[earlier] = later

    def packed(self, **more: NDArray[np.generic]) -> bytes:
        names = json.dumps({name: list(labels.numbers) for name, labels in self.labels.items()})
        arrays = {name: column.values for name, column in self._by_name().items()} | more
        arrays = {name: _narrowed(values) for name, values in arrays.items()}
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, names=np.frombuffer(names.encode(), np.uint8), **arrays)
        return file.getvalue()

    def extend_packed(self, packed: bytes) -> dict[str, NDArray[np.generic]]:
        """Returns whatever more was packed with them."""
        arrays, first = dict(np.load(io.BytesIO(packed))), len(self.ids)
        for name, names in json.loads(arrays.pop("names").tobytes()).items():
            arrays[name] = self.labels[name].numbered(names)[arrays[name]]
        for name in ("previous", "following", "owners"):
            rows = arrays[name].astype(np.int32, copy=False)
            arrays[name] = np.where(rows == NO_NEIGHBOUR, NO_NEIGHBOUR, rows + first)
        for name, column in self._by_name().items():
            column.extend(arrays.pop(name))
        return arrays


def _narrowed(values: NDArray[Any]) -> NDArray[Any]:
    """Most columns hold small numbers, and a new process has to read all of them."""
    if values.dtype.kind != "i":
        return values
    reach = int(np.abs(values).max(initial=0))
    # A negative number asks for a signed type.
    return values.astype(np.min_scalar_type(-reach - 1))
