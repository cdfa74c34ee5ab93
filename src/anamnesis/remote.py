"""A memory on a server, with the same methods, records and errors as one in this process."""

import copy
import inspect
import json
import tarfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, cast, get_type_hints
from urllib.parse import quote

import httpx2
from pydantic import TypeAdapter

from anamnesis import arguments, errors
from anamnesis.arguments import StrPath
from anamnesis.calls import ERROR_HEADER, READING, USER_HEADER, WRITING
from anamnesis.errors import AnamnesisError, InvalidInput, OutcomeUnknown, StoreError
from anamnesis.files import replacing
from anamnesis.identity.keeper import Identity
from anamnesis.jobs.control import Jobs
from anamnesis.memory import Memory
from anamnesis.progress import Progress, silent
from anamnesis.records import ImportReport
from anamnesis.sources.archives import history_files

_OWNERS: dict[str, type] = {"": Memory, "identity": Identity, "jobs": Jobs}
_BY_STATUS: dict[int, type[AnamnesisError]] = {
    401: errors.Forbidden, 403: errors.Forbidden, 404: errors.NotFound, 409: errors.Cancelled,
}  # fmt: skip


def connect(url: str, token: str, *, user: str | None = None, timeout: float = 300) -> Memory:
    """`url` is that of `anamnesis serve --http`. Only a service token may name another `user`."""
    try:
        parts = httpx2.URL(arguments.text(url, "URL", 2_000))
    except httpx2.InvalidURL:
        parts = httpx2.URL()
    if parts.scheme not in ("http", "https") or not parts.host:
        raise InvalidInput("The URL must be like https://memory.example.com.")
    if not (token := arguments.text(token, "token").strip()).isascii() or not token.isprintable():
        raise InvalidInput("That is not a token. `anamnesis token create` makes one.")
    http = httpx2.Client(
        base_url=f"{url.rstrip('/')}/api/v1",
        headers={"Authorization": f"Bearer {token}"},
        timeout=httpx2.Timeout(timeout, connect=10),
        trust_env=parts.host not in ("localhost", "127.0.0.1", "::1"),  # No proxy for those.
    )
    return cast(Memory, _Remote(http, arguments.optional_text(user, "user")))


@cache
def _described(method: str) -> tuple[inspect.Signature, TypeAdapter[Any]]:
    owner, _, name = method.rpartition(".")
    function = getattr(_OWNERS[owner], name)
    return inspect.signature(function), TypeAdapter(get_type_hints(function)["return"])


def _encoded(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if (plain := arguments.plain(value)) is value:
        raise InvalidInput(f"A {type(value).__name__} cannot be sent to a server.")
    return plain


class _Remote:
    def __init__(self, http: httpx2.Client, user: str | None) -> None:
        self._http, self._user, self._prefix, self._owns_client = http, user, "", True

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(_OWNERS[self._prefix.rstrip(".")], name):
            raise AttributeError(name)
        if name in _OWNERS:
            return self._with(_prefix=f"{name}.")
        if (method := self._prefix + name) not in READING | WRITING:
            raise InvalidInput(f"{method} can be used only where the store is.")
        return lambda *given, **named: self._call(method, given, named)

    def _with(self, **changed: object) -> Self:
        other = copy.copy(self)
        vars(other).update(changed, _owns_client=False)
        return other

    @property
    def user(self) -> str:
        return self._user or str(self._send("GET", "/user").json())

    def as_user(self, user: str) -> Self:
        return self._with(_user=arguments.text(user, "user"))

    def close(self) -> None:
        if self._owns_client:
            self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def users(self, limit: int = 50, offset: int = 0) -> list[str]:
        page = {"limit": limit, "offset": offset}
        return list(self._send("GET", "/users", params=page).json()["items"])

    def import_history(
        self,
        path: StrPath | Sequence[StrPath],
        read: bool = True,
        *,
        dry_run: bool = False,
        max_cost: float | None = None,
        progress: Progress = silent,
        space: str | None = None,
    ) -> ImportReport:
        if dry_run:
            raise InvalidInput("A dry run can be made only where the store is.")
        given = {"read": read, "max_cost": arguments.dollars(max_cost), "space": space}
        options = {name: value for name, value in given.items() if value is not None}
        with (
            _as_one_file(arguments.paths(path)) as file,
            file.open("rb") as content,
            self._stream("POST", "/imports", content=content, params=options) as response,
        ):
            for event in map(json.loads, response.iter_lines()):
                if "report" in event:
                    return TypeAdapter(ImportReport).validate_python(event["report"])
                if "error" in event:
                    is_the_file = event["error"]["code"] == "bad_request"
                    kind = errors.UnreadableHistory if is_the_file else StoreError
                    raise kind(event["error"]["message"])
                progress(*event["progress"].values())
        raise OutcomeUnknown("The server stopped answering. `jobs.list` shows how the import went.")

    def export(self, folder: StrPath) -> list[Path]:
        contents = self._send("GET", "/export").json()
        paths = {name: arguments.path(folder) / f"{name}.json" for name in _EXPORTED}
        for name, path in paths.items():
            with replacing(path) as file:
                json.dump(contents[name], file, ensure_ascii=False, indent=2)
        return list(paths.values())

    def dump(self, path: StrPath) -> int:
        with self._stream("GET", "/dump") as response, replacing(arguments.path(path)) as file:
            file.writelines(response.iter_text())
        return 0

    def _call(self, method: str, given: tuple[Any, ...], named: dict[str, Any]) -> Any:
        signature, result = _described(method)
        _, *bound = signature.bind(None, *given, **named).arguments.items()
        body = json.dumps({k: v for k, v in bound if k != "progress"}, default=_encoded)
        route = f"/{'reads' if method in READING else 'writes'}/{method}"
        return result.validate_json(self._send("POST", route, content=body).content)

    def _send(self, verb: str, route: str, **options: Any) -> httpx2.Response:
        with self._stream(verb, route, **options) as response:
            response.read()
            return response

    @contextmanager
    def _stream(self, verb: str, route: str, **options: Any) -> Iterator[httpx2.Response]:
        headers = {"Content-Type": "application/json"}
        if self._user:
            headers[USER_HEADER] = quote(self._user)
        try:
            with self._http.stream(verb, route, headers=headers, **options) as response:
                if not response.is_success:
                    response.read()
                    raise _error_of(response)
                yield response
        except httpx2.TransportError as error:
            host, is_unsent = self._http.base_url.host, httpx2.ConnectError | httpx2.ConnectTimeout
            if isinstance(error, is_unsent) or verb == "GET" or route.startswith("/reads"):
                raise StoreError(f"The server at {host} cannot be reached.") from error
            raise OutcomeUnknown(f"The server at {host} was lost during a write.") from error


_EXPORTED = ("belief_graph", "conversations_index")


def _error_of(response: httpx2.Response) -> AnamnesisError:
    try:
        message = response.json()["error"]["message"]
    except (ValueError, LookupError, TypeError):  # A proxy has answered in the server's place.
        return StoreError(f"The server answered {response.status_code} {response.reason_phrase}.")
    name, _, final = response.headers.get(ERROR_HEADER, "").partition(" ")
    kind = getattr(errors, name, None) if name[:1].isupper() else None
    if not (isinstance(kind, type) and issubclass(kind, AnamnesisError)):
        is_ours = response.status_code < 429
        kind = _BY_STATUS.get(response.status_code, InvalidInput if is_ours else StoreError)
    error: AnamnesisError = kind(message)
    error.may_retry = not final
    return error


@contextmanager
def _as_one_file(paths: Sequence[Path]) -> Iterator[Path]:
    """A folder, or several files, travel as one archive."""
    for path in paths:
        if not path.exists():
            raise errors.UnreadableHistory(f"{path} does not exist. Check the path.")
    if len(paths) == 1 and paths[0].is_file():
        yield paths[0]
        return
    with TemporaryDirectory() as scratch:
        with tarfile.open(packed := Path(scratch, "history.tar"), "w") as archive:
            for number, path in enumerate(paths):
                for file in history_files(path) if path.is_dir() else [path]:
                    archive.add(file, f"{number}/{file.relative_to(path.parent).as_posix()}")
        yield packed
