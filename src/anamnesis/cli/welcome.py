"""`anamnesis` alone, on a terminal with an empty store: from nothing to connected."""

import sys
from dataclasses import dataclass

import typer

from anamnesis import arguments, display
from anamnesis.cli.app import app
from anamnesis.errors import AnamnesisError
from anamnesis.integrations import client_files
from anamnesis.memory import Memory
from anamnesis.settings import Settings, load_settings
from anamnesis.text import one_line, printable

INTERRUPTED = 130
NO_HISTORY = "No history was found. Download an export, and run `anamnesis import PATH`."
NO_CLIENT = "No assistant was found. `anamnesis setup` shows how to connect one."


@dataclass(frozen=True)
class Step:
    """Importing one history, or connecting one client."""

    description: str
    argument: str


def is_due() -> bool:
    if sys.argv[1:] or not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    try:
        db = load_settings().db
        if "://" not in db and not arguments.path(db).exists():
            return True
        with Memory() as memory:
            return not memory.stats().messages
    except AnamnesisError:
        return False  # The help is of more use then, and any command will name the fault.


def welcome() -> int:
    """Asks every question before it does anything. Returns the exit status."""
    imports = [
        Step(f"Import {source} from {one_line(str(path))}", str(path))
        for path, source in Memory.usual_histories().items()
    ]
    setups = [
        Step(f"Connect {client}, by editing {client_files.configuration(client)}", client)
        for client in client_files.installed()
    ]
    print(_plan(load_settings(), imports, setups), end="\n\n")
    try:
        paths, clients = _confirmed(imports), _confirmed(setups)
    except typer.Abort:
        print("\nNothing was changed.")
        return INTERRUPTED
    commands = [["import", *paths]] if paths else []
    commands += [["setup", client] for client in clients]
    if not commands:
        print("Nothing was changed. Try `anamnesis demo`, or `anamnesis --help`.")
    return _run(commands)


def _plan(settings: Settings, imports: list[Step], setups: list[Step]) -> str:
    named = (settings.reader, settings.judge, settings.embedder)
    providers = ", ".join(dict.fromkeys(name for name in named if name and ":" in name))
    if providers:
        privacy = f"Your settings name {providers}, so what you import is sent there."
    else:
        privacy = "What you import stays on this machine."
    return display.joined(
        "Your memory is empty.",
        display.section("This is what can be done", (s.description for s in imports + setups)),
        f"{privacy} The first import downloads the local models." if imports else NO_HISTORY,
        "" if setups else NO_CLIENT,
    )


def _confirmed(steps: list[Step]) -> list[str]:
    return [step.argument for step in steps if typer.confirm(f"{step.description}?")]


def _run(commands: list[list[str]]) -> int:
    """One that fails does not stop the rest."""
    has_failed = False
    for words in commands:
        print(flush=True)
        try:
            status = app(words, prog_name="anamnesis", standalone_mode=False)
        except AnamnesisError as error:
            print(f"Error: {printable(str(error))}", file=sys.stderr)
            status = 1
        if status == INTERRUPTED:
            return INTERRUPTED
        has_failed |= bool(status)
    return int(has_failed)
