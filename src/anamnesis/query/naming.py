"""Records the person's word on who is who."""

from anamnesis import times
from anamnesis.errors import InvalidInput, NotFound
from anamnesis.mentions import mention_in
from anamnesis.query.entities import Entities
from anamnesis.records import Entity
from anamnesis.store import subjects
from anamnesis.store.scope import Write
from anamnesis.store.subjects import Subject


def _only(entities: Entities, subject: str) -> Entity:
    found = entities.called(subject)
    if not found:
        raise NotFound(f"Nothing is known of {subject[:60]!r}. `anamnesis entities` lists them.")
    if len(found) > 1:
        ids = ", ".join(f"{each.id} ({each.role or 'no role'})" for each in found)
        raise InvalidInput(f"{subject[:60]!r} could be any of {ids}. Give its id.")
    return found[0]


def merge(write: Write, entities: Entities, first: str, second: str) -> None:
    ours, theirs = (entities.keys_of(_only(entities, each)) for each in (first, second))
    if ours == theirs:
        raise InvalidInput("Those two are one already.")
    between = (each for each in subjects.every(write) if set(each.names) <= {*ours, *theirs})
    subjects.remove(write, [each for each in between if each.kind == "apart"])
    subjects.put(write, Subject("same", (ours[0], theirs[0]), times.now()))
    write.audit("merge_entities")


def split(write: Write, entities: Entities, subject: str, name: str) -> None:
    """`name` is one of the entity's names, or its role, and stands for someone else from now on."""
    keys = entities.keys_of(_only(entities, subject))
    mention = mention_in(name)
    if mention and mention.role:
        leaving = [key for key in keys if key == mention.key]
    else:
        leaving = [key for key in keys if key.partition(":")[2] == name.casefold()]
    if not leaving or leaving == keys:
        raise InvalidInput(f"{name[:60]!r} is not one of several ways in which it is named.")
    for key in leaving:
        for other in set(keys) - set(leaving):
            subjects.put(write, Subject("apart", (key, other), times.now()))
    write.audit("split_entity")
