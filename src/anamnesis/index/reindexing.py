"""Gives every message and claim the vectors of another embedder."""

from anamnesis.errors import StoreError
from anamnesis.index.indexing import passages_of
from anamnesis.index.sealing import seal
from anamnesis.models.embedder import DEFAULT_EMBEDDER, belief_embedder, embedder
from anamnesis.progress import Progress
from anamnesis.store import backlog, ledger, messages, passages, segments
from anamnesis.store.database import Store
from anamnesis.store.scope import Write

BATCH = 200


def _index_again(store: Store, embedder_name: str, ids: list[str]) -> None:
    found = store.read(lambda scope: messages.by_id(scope, ids))
    indexed = passages_of(list(found.values()), embedder_name)

    def work(write: Write) -> None:
        if messages.by_id(write, ids) != found:
            raise StoreError("Messages were erased during the reindex. Run it again.")
        write.use_embedder(embedder_name)
        passages.replace(write, embedder_name, found, indexed)
        backlog.mark_bridged(write, ids)

    store.write(work)


def bridge_older(store: Store, progress: Progress) -> None:
    """An older release gave messages in other languages the English model's vectors."""
    if store.read(lambda scope: scope.counters.embedder) == DEFAULT_EMBEDDER:
        ids = store.read(backlog.unbridged)
        for start in range(0, len(ids), BATCH):
            progress("indexing", start, len(ids))
            _index_again(store, DEFAULT_EMBEDDER, ids[start : start + BATCH])


def reindex(store: Store, target: str, progress: Progress) -> int:
    """A batch to a transaction, so that it resumes. Returns the number of messages indexed."""
    model = belief_embedder(target)
    embedder(target).embed("A wrong key or model stops here, before anything is changed.")

    def switch(write: Write, *, reindexing: bool) -> None:
        write.audit("reindex")
        segments.remove(write, segments.listed(write))
        write.set_counters(
            embedder=target,
            reindexing=reindexing,
            rewrite_revision=write.revision,
        )

    def redo_claims(texts: dict[str, str]) -> None:
        vectors = dict(zip(texts, model.embed_all(list(texts.values())), strict=True))
        store.write(lambda write: ledger.set_embeddings(write, target, vectors))

    store.write(lambda write: switch(write, reindexing=True))
    message_ids = store.read(lambda scope: passages.unindexed(scope, target))
    for start in range(0, len(message_ids), BATCH):
        progress("indexing", start, len(message_ids))
        _index_again(store, target, message_ids[start : start + BATCH])
    progress("indexing", len(message_ids), len(message_ids))
    claims = store.read(lambda scope: ledger.unembedded(scope, target))
    for start in range(0, len(claims), BATCH):
        redo_claims(dict(claims[start : start + BATCH]))
    store.write(lambda write: switch(write, reindexing=False))
    seal(store, progress)
    return len(message_ids)
