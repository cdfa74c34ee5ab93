"""A loopback proxy that can go silent, as a partitioned network does."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Proxy:
    """While `is_open` is clear, nothing passes and nothing closes.

    `drops` sees what a client sends; if it says so, that is delivered and the answer is lost.
    """

    def __init__(self, port: int, host: str = "127.0.0.1") -> None:
        self._target, self._listener = (host, port), socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.is_open = threading.Event()
        self.is_open.set()
        self.drops: Callable[[bytes], bool] = lambda sent: False
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.is_open.set()

    def _accept(self) -> None:
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        self.is_open.wait()
        with client, suppress(OSError), socket.create_connection(self._target) as server:
            for each in (client, server):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            back = threading.Thread(target=self._pump, args=(server, client, False), daemon=True)
            back.start()
            self._pump(client, server, True)
            back.join()

    def _pump(self, source: socket.socket, sink: socket.socket, is_request: bool) -> None:
        with suppress(OSError):
            while (sent := source.recv(2**16)) and self.is_open.wait():
                if is_request and self.drops(sent):
                    source.shutdown(socket.SHUT_RDWR)
                sink.sendall(sent)
        self.is_open.wait()
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR if is_request else socket.SHUT_RDWR)
