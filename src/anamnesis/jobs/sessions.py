"""What an import does for coding sessions, besides storing their messages."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from anamnesis.claims import HANDOFF
from anamnesis.ids import digest
from anamnesis.index.indexing import passages_of
from anamnesis.jobs.tally import Session
from anamnesis.ledger.placing import Place
from anamnesis.ledger.reviser import Reviser
from anamnesis.privacy.secrets import without_secrets
from anamnesis.query.handoff import Done, handoff_text
from anamnesis.records import Message
from anamnesis.sources.work import Work
from anamnesis.store import erasing, messages, passages, spaces, tombstones
from anamnesis.store.database import Store
from anamnesis.store.messages import StoredMessage
from anamnesis.store.scope import Write
from anamnesis.text import ERASED, storable

LAST_POSITION = 2**62


def place_known(reviser: Reviser, batch: Sequence[StoredMessage]) -> None:
    """Messages that were stored with no space get the one that their file now gives."""
    given = {each.message.id: each.message.space for each in batch if each.message.space}
    wanted: dict[str | None, list[str]] = defaultdict(list)
    for message_id in reviser.store.read(lambda scope: spaces.unplaced(scope, given)):
        wanted[given[message_id]].append(message_id)
    if wanted:
        reviser.revise(Place(wanted))


class Moves:
    """When a conversation that the person has moved goes on, its new turns follow it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._moved: dict[tuple[str, str | None], str | None] = {}

    def followed(self, batch: Sequence[StoredMessage]) -> list[StoredMessage]:
        """Batches must come in the order of their file."""
        ids = [each.message.id for each in batch]
        placed, found = self._store.read(lambda scope: spaces.placed(scope, ids)), []
        for stored in batch:
            message = stored.message
            key = message.conversation, message.space
            if message.id in placed:
                self._moved[key] = placed[message.id]
            elif (space := self._moved.get(key, message.space)) != message.space:
                stored = replace(stored, message=replace(message, space=space), pinned=not space)
            found.append(stored)
        return found


def hand_off(reviser: Reviser, sessions: Mapping[str, Session]) -> None:
    for name, session in sessions.items():
        _hand_off(reviser, name, session)


def _hand_off(reviser: Reviser, name: str, session: Session) -> None:
    store = reviser.store
    said = store.read(lambda scope: messages.in_conversation(scope, name))
    held = store.read(lambda scope: messages.handoffs(scope, name))
    # An older copy of the transcript must not take the report back in time.
    if not said or (held and said[-1].id != session.last_id):
        return
    done, last = _done(session.work), said[-1]
    key = digest(HANDOFF, name, last.id, done)
    if any(each.id == key for each in held) or not any(e.role == "assistant" for e in said):
        return
    if held and ERASED in held[-1].text:
        done = _still_shown(done, held[-1].text)
    elif not held and _was_erased_from(store, session, said):
        done = _still_shown(done, "")
    text, _ = without_secrets(storable(handoff_text(said, done)))
    report = Message(
        key, key, name, HANDOFF, "assistant", None, text, last.at, "assistant", space=last.space
    )
    indexed = passages_of([report], reviser.embedder)

    def put(write: Write) -> None:
        if messages.in_conversation(write, name) != said:  # It was erased, or has grown.
            return
        if earlier := messages.handoffs(write, name):
            erasing.drop_handoffs(write, [each.id for each in earlier])
        write.use_embedder(reviser.embedder)
        messages.add(write, [StoredMessage(report, LAST_POSITION)])
        passages.add(write, reviser.embedder, indexed)

    store.write(put)


def _was_erased_from(store: Store, session: Session, said: Sequence[Message]) -> bool:
    is_blanked = any(ERASED in each.text for each in said)
    return is_blanked or store.read(lambda scope: tombstones.has_message(scope, session.first_id))


def _still_shown(done: Done, report: str) -> Done:
    """Nobody can tell now which items were erased from the report, so it gains no others.

    The mark among its files makes the next report take the same care.
    """
    lists = (done.files, done.commits, done.todos)
    files, commits, todos = ([each for each in items if each in report] for items in lists)
    return Done(done.branch if done.branch in report else "", [ERASED, *files], commits, todos)


def _done(work: Work) -> Done:
    root = work.folder.replace("\\", "/").rstrip("/") + "/"
    paths = (path.replace("\\", "/") for each in work.files.values() for path in each)
    return Done(
        work.branch,
        [path.removeprefix(root) for path in paths],
        [subject for each in work.commits.values() for subject in each],
        list(work.todos.values()),
    )
