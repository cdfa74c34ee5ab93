"""What every part of one running server shares."""

from dataclasses import dataclass
from urllib.parse import urlsplit

import anyio
from starlette.requests import HTTPConnection

from anamnesis.admin.access import Credential
from anamnesis.errors import InvalidInput
from anamnesis.limited import limited
from anamnesis.memory import Memory
from anamnesis.providers.llm import Llm

_LOOPBACK = ("127.0.0.1", "localhost")
WRITES_AT_ONCE = 16
"""Of the server's 40 threads. A write can wait long for a model, and must leave some to reads."""


@dataclass(frozen=True)
class Limits:
    body_bytes: int = 4 * 2**20
    upload_bytes: int = 8 * 2**30
    per_user: str = "1500 per 10 seconds"
    per_address: str = "300 per 10 seconds"
    """For requests with no valid credential."""


class Site:
    def __init__(
        self, memory: Memory, llm: Llm | None, port: int, public_url: str | None, limits: Limits
    ) -> None:
        self.llm, self.limits, self.keyring = llm, limits, memory.tokens.keyring
        self._memory = memory
        self.writing = anyio.Semaphore(WRITES_AT_ONCE)
        self.origins = [f"http://{host}:{port}" for host in _LOOPBACK]
        """The first is the one to show to people."""
        if public_url:
            self.origins.insert(0, _origin(public_url))
        # Cookies ignore ports, so two servers on one machine would sign each other out.
        self.cookie = f"anamnesis-{port}"

    def memory_of(self, credential: Credential) -> Memory:
        memory = self._memory.as_user(credential.user)
        return limited(memory, credential.spaces, read_only=credential.read_only)

    def origin_of(self, connection: HTTPConnection) -> str | None:
        """None unless the Host header names this server."""
        host = connection.headers.get("host", "").lower()
        return next((each for each in self.origins if each.partition("://")[2] == host), None)


def site_of(connection: HTTPConnection) -> Site:
    site: Site = connection.scope["site"]
    return site


def _origin(url: str) -> str:
    try:
        parts = urlsplit(url.lower())
        is_safe = parts.scheme == "https" or (
            parts.scheme == "http" and parts.hostname in _LOOPBACK
        )
        if (
            is_safe
            and parts.hostname
            and not (parts.path.strip("/") or parts.username or parts.query)
        ):
            return f"{parts.scheme}://{parts.netloc.removesuffix(':443')}"
    except ValueError:
        pass
    raise InvalidInput("The public URL must be like https://memory.example.com, with no path.")
