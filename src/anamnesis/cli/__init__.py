"""The `anamnesis` command."""

import gc
import io
import os
import sys

from anamnesis.cli import asking, connecting, correcting, identity, importing, maintaining, serving  # noqa: F401
from anamnesis.cli.app import app
from anamnesis.errors import AnamnesisError
from anamnesis.integrations import hooks
from anamnesis.text import printable


def main() -> None:
    gc.freeze()  # All that is imported lasts, and collecting over it would slow a short command.
    # Its products are small, and its idle threads spin on the cores that the models need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.argv[1:2] == ["hook"]:
        hooks.main(sys.argv[2:])
        return
    _keep_only(sys.argv[1:2])
    try:
        app(prog_name="anamnesis")
    except AnamnesisError as error:
        sys.exit(f"Error: {printable(str(error))}")


def _keep_only(names: list[str]) -> None:
    """Typer prepares every command before it runs one, which takes longer than `self` does."""
    if named := [each for each in app.registered_commands if each.name in names]:
        app.registered_commands, app.registered_groups = named, []
