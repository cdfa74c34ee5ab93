"""The `anamnesis` command."""

import io
import sys

from anamnesis.cli import (  # noqa: F401
    asking,
    connecting,
    correcting,
    identity,
    importing,
    jobs,
    maintaining,
    serving,
    spaces,
    subjects,
    welcome,
)
from anamnesis.cli.app import app
from anamnesis.errors import AnamnesisError
from anamnesis.text import printable


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if welcome.is_due():
        sys.exit(welcome.welcome())
    _keep_only(sys.argv[1:2])
    try:
        app(prog_name="anamnesis")
    except AnamnesisError as error:
        sys.exit(f"Error: {printable(str(error))}")


def _keep_only(names: list[str]) -> None:
    """Typer prepares every command before it runs one, which takes longer than `self` does."""
    if named := [each for each in app.registered_commands if each.name in names]:
        app.registered_commands, app.registered_groups = named, []
