"""Stores messages together with their entries in the search index."""

from collections.abc import Iterator, Sequence

import numpy as np

from anamnesis.errors import StoreError
from anamnesis.index.passages import PASSAGE_CHARACTERS, passage_end, searchable
from anamnesis.models.embedder import DEFAULT_EMBEDDER, EMBEDDERS, WIDTH, embedder
from anamnesis.models.language import is_plainly_foreign
from anamnesis.records import Message
from anamnesis.store import backlog, messages, passages, tombstones
from anamnesis.store.database import Store
from anamnesis.store.messages import StoredMessage
from anamnesis.store.passages import Passage
from anamnesis.store.scope import Counters, Scope, Write
from anamnesis.terms import gist, pack_terms, terms

EMBEDDED_CHARACTERS = 100 * PASSAGE_CHARACTERS
"""Beyond this a message is a pasted log or a book, and is found by its words alone."""
GIST_WORDS = 24
FOREIGN_GIST = 200


def embedder_in_use(counters: Counters, chosen: str | None) -> str:
    if counters.reindexing:
        raise StoreError(
            "A change of embedder is unfinished. Run `anamnesis reindex` to finish it."
        )
    if chosen and counters.embedder not in (None, chosen):
        raise StoreError(
            f"This memory was indexed with the {counters.embedder} embedder, and {chosen} is set. "
            f"Remove the setting, or run `anamnesis reindex {chosen}`."
        )
    if not chosen and counters.embedder not in (None, *EMBEDDERS):
        raise StoreError(
            f"This memory was indexed with {counters.embedder}. Name it in the embedder setting, "
            "or run `anamnesis reindex english`."
        )
    return counters.embedder or chosen or DEFAULT_EMBEDDER


def passages_of(found: Sequence[Message], embedder_name: str) -> list[Passage]:
    pieces = [(message, *piece) for message in found for piece in _pieces(searchable(message))]
    embedded = [
        _abridged(text) if _is_bulk(message, start) else text
        for message, start, text in pieces
        if start < EMBEDDED_CHARACTERS
    ]
    vectors = iter(embedder(embedder_name).embed_all(embedded) if embedded else ())
    return [
        Passage(
            message.id,
            start,
            pack_terms(terms(text)),
            next(vectors) if start < EMBEDDED_CHARACTERS else np.zeros(WIDTH, np.float32),
        )
        for message, start, text in pieces
    ]


def _abridged(text: str) -> str:
    # A gist drops the small words by which a language is known.
    return text[:FOREIGN_GIST] if is_plainly_foreign(text) else gist(text, GIST_WORDS) or text


def _is_bulk(message: Message, start: int) -> bool:
    """Long replies and attachments are most of a history, and embedding is most of an import."""
    is_long_reply = message.role == "assistant" and len(message.text) > PASSAGE_CHARACTERS
    return is_long_reply or start >= len(message.text)


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    while start < len(text):
        end = passage_end(text, start)
        yield start, text[start:end]
        start = end


def sift(scope: Scope, batch: Sequence[StoredMessage]) -> tuple[list[StoredMessage], int]:
    """The messages that are new, and the number of others that the person has erased."""
    known = messages.known_ids(scope, (each.message.id for each in batch))
    unknown = [each for each in batch if each.message.id not in known]
    erased = tombstones.about(scope, (each.message for each in unknown))
    new = [each for each in unknown if not tombstones.covers(erased, each.message)]
    return new, len(unknown) - len(new)


def add_messages(
    store: Store, batch: Sequence[StoredMessage], embedder_name: str, *, is_live: bool = False
) -> int:
    """Returns how many were stored. Another process may have stored or erased some meanwhile.

    What is said live is always new, even in a conversation that was once erased.
    """
    if not batch:
        return 0
    indexed = passages_of([each.message for each in batch], embedder_name)

    def work(write: Write) -> int:
        new = batch if is_live else sift(write, batch)[0]
        new_ids = {each.message.id for each in new}
        write.use_embedder(embedder_name)
        messages.add(write, new)
        if new:
            backlog.reopen_after(write, new)
        passages.add(write, embedder_name, (p for p in indexed if p.message_id in new_ids))
        return len(new)

    return store.write(work)
