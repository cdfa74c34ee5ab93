"""The one front door. It checks arguments and wires the parts together."""

from collections.abc import Mapping, Sequence
from typing import Any

from anamnesis.memory.adding import Adding
from anamnesis.memory.correcting import Correcting
from anamnesis.memory.maintaining import Maintaining
from anamnesis.records import Portrait


class Memory(Adding, Correcting, Maintaining):
    """One user's memory in a store, which is a file's path or a database URL.

    Threads may share one, and any number of processes may use a store at once. Every expected
    failure is an `AnamnesisError`.
    """

    def reflect(
        self,
        concepts: Sequence[Mapping[str, Any]],
        session_summary: str | None = None,
        auto_promote: bool = False,
    ) -> str:
        """Records what the assistant saw in itself. Each concept has a `name` and a `context`."""
        return self.identity.reflect(concepts, session_summary, auto_promote)

    def anchor(self, target: str, content: str) -> str:
        """Rewrites the `soul` or the `self-state`, or adds to the `anchors`."""
        return self.identity.anchor(target, content)

    def self(self) -> Portrait:
        return self.identity.portrait()
