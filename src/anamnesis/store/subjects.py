"""What the person has said of a subject: that it is forgotten, or who is who."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from anamnesis.ids import digest
from anamnesis.store.schema import subjects
from anamnesis.store.scope import Scope, Write


@dataclass(frozen=True)
class Subject:
    """For "forgotten", `names` are the subject as it was given and then the words that are masked.

    For "same" they are two names of one entity, and for "apart" the names of two.
    """

    kind: Literal["forgotten", "same", "apart"]
    names: tuple[str, ...]
    at: datetime
    kept: tuple[str, ...] = ()
    """Ids of the messages that are not masked."""

    @property
    def id(self) -> str:
        """A later word on the same subject, or on the same two names, takes this one's place."""
        about = self.names[:1] if self.kind == "forgotten" else sorted(self.names)
        return digest(*(name.casefold() for name in about))


def every(scope: Scope) -> list[Subject]:
    """Oldest first."""
    rows = scope.run(scope.select(subjects).order_by(subjects.c.at, subjects.c.id))
    return [
        Subject(row.kind, tuple(json.loads(row.names)), row.at, tuple(json.loads(row.kept)))
        for row in rows
    ]


def put(write: Write, subject: Subject) -> None:
    remove(write, [subject])
    names = json.dumps(subject.names, ensure_ascii=False)
    written = {"id": subject.id, "names": names, "kept": json.dumps(subject.kept)}
    write.insert(subjects, [vars(subject) | written])


def remove(write: Write, found: Iterable[Subject]) -> None:
    write.delete_among(subjects, "id", [each.id for each in found])
    write.changed("veil", [""])
