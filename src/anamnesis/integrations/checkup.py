"""Checks that each connected client would get a working server."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from anamnesis.errors import InvalidInput
from anamnesis.integrations import client_files, clients, environment
from anamnesis.records import Finding


def examine() -> tuple[list[str], list[Finding]]:
    """The connected clients that are in order, and what is wrong with the others."""
    in_order: list[str] = []
    findings: list[Finding] = []
    started: list[Mapping[str, Any]] = []
    for client in client_files.CLIENTS:
        try:
            entries = clients.entries(client)
            for entry in entries:
                _check(client, entry)
                # Most clients have the same entry, and a start takes seconds.
                if client in client_files.SERVED and entry not in started:
                    clients.tools_served(entry)
                    started.append(entry)
        except InvalidInput as error:
            problem, _, remedy = str(error).partition(". ")
            again = f"Run `anamnesis setup {client}` again."
            findings.append(Finding(client, f"{problem.rstrip('.')}.", remedy or again))
        else:
            if entries:
                in_order.append(client)
    return in_order, findings


def _check(client: str, entry: Mapping[str, Any]) -> None:
    if not shutil.which(entry["command"]):
        raise InvalidInput(f"Its program, {entry['command']}, is gone.")
    words = entry["args"]
    if "--db" in words[:-1]:
        db = words[words.index("--db") + 1]
        # Starting the server would hide this, by making an empty store.
        if "://" not in db and not Path(db).exists():
            raise InvalidInput(f"Its store, {db}, is gone.")
        if problem := client_files.store_problem(client, db):
            raise InvalidInput(problem)
    if client in client_files.SERVED and (keys := environment.missing_keys(entry["env"])):
        raise InvalidInput(
            f"Its server is not given {keys[0]}. Set it, and run `anamnesis setup {client}` again."
        )
