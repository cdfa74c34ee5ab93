"""Commands for the assistant's own identity."""

import json
from tempfile import NamedTemporaryFile
from typing import Annotated

import typer

from anamnesis import display
from anamnesis.cli.app import Invocation, Limit, Result, command, group
from anamnesis.errors import InvalidInput
from anamnesis.text import one_line, printable

OWN = ["assistant"]
TARGET = "soul|self-state|anchors"
more = group("identity", "See, edit, restore, import and export the assistant's identity.")


def _said(text: str) -> Result:
    return Result(text, printable(text))


@command(settings=OWN)
def reflect(run: Invocation, given: Annotated[str, typer.Argument(metavar="JSON")] = "") -> Result:
    """Record concepts: {"concepts": [{"name", "context"}], "session_summary", "auto_promote"}."""
    try:
        call = json.loads(given)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"The argument is not valid JSON: {error}.") from None
    if not isinstance(call, dict) or "concepts" not in call:
        raise InvalidInput('The JSON must be an object with a list of "concepts".')
    promote = call.get("auto_promote")
    return _said(
        run.memory.reflect(
            call["concepts"], call.get("session_summary"), False if promote is None else promote
        )
    )


@command(settings=OWN, takes_any_words=True)
def anchor(
    run: Invocation,
    target: Annotated[str, typer.Argument(metavar=TARGET)] = "",
    words: Annotated[list[str] | None, typer.Argument(metavar="TEXT")] = None,
) -> Result:
    """Rewrite the soul or the self-state, or add an anchor."""
    return _said(run.memory.anchor(target, " ".join(words or [])))


@command("self", OWN)
def self_(run: Invocation) -> Result:
    """Show the soul, the self-state, the anchors and the top patterns."""
    found = run.memory.self()
    return Result(found, printable(found.text))


@command(settings=OWN, within=more)
def history(
    run: Invocation,
    target: Annotated[str | None, typer.Argument(metavar=f"[{TARGET}]")] = None,
    limit: Limit = 20,
) -> Result:
    """List the versions, newest first. --json has their whole text."""
    found = run.memory.identity.history(target, limit)
    lines = (f"{v.version} {v.at:%Y-%m-%d %H:%M} {v.target}: {one_line(v.text, 70)}" for v in found)
    return Result(found, "\n".join(lines) or "Nothing has been written.")


@command(settings=OWN, within=more)
def restore(run: Invocation, version: int) -> Result:
    """Bring back an earlier version."""
    return _said(run.memory.identity.restore(version))


@command(settings=OWN, within=more)
def edit(run: Invocation, target: Annotated[str, typer.Argument(metavar=TARGET)]) -> Result:
    """Open one of the Markdown files in your editor."""
    import click

    last = run.memory.identity.history(target, 1)
    base = last[0].text if last else ""
    try:
        edited = click.edit(base, extension=".md")
    except click.ClickException as error:
        raise InvalidInput(f"{error.message}. Check EDITOR.") from None
    if edited is None:
        return _said("Nothing was changed.")
    try:
        return _said(run.memory.identity.rewrite(target, edited, base=base))
    except InvalidInput as error:
        with NamedTemporaryFile("w", encoding="utf-8", suffix=".md", delete=False) as draft:
            draft.write(edited)
        raise InvalidInput(f"{error} Nothing was saved. Your draft is in {draft.name}") from None


@command(settings=OWN, within=more)
def remove_anchor(run: Invocation, text: str) -> Result:
    """Remove one anchor."""
    return _said(run.memory.identity.remove_anchor(text))


@command("import", OWN, more)
def import_(run: Invocation, folder: Annotated[str | None, typer.Argument()] = None) -> Result:
    """Read a memory-mcp folder, or one that you exported and edited."""
    problems = run.memory.identity.import_folder(folder)
    return Result(
        problems, display.joined("Imported the folder.", display.section("Note", problems))
    )


@command(settings=OWN, within=more)
def export(run: Invocation, folder: str) -> Result:
    """Write the Markdown files and observations.json, as memory-mcp keeps them."""
    written = run.memory.identity.export_folder(folder)
    return Result(written, display.section("Wrote", map(str, written)))
