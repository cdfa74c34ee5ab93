"""Commands for spaces and their conversations."""

from pathlib import Path
from typing import Annotated

import typer

from anamnesis import display
from anamnesis.cli.app import Invocation, Limit, Result, Space, Yes, command, group
from anamnesis.errors import InvalidInput
from anamnesis.repositories import space_of_session
from anamnesis.text import counted, one_line

editing = group("space", "Rename, merge and erase spaces.")


def _in_full(run: Invocation, space: str) -> str:
    return run.memory.brief(space, 0).space


@command()
def spaces(run: Invocation) -> Result:
    """List the spaces."""
    found = run.memory.spaces()
    return Result(found, "\n".join(map(display.space, found)) or "There are no spaces.")


@command()
def brief(
    run: Invocation,
    space: Annotated[str | None, typer.Argument(help="If not this folder's repository.")] = None,
    budget: Annotated[int, typer.Option(help="At most this many tokens.")] = 1000,
    markdown: Annotated[bool, typer.Option("--markdown", help="For an AGENTS.md.")] = False,
) -> Result:
    """Show a space's rules, its decisions, and where the last sessions left off."""
    if not (space := space or space_of_session(str(Path.cwd()), "", on_this_machine=True)):
        raise InvalidInput("This folder is in no repository. Name one of `anamnesis spaces`.")
    found = run.memory.brief(space, budget)
    nothing = f"Nothing is known of {one_line(space)}. `anamnesis spaces` lists the spaces."
    return Result(found, (found.markdown if markdown else found.text) or nothing)


@command()
def conversations(
    run: Invocation, space: Space = None, limit: Limit = 20, offset: int = 0
) -> Result:
    """List the latest conversations."""
    found = run.memory.conversations(limit, offset, space=space)
    return Result(found, "\n".join(map(display.conversation, found)) or "There are none.")


@command()
def message(
    run: Invocation,
    message_id: str,
    turns: Annotated[int, typer.Option(help="How many on each side.")] = 2,
) -> Result:
    """Show a message with its neighbours."""
    found = run.memory.message(message_id, turns)
    return Result(found, display.transcript(found, 10**6))


@command()
def move(
    run: Invocation,
    belief_id: Annotated[str | None, typer.Argument(metavar="[BELIEF_ID]")] = None,
    conversation: Annotated[
        str | None, typer.Option(metavar="ID", help="Move a whole one.")
    ] = None,
    to: Annotated[str | None, typer.Option(metavar="SPACE", help="Where it goes.")] = None,
    personal: Annotated[bool, typer.Option("--personal", help="Out of any space.")] = False,
) -> Result:
    """Move a belief or a conversation into a space, or out of it."""
    if (belief_id is None) == (conversation is None) or bool(to) == personal:
        raise InvalidInput("Name a belief or --conversation ID, and --to SPACE or --personal.")
    to = to and _in_full(run, to)
    if belief_id is not None:
        belief = run.memory.move(belief_id, to)
        return Result(belief, display.belief(belief))
    run.memory.move_conversation(str(conversation), to)
    return Result({"conversation": conversation, "space": to}, "Moved.")


@command(within=editing)
def rename(run: Invocation, space: str, to: str) -> Result:
    """Give a space another name. Later sessions in its repository follow."""
    run.memory.rename_space(_in_full(run, space), to)
    return Result({"name": to}, "Renamed.")


@command(within=editing)
def merge(run: Invocation, space: str, into: str) -> Result:
    """Put all of one space into another."""
    run.memory.merge_spaces(_in_full(run, space), _in_full(run, into))
    return Result({"name": into}, "Merged.")


@command(within=editing)
def erase(run: Invocation, space: str, yes: Yes = False) -> Result:
    """Destroy all that was said in a space."""
    if not yes:
        name = one_line(space := _in_full(run, space))
        said = counted(len(run.memory.conversations(10**6, space=space)), "conversation")
        typer.confirm(f"Erase {name}, with {said}? This cannot be undone", abort=True, err=True)
    erased = run.memory.erase_space(space)
    return Result(erased, display.erasure(erased))
