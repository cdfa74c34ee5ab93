"""What every command shares: the store's options, `--json`, and how a result is printed."""

import inspect
import json
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, is_dataclass
from datetime import datetime
from functools import wraps
from inspect import Parameter
from typing import Annotated, Any

import typer

from anamnesis.errors import InvalidInput
from anamnesis.memory import Memory
from anamnesis.settings import Settings, load_settings

app = typer.Typer(
    help="A memory of your history with AI assistants that knows what is still true.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Db = Annotated[
    str | None, typer.Option("--db", metavar="PATH|URL", help="The store, if not ANAMNESIS_DB.")
]
User = Annotated[str | None, typer.Option("--user", metavar="NAME", help="Whose memory it is.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
BeliefId = Annotated[str, typer.Argument(metavar="BELIEF_ID")]
Since = Annotated[str | None, typer.Option(metavar="DATE", help="From this date on.")]
Until = Annotated[str | None, typer.Option(metavar="DATE", help="Up to this date.")]
Limit = Annotated[int, typer.Option(help="At most this many.")]
Space = Annotated[str | None, typer.Option(metavar="NAME", help="A repository or other space.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
KeepEnded = Annotated[bool, typer.Option("--keep-ended", help="What it replaced stays ended.")]
Metadata = Annotated[str | None, typer.Option(metavar="JSON", help='Such as {"topic": "billing"}.')]


def parsed(written: str | None, what: str) -> Any:
    try:
        return written and json.loads(written)
    except (ValueError, RecursionError):
        raise InvalidInput(f"The {what} is not valid JSON.") from None


@dataclass(frozen=True)
class Result:
    value: object
    text: str
    failed: bool = False


class Invocation:
    """One run of a command. The store is opened when first used."""

    def __init__(self, db: str | None, user: str | None, as_json: bool) -> None:
        self.db, self.user, self.as_json = db, user, as_json
        self.chosen: dict[str, Any] = {}
        """Settings that the command's own options give."""
        self._memory: Memory | None = None

    @property
    def settings(self) -> Settings:
        return load_settings(db=self.db, user=self.user, **self.chosen)

    @property
    def memory(self) -> Memory:
        own = {name: value for name, value in self.chosen.items() if name != "chat"}
        self._memory = self._memory or Memory(self.db, user=self.user, **own)
        return self._memory

    def hint(self, words: str) -> str:
        """A command that reaches this same memory. A URL may hold a password, and is not shown."""
        options = {
            "--db": self.db and ("URL" if "://" in self.db else self.db),
            "--user": self.user,
        }
        given = (f"{name} {shlex.quote(value)}" for name, value in options.items() if value)
        return " ".join(["anamnesis", words, *given])

    def show(self, result: Result) -> None:
        _print(json.dumps(result.value, default=_encode, indent=2) if self.as_json else result.text)

    def close(self) -> None:
        if self._memory:
            self._memory.close()


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("anamnesis-recall"))
        raise typer.Exit


@app.callback()
def _root(
    db: Db = None,
    user: User = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _setting(kind: type, metavar: str, help: str) -> Any:
    return Annotated[kind | None, typer.Option(metavar=metavar, help=help)]


_SETTINGS = {
    "assistant": _setting(str, "NAME", "Whose identity it is."),
    "reader": _setting(str, "PROVIDER:MODEL", "An LLM to read with. Messages are sent to it."),
    "judge": _setting(str, "PROVIDER:MODEL", "An LLM for what the local judge is unsure of."),
    "chat": _setting(str, "PROVIDER:MODEL", "The LLM that answers, if not the reader."),
    "embedder": _setting(str, "NAME", "english, multilingual or PROVIDER:MODEL."),
    "base_url": _setting(str, "URL", "Where the provider's API is."),
    "price": _setting(str, "IN/OUT", "The model's price in dollars for a million tokens."),
    "context": _setting(int, "TOKENS", "The size of the model's context window."),
    "concurrency": _setting(int, "N", "How many requests run at once."),
}
READING = ("reader", "judge", "embedder", "base_url", "price", "context", "concurrency")


def group(name: str, help: str) -> typer.Typer:
    commands = typer.Typer(help=help, no_args_is_help=True, rich_markup_mode=None)
    app.add_typer(commands, name=name)
    return commands


def command(
    name: str | None = None,
    settings: Sequence[str] = (),
    within: typer.Typer = app,
    takes_any_words: bool = False,
) -> Callable[[Callable[..., Result | None]], None]:
    """Registers a function whose first argument is the `Invocation`, with options for settings."""

    def register(function: Callable[..., Result | None]) -> None:
        def shared(
            *, call: typer.Context, db: Db = None, user: User = None, as_json: Json = False
        ) -> None: ...

        @wraps(function)
        def run(
            call: typer.Context, db: str | None, user: str | None, as_json: bool, **own: Any
        ) -> None:
            outer = call.find_root().params
            invocation = Invocation(
                outer["db"] if db is None else db, outer["user"] if user is None else user, as_json
            )
            invocation.chosen = {each: own.pop(each) for each in settings}
            try:
                result = function(invocation, **own)
            finally:
                invocation.close()
            if result:
                invocation.show(result)
                raise typer.Exit(result.failed)

        signature = inspect.signature(function)
        parameters = [
            *list(signature.parameters.values())[1:],
            *(
                Parameter(each, Parameter.KEYWORD_ONLY, default=None, annotation=_SETTINGS[each])
                for each in settings
            ),
            *inspect.signature(shared).parameters.values(),
        ]
        run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        parsing = {"ignore_unknown_options": takes_any_words}
        within.command(name or function.__name__.replace("_", "-"), context_settings=parsing)(run)

    return register


def _print(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        sys.stdout = None  # Or Python would try to flush it again at exit.
        raise InvalidInput(f"Cannot write the output: {error.strerror}.") from error


def _encode(value: object) -> object:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return value.isoformat() if isinstance(value, datetime) else str(value)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int | None], None]]:
    """On stderr, and only on a terminal. Says how to go on after Ctrl-C."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TaskID

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bars = Progress(*columns, console=Console(stderr=True), disable=not sys.stderr.isatty())
    stages: dict[str, TaskID] = {}

    def report(stage: str, done: int, total: int | None) -> None:
        name = stage.partition(":")[0]
        if name not in stages:
            bars.start()
            stages[name] = bars.add_task("", total=total)
        bars.update(stages[name], description=stage.capitalize(), completed=done, total=total)

    try:
        yield report
    except KeyboardInterrupt:
        print("\nStopped. What was done is kept, and the same command resumes.", file=sys.stderr)
        raise
    finally:
        if stages and not bars.disable:
            bars.stop()
