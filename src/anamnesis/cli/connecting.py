"""Commands that connect an assistant."""

import json
from typing import Annotated

import typer

from anamnesis import arguments, display
from anamnesis.cli.app import Invocation, Result, app, command
from anamnesis.errors import InvalidInput
from anamnesis.integrations import client_files, environment, hooks
from anamnesis.settings import settings_file


@command(settings=["assistant"])
def setup(
    run: Invocation,
    client: Annotated[str | None, typer.Argument(help="With none, it prints instructions.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write nothing.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take the entry out again.")] = False,
) -> Result:
    """Connect Claude Desktop, Claude Code, Cursor, Codex, Antigravity or Gemini CLI."""
    from anamnesis.integrations import clients

    settings = run.settings
    db = settings.db if "://" in settings.db else str(arguments.path(settings.db).absolute())
    names = {"--user": settings.user, "--assistant": settings.assistant}
    options = [word for pair in names.items() if pair[1] != "default" for word in pair]
    entry = clients.server_entry(["--db", "URL" if "://" in db else db, *options])
    shown = clients.without_secrets(entry)
    if client is None:
        files = (
            f"anamnesis setup {each:<19}{client_files.configuration(each)}"
            for each in client_files.CLIENTS
        )
        text = display.joined(
            display.section("Each command edits one file, and keeps a backup", files),
            f"For any other client, add this MCP server:\n{json.dumps(shown, indent=2)}",
            f"Settings are read from {settings_file()}",
        )
        return Result(shown, text)

    options = ["--db", db, *options]
    change = clients.planned(client, options, undo=undo)
    is_served = client in client_files.SERVED and not undo
    variables = entry.get("env", {})
    if is_served:
        _require_usable(client, db, variables)
    outcome = {"path": change.path, "changed": change.before != change.after}
    if dry_run:
        fate = "change" if outcome["changed"] else "stay as it is"
        return Result(
            outcome,
            f"{change.path} would {fate}. Nothing was written.\nThe server: {json.dumps(shown)}",
        )
    if not undo:
        run.memory.stats()  # A store that does not open is reported before anything is written.
    secrets = environment.secrets_in(variables) if is_served else []
    change.make(undo=undo, is_secret=bool(secrets) or (not undo and "://" in db))
    lines = [f"Updated {change.path}." if outcome["changed"] else f"{change.path} needs no change."]
    if secrets:
        lines.append(f"The server needs {', '.join(secrets)}, so the file holds that too.")
    if not undo:
        if change.backup.exists():
            lines.append(f"Its earlier content is in {change.backup.name}.")
        outcome["tools"] = clients.tools_served(clients.server_entry(options))
        lines.append(
            f"The server starts, with {outcome['tools']} tools. Restart the client to use it."
        )
    return Result(outcome, "\n".join(lines))


def _require_usable(client: str, db: str, variables: dict[str, str]) -> None:
    if problem := client_files.store_problem(client, db):
        raise InvalidInput(problem)
    if keys := environment.missing_keys(variables):
        raise InvalidInput(
            f"Your settings name a provider that needs {keys[0]}. Set it, and run this again."
        )


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def hook(call: typer.Context) -> None:
    """Run by Claude Code: session-start, prompt, pre-compact or session-end. It always exits 0."""
    outer = call.find_root().params
    hooks.main([*call.args, *(f"--{k}={outer[k]}" for k in ("db", "user") if outer[k])])
