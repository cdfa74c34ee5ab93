"""Stores turns as they are said, and reads them while the caller waits."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from anamnesis.claims import LIVE
from anamnesis.engine import Engine
from anamnesis.errors import ModelUnavailable, after_storing
from anamnesis.index.indexing import add_messages
from anamnesis.jobs import learning, running, worker
from anamnesis.jobs.llm_reading import LlmRun
from anamnesis.jobs.reading import OVER_BUDGET, backlog_of
from anamnesis.jobs.screening import screened
from anamnesis.jobs.tasks import Read
from anamnesis.progress import silent
from anamnesis.query.evidence import addition
from anamnesis.reading.llm import LlmReader
from anamnesis.records import Addition, Message
from anamnesis.store import jobs
from anamnesis.store.database import Store
from anamnesis.store.messages import StoredMessage, live_message
from anamnesis.vocabulary import Origin, Role


@dataclass(frozen=True)
class Setting:
    """Where and when some turns are said. With `is_pinned`, all their beliefs stay in the space."""

    conversation: str | None
    at: datetime
    space: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    is_pinned: bool = False

    def message(
        self, text: str, origin: Origin, speaker: str | None = None, source: str = LIVE
    ) -> StoredMessage:
        stored = live_message(text, origin, self.at, source, self.conversation, speaker)
        placed = replace(stored.message, space=self.space, metadata=self.metadata)
        return replace(stored, message=placed, pinned=self.is_pinned)


def add(
    engine: Engine, store: Store, turns: Sequence[tuple[Role, str]], setting: Setting, wait: bool
) -> Addition:
    made = [setting.message(text, origin_of(role)) for role, text in turns]
    # A coarse clock would give them all one position.
    batch = [replace(each, position=made[0].position + place) for place, each in enumerate(made)]
    store = store.until_erased()
    said = keep(engine, store, batch, read=wait)
    with after_storing():
        if wait:
            return store.read(lambda scope: addition(scope, said))
        if any(each.role == "user" for each in said):
            if not store.read(jobs.is_reading_queued):
                running.queue(engine, store, Read())
            worker.drain(engine, store.user)
        return Addition(said, [], [])


def keep(
    engine: Engine, store: Store, batch: Sequence[StoredMessage], *, read: bool
) -> list[Message]:
    """Returns the messages as they were stored."""
    store = store.until_erased()
    batch, _ = screened(store, batch, keep=engine.settings.keep_secrets)
    add_messages(store, batch, engine.embedder(store), is_live=True)
    if read and (own := [each.message for each in batch if each.message.role == "user"]):
        with after_storing():
            _read(engine, store, own)
    return [each.message for each in batch]


def origin_of(role: Role) -> Origin:
    return "person" if role == "user" else "assistant"


def _read(engine: Engine, store: Store, own: Sequence[Message]) -> None:
    meter, llm = engine.meter(store), engine.providers.reader
    reviser = engine.reviser(store, meter)
    if not llm:
        learning.read_locally(reviser, own)
        return
    run = LlmRun(reviser, LlmReader(llm, meter), backlog_of(engine, again=False), silent)
    if run.read_now(own, engine.budget_left(store, meter)).is_over_budget:
        error = ModelUnavailable(f"The message is stored, and unread. {OVER_BUDGET}")
        error.may_retry = False
        raise error
