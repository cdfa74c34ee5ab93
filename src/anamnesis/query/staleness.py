"""How a belief ages. Age lowers its rank and prompts a question, and never ends it."""

from datetime import datetime

import numpy as np

from anamnesis.index.snapshot import Snapshot
from anamnesis.models.runtime import Floats

HALF_LIFE_DAYS = np.array([10, 180, 5 * 365, 100 * 365], np.float32)
"""For beliefs that change in weeks, months, years and never."""
STALE = 0.5


def freshness(held: Snapshot, now: datetime, rows: list[int] | slice) -> Floats:
    """The chance that each belief is still true, given only its kind and its last mention."""
    days = ((now.timestamp() - held.last_seen[rows]) // 86_400).astype(np.float32).clip(0)
    chances: Floats = (held.traits.pace[rows] * 0.5 ** (days[:, None] / HALF_LIFE_DAYS)).sum(axis=1)
    # A dated plan stands until its day, and is over after it.
    due = held.due[rows]
    return np.where(np.isnan(due), chances, due >= now.timestamp()).astype(np.float32)
