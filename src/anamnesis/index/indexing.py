"""Stores messages together with their entries in the search index."""

from collections.abc import Iterator, Sequence

import numpy as np

from anamnesis.errors import StoreError
from anamnesis.index.passages import PASSAGE_CHARACTERS, passage_end, searchable
from anamnesis.models.embedder import DEFAULT_EMBEDDER, EMBEDDERS, WIDTH, belief_embedder, embedder
from anamnesis.progress import Progress
from anamnesis.records import Message
from anamnesis.store import ledger, messages, passages
from anamnesis.store.database import Store
from anamnesis.store.messages import StoredMessage
from anamnesis.store.passages import Passage
from anamnesis.store.scope import Write
from anamnesis.terms import gist, pack_terms, terms

EMBEDDED_CHARACTERS = 100 * PASSAGE_CHARACTERS
"""Beyond this a message is a pasted log or a book, and is found by its words alone."""
GIST_WORDS = 24
REINDEX_BATCH = 200


def embedder_in_use(store: Store, chosen: str | None) -> str:
    counters = store.read(lambda scope: scope.counters)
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
        gist(text, GIST_WORDS) or text if _is_bulk(message, start) else text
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


def add_messages(store: Store, turns: Sequence[StoredMessage], embedder_name: str) -> int:
    """Returns how many were new when the transaction ran; another import may be under way."""
    if not turns:
        return 0
    indexed = passages_of([turn.message for turn in turns], embedder_name)

    def work(write: Write) -> int:
        known = messages.known_ids(write, (turn.message.id for turn in turns))
        write.use_embedder(embedder_name)
        messages.add(write, [turn for turn in turns if turn.message.id not in known])
        passages.add(
            write, embedder_name, (each for each in indexed if each.message_id not in known)
        )
        return len(turns) - len(known)

    return store.write(work)


def reindex(store: Store, target: str, progress: Progress) -> int:
    """Gives every message and claim the target's vectors, a batch to a transaction."""
    model = belief_embedder(target)
    embedder(target).embed("A wrong key or model stops here, before anything is changed.")

    def switch(write: Write, *, reindexing: bool) -> None:
        write.audit("reindex")
        write.set_counters(
            embedder=target,
            reindexing=reindexing,
            ledger_revision=write.revision,
            rewrite_revision=write.revision,
        )

    def redo_messages(ids: list[str]) -> None:
        found = store.read(lambda scope: messages.by_id(scope, ids))
        indexed = passages_of(list(found.values()), target)

        def work(write: Write) -> None:
            if messages.by_id(write, ids) != found:
                raise StoreError("Messages were erased during the reindex. Run it again.")
            write.use_embedder(target)
            passages.replace(write, target, found, indexed)

        store.write(work)

    def redo_claims(texts: dict[str, str]) -> None:
        vectors = dict(zip(texts, model.embed_all(list(texts.values())), strict=True))
        store.write(lambda write: ledger.set_embeddings(write, target, vectors))

    store.write(lambda write: switch(write, reindexing=True))
    message_ids = store.read(lambda scope: passages.unindexed(scope, target))
    for start in range(0, len(message_ids), REINDEX_BATCH):
        progress("indexing", start, len(message_ids))
        redo_messages(message_ids[start : start + REINDEX_BATCH])
    progress("indexing", len(message_ids), len(message_ids))
    claims = store.read(lambda scope: ledger.unembedded(scope, target))
    for start in range(0, len(claims), REINDEX_BATCH):
        redo_claims(dict(claims[start : start + REINDEX_BATCH]))
    store.write(lambda write: switch(write, reindexing=False))
    return len(message_ids)
