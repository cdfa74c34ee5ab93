"""Runs the server until it is stopped."""

import logging
import os
import socket
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from anamnesis.admin.access import new_credential
from anamnesis.errors import AnamnesisError, InvalidInput
from anamnesis.memory import Memory
from anamnesis.providers.llm import Llm
from anamnesis.web.app import build_app
from anamnesis.web.connections import BACKLOG, Server
from anamnesis.web.site import Limits, Site


def _warm_up(memory: Memory) -> None:
    """The page's first views would otherwise wait for a large memory to be loaded."""
    with suppress(AnamnesisError):
        memory.profile()
        memory.entities()


def run(
    memory: Memory,
    llm: Llm | None,
    host: str,
    port: int,
    public_url: str | None,
    groups: Sequence[str],
) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except (OSError, OverflowError) as error:
        cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
        raise InvalidInput(
            f"Cannot listen on {host}:{port}: {cause}. Choose another --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    site = Site(memory, llm, listener.getsockname()[1], public_url, Limits())
    origin = site.origins[0]
    if host not in ("127.0.0.1", "localhost", "0.0.0.0", "::", ""):
        bound = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}".lower()
        site.origins.append(bound)
        origin = origin if public_url else bound
    threading.Thread(target=_warm_up, args=(memory,), daemon=True).start()
    app = build_app(site, groups)
    lines = [f"Serving the page at {origin}/, REST at {origin}/api/v1 and MCP at {origin}/mcp"]
    # Elsewhere the start-up message goes into a log, which more people read.
    if host in ("127.0.0.1", "localhost") and not public_url:
        code = site.keyring.issue(new_credential("link", memory.user))
        lines.append(f"Sign in with this link, which works once: {origin}/sign-in?code={code}")
    else:
        lines.append("Sign in with a token from `anamnesis token create`.")
    print(*lines, sep="\n", file=sys.stderr, flush=True)

    log, handler = logging.getLogger("anamnesis"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)
    # These log URLs, arguments and errors, all of which can hold the person's words.
    logging.getLogger("mcp").setLevel(logging.CRITICAL)
    Server(app).run([listener])
