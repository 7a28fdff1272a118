"""Throwaway servers on the loopback: Debian's PostgreSQL, a synchronous standby, and PgBouncer.

    with Postgres() as server, PgBouncer(server.port, server.password) as pooler:
        run_the_test(server.url(), server.url(port=pooler.port))

Each has a directory and a port of its own, and ends with this process, even if that is killed.
"""

from __future__ import annotations

import concurrent.futures
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

OWNER = "paddock"  # The superuser.
PATIENCE_S = 60

# Neither server runs as root.
_ACCOUNT: dict[str, Any] = (
    {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {})
_ENV = {"PATH": "/usr/sbin:/usr/bin:/bin", "LC_ALL": "C"}
# A parent-death signal comes when the spawning thread ends, so that thread has to last.
_SPAWNER = concurrent.futures.ThreadPoolExecutor(1)


def missing(name: str) -> Exception:
    """What skips the test, or fails it where CI is set."""
    problem = f"{name} is not installed; `tools/dev test` installs it"
    return RuntimeError(problem) if os.environ.get("CI") else unittest.SkipTest(problem)


def program(name: str) -> str:
    newest_first = sorted(Path("/usr/lib/postgresql").glob("*/bin"),
                          key=lambda folder: -float(folder.parent.name))
    if found := shutil.which(name, path=":".join([*map(str, newest_first), _ENV["PATH"]])):
        return found
    raise missing(name)


class _Server:
    def __init__(self) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="paddock-postgres-", dir="/var/tmp"))
        self._janitor = subprocess.Popen(
            ["sh", "-c", 'read -r _; until rm -rf -- "$0"; do sleep 1; done', self.root],
            stdin=subprocess.PIPE, start_new_session=True)
        if _ACCOUNT:
            shutil.chown(self.root, _ACCOUNT["user"])
        # Bound and never listening: no one else is given the port, even while the server is down.
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind(("127.0.0.1", 0))
        self.port: int = self._reservation.getsockname()[1]
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def log(self) -> str:
        return (self.root / "log").read_text(errors="replace")

    def _write(self, name: str, text: str) -> None:
        (self.root / name).write_text(text)
        if _ACCOUNT:
            shutil.chown(self.root / name, _ACCOUNT["user"])

    def _spawn(self, *argv: str, ready: Callable[[], bool]) -> None:
        with open(self.root / "log", "ab") as log:
            self.process = _SPAWNER.submit(
                subprocess.Popen, ["setpriv", "--pdeathsig", "QUIT", *argv], cwd=self.root,
                env=_ENV, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True,
                **_ACCOUNT).result()
        self._await(ready)

    def _await(self, condition: Callable[[], bool]) -> None:
        give_up = time.monotonic() + PATIENCE_S
        while not condition():
            if not self.process or self.process.poll() is not None or time.monotonic() > give_up:
                raise RuntimeError(f"the server did not get ready:\n{self.log[-2000:]}")
            time.sleep(0.02)

    def crash(self) -> None:
        """Ends the server at once. PostgreSQL drops what it had not yet written of its WAL."""
        if self.process:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait(PATIENCE_S)
            self.process = None

    def close(self) -> None:
        self.crash()
        self._reservation.close()
        self._janitor.stdin.close()
        self._janitor.wait()


class Postgres(_Server):
    """A server that asks every role for its password. Keywords are its settings.

    `fsync` is off unless given, which only a crash of the whole machine could tell.
    """

    def __init__(self, *, standby_of: Postgres | None = None, via: int | None = None,
                 **settings: object) -> None:
        program("postgres")
        super().__init__()
        self.password: str = standby_of.password if standby_of else f"pw-{secrets.token_hex(8)}"
        self.name = f"server_{self.port}"
        self._settings = {
            "listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": "",
            "cluster_name": self.name, "dynamic_shared_memory_type": "mmap", "fsync": "off",
            "max_connections": 200, "wal_keep_size": "256MB",
            "wal_retrieve_retry_interval": "100ms", **settings}
        try:
            if standby_of:
                self._run("pg_basebackup", "-D", "data", "--no-sync", "--checkpoint=fast",
                          "--write-recovery-conf", "--dbname", standby_of.url(port=via))
            else:
                self._write("password", self.password)
                self._run("initdb", "-D", "data", "--no-sync", "--encoding=UTF8",
                          "--auth=scram-sha-256", "--pwfile=password", f"--username={OWNER}")
            self.start()
        except BaseException:
            self.close()
            raise

    def _run(self, name: str, *arguments: str) -> None:
        done = subprocess.run([program(name), *arguments], cwd=self.root, env=_ENV, text=True,
                              capture_output=True, timeout=PATIENCE_S, **_ACCOUNT)
        if done.returncode:
            raise RuntimeError(f"{name} failed: {done.stderr}")

    def start(self) -> None:
        """Starts the server, as after `crash`, and waits until it takes queries."""
        flags = [f"--{name}={value}" for name, value in self._settings.items()]
        self._spawn(program("postgres"), "-D", "data", *flags, ready=self._is_ready)

    def _is_ready(self) -> bool:
        try:
            lines = (self.root / "data/postmaster.pid").read_text().splitlines()
        except FileNotFoundError:
            return False
        return (self.process is not None and lines[:1] == [str(self.process.pid)]
                and lines[-1].strip() in ("ready", "standby"))

    def url(self, database: str = "postgres", *, port: int | None = None, user: str = OWNER,
            password: str | None = None) -> str:
        """`port` is that of a relay or a pooler in front of this server."""
        password = self.password if password is None else password
        return f"postgresql://{user}:{password}@127.0.0.1:{port or self.port}/{database}"

    def sql(self, statements: str, database: str = "postgres", **login: Any) -> str:
        """Runs psql, and returns a line for each row with `|` between columns. Errors raise."""
        done = subprocess.run(
            [program("psql"), "--no-psqlrc", "--quiet", "--no-align", "--tuples-only",
             "--set=ON_ERROR_STOP=1", self.url(database, **login)], input=statements, text=True,
            env={**_ENV, "PGCLIENTENCODING": "UTF8"}, capture_output=True, timeout=PATIENCE_S)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout.removesuffix("\n")

    def new_database(self) -> str:
        """Makes an empty database, so that tests can share a server, and returns its name."""
        name = f"log_{secrets.token_hex(4)}"
        self.sql(f"CREATE DATABASE {name}")
        return name

    def configure(self, name: str, value: str) -> None:
        """Changes a setting that needs no restart, and that the constructor did not fix."""
        self.sql(f"ALTER SYSTEM SET {name} = '{value}'; SELECT pg_reload_conf()")
        self._await(lambda: self.sql(f"SHOW {name}") == value)

    def add_standby(self, *, synchronous: bool = True, port: int | None = None) -> Postgres:
        """Returns a read-only copy that follows this server, perhaps through a relay at `port`."""
        standby = Postgres(standby_of=self, via=port)
        self.configure("synchronous_standby_names", standby.name if synchronous else "")
        state = ("SELECT sync_state FROM pg_stat_replication"
                 f" WHERE application_name = '{standby.name}' AND state = 'streaming'")
        self._await(lambda: self.sql(state) == ("sync" if synchronous else "async"))
        self.sql("COMMENT ON DATABASE postgres IS 'Waits for all earlier commits to be copied'")
        return standby

    def promote(self) -> None:
        """Makes a standby the primary, with no standby of its own."""
        self.configure("synchronous_standby_names", "")
        if self.sql("SELECT pg_promote()") != "t":
            raise RuntimeError(f"the standby was not promoted:\n{self.log[-2000:]}")


class PgBouncer(_Server):
    """A pooler in transaction mode, for every database and role of the server at `target`.

    It hands its connections out in turn and wipes each after every transaction, so that whatever
    relies on a connection's state fails at once.
    """

    def __init__(self, target: int, password: str, **settings: object) -> None:
        program("pgbouncer")
        super().__init__()
        settings = {
            "listen_addr": "127.0.0.1", "listen_port": self.port, "unix_socket_dir": "",
            "pool_mode": "transaction", "server_round_robin": 1, "server_reset_query_always": 1,
            "auth_type": "scram-sha-256", "auth_file": "users", "auth_user": OWNER,
            "max_client_conn": 500, "server_login_retry": 0.2, "log_connections": 0,
            "log_disconnections": 0, **settings}
        self._write("users", f'"{OWNER}" "{password}"\n')
        self._write("pgbouncer.ini", "\n".join([
            "[databases]", f"* = host=127.0.0.1 port={target}",
            "[pgbouncer]", *(f"{name} = {value}" for name, value in settings.items()), ""]))
        try:
            self.start()
        except BaseException:
            self.close()
            raise

    def start(self) -> None:
        self._spawn(program("pgbouncer"), "pgbouncer.ini", ready=self._is_ready)

    def _is_ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
