"""Gives every message and claim the vectors of another embedder."""

from anamnesis.errors import StoreError
from anamnesis.index.indexing import passages_of
from anamnesis.index.sealing import seal
from anamnesis.models.embedder import belief_embedder, embedder
from anamnesis.progress import Progress
from anamnesis.store import ledger, messages, passages, segments
from anamnesis.store.database import Store
from anamnesis.store.scope import Write

BATCH = 200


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
    for start in range(0, len(message_ids), BATCH):
        progress("indexing", start, len(message_ids))
        redo_messages(message_ids[start : start + BATCH])
    progress("indexing", len(message_ids), len(message_ids))
    claims = store.read(lambda scope: ledger.unembedded(scope, target))
    for start in range(0, len(claims), BATCH):
        redo_claims(dict(claims[start : start + BATCH]))
    store.write(lambda write: switch(write, reindexing=False))
    seal(store, progress)
    return len(message_ids)
