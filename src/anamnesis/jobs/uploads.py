"""Files that were sent to a server, and wait on its disk until a job has stored them."""

import json
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from anamnesis import ids
from anamnesis.settings import data_folder
from anamnesis.store import jobs
from anamnesis.store.database import Database
from anamnesis.store.scope import AnyRow

FILE_NAME = "conversations.json"
ARRIVING_SECONDS = 600
"""A file that has grown within this time may still be arriving, and has no job yet."""


def _root(database: Database) -> Path:
    return data_folder() / "uploads" / ids.digest(database.backend.location)


def new_file(database: Database) -> Path:
    """In a folder of its own. A folder is never taken for a dump, which could name other users."""
    _root(database).mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = _root(database) / ids.fresh()
    folder.mkdir()
    return folder / FILE_NAME


def is_upload(database: Database, path: Path) -> bool:
    return path.parent == _root(database)


def mark_arrived(folder: Path) -> None:
    """The mark is a time of 0. From now on, the folder is swept as soon as it has no job."""
    with suppress(OSError):  # Its job has stored it already.
        os.utime(folder, (0, 0))


def discard(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def discard_those_of(database: Database, row: AnyRow) -> None:
    for path in map(Path, json.loads(row.arguments).get("paths", ())):
        if is_upload(database, path):
            discard(path)


def without_place(text: str, folder: Path) -> str:
    """The sender knows nothing of the server's folders."""
    plain = text.replace(str(folder / FILE_NAME), "The file").replace(str(folder), "the file")
    return f"T{plain[1:]}" if plain.startswith("the file") else plain


def sweep(database: Database) -> None:
    """Removes those whose job was cancelled or erased before it ran, or never made."""
    # Listed before the jobs, since a folder is marked as arrived after its job is made.
    if not (folders := [each for each in _root(database).glob("*") if not _is_arriving(each)]):
        return
    rows = database.transact(lambda each: jobs.open_arguments(each, "import"), writing=False)
    wanted = {path for each in rows for path in json.loads(each).get("paths", ())}
    for folder in folders:
        if str(folder) not in wanted:
            discard(folder)


def _is_arriving(folder: Path) -> bool:
    try:
        if not folder.stat().st_mtime:
            return False
        changed_at = max(each.stat().st_mtime for each in (folder, *folder.iterdir()))
    except OSError:
        return False
    return time.time() - changed_at < ARRIVING_SECONDS
