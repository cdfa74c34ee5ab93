"""The `anamnesis` command."""

import io
import sys

from anamnesis.cli import asking, connecting, correcting, identity, importing, maintaining, serving  # noqa: F401
from anamnesis.cli.app import app
from anamnesis.errors import AnamnesisError
from anamnesis.text import printable


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="anamnesis")
    except AnamnesisError as error:
        sys.exit(f"Error: {printable(str(error))}")
