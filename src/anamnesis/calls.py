"""Which of `Memory`'s methods a server offers by name. Both ends of `connect` go by this."""

READING = frozenset({
    "about", "audit", "beliefs", "brief", "context", "conversation", "conversations", "diff",
    "entities", "lineages", "message", "profile", "recall", "review", "scene", "search", "self",
    "spaces", "stats", "timeline", "triples", "unread_batch", "why", "identity.history", "jobs.get",
    "jobs.list",
})  # fmt: skip
WRITING = frozenset({
    "add", "add_message", "anchor", "confirm", "consolidate", "erase", "erase_about",
    "erase_conversation", "erase_secrets", "erase_space", "erase_user", "forget", "forget_about",
    "mark", "merge_entities", "merge_spaces", "move", "move_conversation", "reflect", "remember",
    "rename_space", "replace", "reread", "restore", "restore_about", "split_entity",
    "submit_claims", "identity.restore", "identity.rewrite", "jobs.cancel", "jobs.watch",
})  # fmt: skip
USER_HEADER = "Anamnesis-User"
"""With a service token it says whose memory is meant, percent-encoded. With any other credential
it must name that credential's own user."""
ERROR_HEADER = "Anamnesis-Error"
"""The class of the error, and "final" after it if the call must not be sent again."""
