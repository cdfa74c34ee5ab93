"""One user's beliefs with what ranking needs to know of each, published as snapshots."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from anamnesis.arrays import GrowingArray
from anamnesis.index.held import CURRENT, EVER, Selection, age_order
from anamnesis.index.words import WordIndex, Words
from anamnesis.models.embedder import WIDTH
from anamnesis.models.heads import BeliefTraits, heads
from anamnesis.models.runtime import Floats
from anamnesis.records import Belief
from anamnesis.store import beliefs, changes, ledger, salience
from anamnesis.store.database import Store
from anamnesis.store.scope import Counters, Scope
from anamnesis.terms import pack_terms, terms

BELIEF_BYTES = 3_500
_STANDING = np.dtype(
    [
        ("is_current", bool),
        ("has_ended", bool),
        ("is_gone", bool),
        ("intimate", bool),
        ("space", np.int32),
        ("confidence", np.float32),
        ("salience", np.float32),
        ("last_seen", np.float64),
        ("due", np.float64),
    ],
    align=True,
)


@dataclass(frozen=True)
class Snapshot:
    """Every array has a row for each belief, and `selected` marks those that were asked for.

    `last_seen` and any `due` are Unix time. Later writes do not change a snapshot.
    """

    beliefs: Sequence[Belief]
    selected: NDArray[np.bool_]
    traits: BeliefTraits
    words: Words
    confidence: Floats
    last_seen: NDArray[np.float64]
    due: NDArray[np.float64]
    salience: Floats
    intimate: NDArray[np.bool_]
    has_ended: NDArray[np.bool_]
    """Those that would be selected if they were still true."""
    spaces: NDArray[np.int32]
    space_numbers: Mapping[str | None, int]

    def in_space(self, name: str | None) -> NDArray[np.bool_]:
        is_in: NDArray[np.bool_] = self.spaces == self.space_numbers.get(name, -1)
        return is_in

    def only(self, space: str | None) -> "Snapshot":
        is_in = self.in_space(space)
        return replace(self, selected=self.selected & is_in, has_ended=self.has_ended & is_in)

    def best_first(self, scores: Floats, among: NDArray[np.bool_], limit: int | None) -> list[int]:
        """Rows. Age breaks ties, since the order of the rows differs between processes."""
        rows = np.flatnonzero(among & self.selected)
        if limit is not None and len(rows) > limit:
            rows = rows[scores[rows] >= np.partition(scores[rows], -limit)[-limit]]
        ranked = sorted(rows.tolist(), key=lambda row: (-scores[row], age_order(self.beliefs[row])))
        return ranked[:limit]


class _Rows:
    """A belief's text and vector never change, so snapshots share those and copy only the rest."""

    def __init__(self, embedder: str) -> None:
        self._heads = heads(embedder)
        self.beliefs: list[Belief] = []
        self._rows: dict[str, int] = {}
        self._spaces: dict[str | None, int] = {}
        self._words = WordIndex()
        self._standing = GrowingArray(_STANDING)
        none = vars(self._heads.beliefs(np.zeros((0, WIDTH), np.float32)))
        self._traits = {
            name: GrowingArray(np.float32, each.shape[1]) for name, each in none.items()
        }

    def put(self, scope: Scope, found: Sequence[Belief]) -> None:
        if new := [belief for belief in found if belief.id not in self._rows]:
            self._append(new, ledger.embeddings(scope, [belief.id for belief in new]))
        faded = salience.faded(scope, [belief.id for belief in found])
        for belief in found:
            row = self._rows[belief.id]
            self.beliefs[row] = belief
            self._standing.values[row] = (
                CURRENT.admits(belief),
                belief.valid_to is not None and EVER.admits(belief),
                False,
                belief.intimate,
                self._spaces.setdefault(belief.space, len(self._spaces)),
                belief.confidence,
                faded[belief.id].of(belief) if belief.id in faded else 1,
                belief.last_seen.timestamp(),
                belief.due.timestamp() if belief.due else np.nan,
            )

    def _append(self, new: Sequence[Belief], vectors: Floats) -> None:
        for name, values in vars(self._heads.beliefs(vectors)).items():
            self._traits[name].extend(values)
        self._words.extend([pack_terms(terms(belief.text)) for belief in new])
        self._standing.extend(np.zeros(len(new), _STANDING))
        self._rows |= {belief.id: row for row, belief in enumerate(new, len(self.beliefs))}
        self.beliefs += new

    def remove(self, belief_ids: Iterable[str]) -> None:
        """They were erased, or merged into others. Their rows stay, and are never selected."""
        for row in [self._rows.pop(each) for each in belief_ids if each in self._rows]:
            gone = self.beliefs[row]
            self.beliefs[row] = replace(gone, text="", subject="", object=None, project=None)
            self._standing.values["is_current"][row] = False
            self._standing.values["has_ended"][row] = False
            self._standing.values["is_gone"][row] = True

    def publish(self) -> tuple[Snapshot, NDArray[np.bool_]]:
        """The current beliefs, and which rows are gone."""
        standing = self._standing.values
        snapshot = Snapshot(
            beliefs=self.beliefs.copy(),
            selected=standing["is_current"].copy(),
            traits=BeliefTraits(**{name: each.values for name, each in self._traits.items()}),
            words=self._words.published(),
            confidence=standing["confidence"].copy(),
            last_seen=standing["last_seen"].copy(),
            due=standing["due"].copy(),
            salience=standing["salience"].copy(),
            intimate=standing["intimate"].copy(),
            has_ended=standing["has_ended"].copy(),
            spaces=standing["space"].copy(),
            space_numbers=self._spaces.copy(),
        )
        return snapshot, standing["is_gone"].copy()


class BeliefIndex:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._seen = Counters()
        self._rows: _Rows | None = None
        self._was_asked = False

    @property
    def nbytes(self) -> int:
        return BELIEF_BYTES * len(self._rows.beliefs) if self._rows else 0

    @property
    def seen(self) -> Counters:
        """The user's row, as of the last snapshot."""
        with self._lock:
            return self._seen

    def snapshot(self, store: Store, embedder: str, selection: Selection = CURRENT) -> Snapshot:
        if selection.known_at:
            current, is_gone = store.read(partial(_as_known, embedder, selection))
        else:
            with self._lock:
                store.read(partial(self._catch_up, embedder))
                current, is_gone = self._published
        if selection == CURRENT:
            return current
        is_admitted = np.fromiter(map(selection.admits, current.beliefs), bool)
        return replace(current, selected=is_admitted & ~is_gone)

    def for_work_in(self, store: Store, embedder: str, space: str) -> Snapshot | None:
        """A hook asks once and exits, so the first request loads its space and what is personal."""
        if self._rows or self._was_asked:
            return None
        self._was_asked = True

        def load(scope: Scope) -> Snapshot | None:
            if scope.counters.unmarked or scope.counters.holds_secrets:
                return None
            rows = _Rows(embedder)
            rows.put(scope, beliefs.held_in(scope, space))
            return rows.publish()[0]

        return store.read(load)

    def _catch_up(self, embedder: str, scope: Scope) -> None:
        changed = changes.since(scope, self._seen, "belief")
        self._seen = Counters()  # So that a load which fails halfway is not built upon.
        if changed is None or self._rows is None:
            self._rows = _Rows(embedder)
            self._rows.put(scope, beliefs.held(scope))
            self._published = self._rows.publish()
        elif changed:
            latest = beliefs.by_id(scope, changed)
            self._rows.remove(changed - latest.keys())
            self._rows.put(scope, list(latest.values()))
            self._published = self._rows.publish()
        self._seen = scope.counters


def _as_known(
    embedder: str, selection: Selection, scope: Scope
) -> tuple[Snapshot, NDArray[np.bool_]]:
    rows = _Rows(embedder)
    rows.put(scope, beliefs.held(scope, selection.known_at))
    return rows.publish()
