"""Stores turns as they are said, and reads them while the caller waits."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from anamnesis.engine import Engine
from anamnesis.errors import ModelUnavailable, after_storing
from anamnesis.index.indexing import add_messages
from anamnesis.jobs import learning, running
from anamnesis.jobs.llm_reading import LlmRun
from anamnesis.jobs.reading import OVER_BUDGET, backlog_of
from anamnesis.jobs.tasks import Read
from anamnesis.progress import silent
from anamnesis.query.evidence import addition
from anamnesis.reading.llm import LlmReader
from anamnesis.records import Addition, Message
from anamnesis.store.database import Store
from anamnesis.store.messages import StoredMessage, live_message
from anamnesis.vocabulary import Origin, Role


def message(
    text: str, role: Role, at: datetime, conversation: str, speaker: str | None = None
) -> StoredMessage:
    origin: Origin = "person" if role == "user" else "assistant"
    return live_message(text, origin, at, "live", conversation, speaker)


def add(
    engine: Engine,
    store: Store,
    turns: Sequence[tuple[Role, str]],
    conversation: str,
    at: datetime,
    wait: bool,
) -> Addition:
    made = [message(text, role, at, conversation) for role, text in turns]
    # A coarse clock would give them all one position.
    batch = [replace(each, position=made[0].position + place) for place, each in enumerate(made)]
    store = store.until_erased()
    keep(engine, store, batch, read=wait)
    with after_storing():
        if not wait:
            running.queue(engine, store, Read())
        return store.read(lambda scope: addition(scope, [each.message for each in batch]))


def keep(engine: Engine, store: Store, batch: Sequence[StoredMessage], *, read: bool) -> None:
    store = store.until_erased()
    add_messages(store, batch, engine.embedder(store), is_live=True)
    if read and (own := [each.message for each in batch if each.message.role == "user"]):
        with after_storing():
            _read(engine, store, own)


def _read(engine: Engine, store: Store, own: Sequence[Message]) -> None:
    meter, llm = engine.meter(store), engine.providers.reader
    reviser = engine.reviser(store, meter)
    if not llm:
        learning.read_locally(reviser, own)
        return
    run = LlmRun(reviser, LlmReader(llm, meter), backlog_of(engine, again=False), silent)
    if run.read_now(own, engine.budget_left(store)).is_over_budget:
        error = ModelUnavailable(f"The message is stored, and unread. {OVER_BUDGET}")
        error.may_retry = False
        raise error
