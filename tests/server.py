"""The real HTTP server, in a thread of the test's process so that the models load once."""

import socket
import threading
import time
from contextlib import contextmanager

import httpx2
import uvicorn

from anamnesis.web.app import build_app
from anamnesis.web.site import Limits, Site


@contextmanager
def serving(memory, llm=None, port=0, public_url=None, **limits):
    """Yields the site, whose `url` is its address."""
    listener = socket.create_server(("127.0.0.1", port))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = listener.getsockname()[1]
    site = Site(memory, llm, port, public_url, Limits(**limits))
    site.url = f"http://127.0.0.1:{port}"
    config = uvicorn.Config(build_app(site), log_level="critical", timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    while not server.started and thread.is_alive():
        time.sleep(0.01)
    try:
        with memory.jobs.worker():
            yield site
    finally:
        server.should_exit = True
        thread.join()


def client(site, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx2.Client(base_url=site.url, headers=headers, timeout=60)
