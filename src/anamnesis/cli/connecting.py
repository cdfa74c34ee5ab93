"""Commands that connect an assistant."""

import json
from typing import Annotated

import typer

from anamnesis import arguments, display
from anamnesis.cli.app import Invocation, Result, app, command
from anamnesis.integrations import hooks
from anamnesis.settings import settings_file


@command(settings=["assistant"])
def setup(
    run: Invocation,
    client: Annotated[str | None, typer.Argument(help="With none, it prints instructions.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write nothing.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take the entry out again.")] = False,
) -> Result:
    """Connect Claude Desktop, Claude Code, Cursor, Codex or Gemini CLI."""
    from anamnesis.integrations import clients

    settings = run.settings
    db = settings.db if "://" in settings.db else str(arguments.path(settings.db).absolute())
    names = {"--user": settings.user, "--assistant": settings.assistant}
    options = [word for pair in names.items() if pair[1] != "default" for word in pair]
    shown = clients.server_entry(["--db", "URL" if "://" in db else db, *options])
    if client is None:
        files = (
            f"anamnesis setup {each:<19}{clients.configuration(each)}" for each in clients.CLIENTS
        )
        text = display.joined(
            display.section("Each command edits one file, and keeps a backup", files),
            f"For any other client, add this MCP server:\n{json.dumps(shown, indent=2)}",
            f"Settings are read from {settings_file()}",
        )
        return Result(shown, text)

    options = ["--db", db, *options]
    change = clients.planned(client, options, undo=undo)
    outcome = {"path": change.path, "changed": change.before != change.after}
    if dry_run:
        fate = "change" if outcome["changed"] else "stay as it is"
        return Result(
            outcome,
            f"{change.path} would {fate}. Nothing was written.\nThe server: {json.dumps(shown)}",
        )
    if not undo:
        run.memory.stats()  # A store that does not open is reported before anything is written.
    change.make(undo=undo)
    lines = [f"Updated {change.path}." if outcome["changed"] else f"{change.path} needs no change."]
    if not undo:
        if change.backup.exists():
            lines.append(f"Its earlier content is in {change.backup.name}.")
        outcome["tools"] = clients.tools_served(clients.server_entry(options))
        lines.append(
            f"The server starts, with {outcome['tools']} tools. Restart the client to use it."
        )
    return Result(outcome, "\n".join(lines))


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def hook(call: typer.Context) -> None:
    """Run by Claude Code: session-start, prompt or session-end. It always exits 0."""
    outer = call.find_root().params
    hooks.main([*call.args, *(f"--{k}={outer[k]}" for k in ("db", "user") if outer[k])])
