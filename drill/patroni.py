"""Three PostgreSQL nodes under Patroni and etcd, each reached only through its own proxies."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx2

from drill.proxy import Proxy, free_port

PROGRAMS = Path(tempfile.gettempdir(), "anamnesis-drill")
# The shortest times that Patroni allows.
_RULES = {
    "ttl": 20,
    "loop_wait": 2,
    "retry_timeout": 3,
    "synchronous_mode": True,
    "synchronous_mode_strict": True,
    "postgresql": {"use_pg_rewind": True, "parameters": {"wal_log_hints": "on"}},
}


def _install() -> None:
    if not (PROGRAMS / "bin" / "patroni").exists():
        packages = ["postgresql", "pgvector", "etcd", "python=3.12", "pip"]
        create = ["micromamba", "create", "-y", "-q", "-p", PROGRAMS, "-c", "conda-forge"]
        subprocess.run([*create, *packages], check=True)
        subprocess.run(
            [PROGRAMS / "bin" / "pip", "install", "-qq", "patroni[etcd3,psycopg3]"], check=True
        )


def _start(folder: Path, program: str, *arguments: str) -> subprocess.Popen:
    with (folder / f"{program}.log").open("ab") as log:
        return subprocess.Popen(
            [PROGRAMS / "bin" / program, *arguments],
            cwd=folder,
            env={"PATH": f"{PROGRAMS / 'bin'}:/usr/bin:/bin", "HOME": str(folder)},
            stdout=log,
            stderr=log,
            user="nobody" if os.geteuid() == 0 else None,  # PostgreSQL refuses to run as root.
        )


def _folder(path: Path) -> Path:
    path.mkdir()
    if os.geteuid() == 0:
        shutil.chown(path, "nobody")
    return path


class Node:
    def __init__(self, folder: Path, etcd_port: int) -> None:
        self.folder, self.api_port, sql_port = _folder(folder), free_port(), free_port()
        self.proxies = self.sql, api, etcd = Proxy(sql_port), Proxy(self.api_port), Proxy(etcd_port)
        settings = {
            "scope": "drill",
            "name": folder.name,
            "restapi": {
                "listen": f"127.0.0.1:{self.api_port}",
                "connect_address": f"127.0.0.1:{api.port}",
            },
            "etcd3": {"hosts": [f"127.0.0.1:{etcd.port}"], "use_proxies": True},
            "bootstrap": {"dcs": _RULES, "initdb": [{"encoding": "UTF8"}]},
            "postgresql": {
                "listen": f"127.0.0.1:{sql_port}",
                "connect_address": f"127.0.0.1:{self.sql.port}",
                "data_dir": str(folder / "data"),
                "pg_hba": [
                    "host all all 127.0.0.1/32 trust",
                    "host replication all 127.0.0.1/32 trust",
                ],
                "parameters": {"unix_socket_directories": str(folder)},
                "authentication": {
                    "superuser": {"username": "postgres"},
                    "replication": {"username": "postgres"},
                },
            },
        }
        (folder / "patroni.yml").write_text(json.dumps(settings))
        self.start()

    def start(self) -> None:
        self._patroni = _start(self.folder, "patroni", "patroni.yml")

    def kill(self) -> None:
        """Patroni and every server process at once, as when the machine loses power."""
        self._patroni.kill()
        self._patroni.wait()
        with suppress(FileNotFoundError, ProcessLookupError):
            leader = (self.folder / "data" / "postmaster.pid").read_text().split()[0]
            os.kill(int(leader), signal.SIGSTOP)
            subprocess.run(["pkill", "-KILL", "-P", leader], check=False)
            os.kill(int(leader), signal.SIGKILL)

    def cut_off(self) -> None:
        for each in self.proxies:
            each.is_open.clear()

    def reconnect(self) -> None:
        for each in self.proxies:
            each.is_open.set()

    def status(self) -> dict:
        try:
            return httpx2.get(f"http://127.0.0.1:{self.api_port}/patroni", trust_env=False).json()
        except (httpx2.HTTPError, ValueError):
            return {}


class Cluster:
    def __init__(self, nodes: list[Node]) -> None:
        self._nodes = nodes
        hosts = ",".join(f"127.0.0.1:{each.sql.port}" for each in nodes)
        self.url = f"postgresql://postgres@{hosts}/postgres"

    def primary(self) -> Node:
        """Waits until it has two replicas, one of them synchronous."""
        for _ in range(240):
            for node in self._nodes:
                replicas = node.status().get("replication", [])
                states = sorted(
                    e.get("sync_state") for e in replicas if e.get("state") == "streaming"
                )
                if states == ["async", "sync"]:
                    time.sleep(2 * _RULES["loop_wait"])  # Until etcd knows which is synchronous.
                    return node
            time.sleep(0.5)
        logs = (
            f"{each.folder.name}: {(each.folder / 'patroni.log').read_text()[-1500:]}"
            for each in self._nodes
        )
        raise SystemExit("\n".join(["The cluster did not become whole.", *logs]))

    def faults(self) -> Iterator[tuple[str, Callable[[], object], Callable[[], object]]]:
        node = self.primary()
        yield "Primary killed", node.kill, node.start
        node = self.primary()
        yield "Primary partitioned", node.cut_off, node.reconnect
        self.primary()


@contextmanager
def cluster() -> Iterator[Cluster]:
    _install()
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        root.chmod(0o755)
        port = free_port()
        own, peer = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{free_port()}"
        etcd = _start(
            _folder(root / "etcd"),
            "etcd",
            *(f"--listen-client-urls={own}", f"--advertise-client-urls={own}"),
            *(f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"),
            f"--initial-cluster=default={peer}",
        )
        stack.callback(etcd.wait)
        stack.callback(etcd.kill)
        nodes = [Node(root / f"node{number}", port) for number in range(3)]
        for each in nodes:
            stack.callback(each.kill)
        started = Cluster(nodes)
        started.primary()
        yield started
