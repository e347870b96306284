"""A private PostgreSQL server for tests. Run as a script, it installs that and PgBouncer.

For a fresh database in each test, import the fixture into the test module or its `conftest.py`:

    from support.postgres import postgres_url  # noqa: F401

A test that stops the server or changes its roles takes `shared_server()`, and leaves it running.
"""

import atexit
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from itertools import count
from pathlib import Path
from urllib.parse import quote, urlsplit

import psycopg
import pytest

PASSWORD = "made-up-password"
# Debian, Red Hat and Homebrew keep the server's programs off the PATH.
FOLDERS = [
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
]
HOW_TO_INSTALL = (
    "PostgreSQL's server or PgBouncer is missing. Install `pgbouncer`, and `postgresql` (apt), "
    "`postgresql-server` (dnf) or `postgresql@17` (brew), then run `make postgres` again."
)


def programs():
    """The folder that holds `initdb` and `postgres`, or None."""
    kept_aside = [str(path) for pattern in FOLDERS for path in sorted(Path("/").glob(pattern))]
    search = os.pathsep.join([os.environ.get("PATH", os.defpath), *reversed(kept_aside)])
    found = shutil.which("postgres", path=search)
    return found and Path(found).resolve().parent


def pgbouncer():
    folders = [os.environ.get("PATH", os.defpath), "/usr/sbin"]
    return shutil.which("pgbouncer", path=os.pathsep.join(folders))


class Server:
    """Listens only on a socket in its own temporary folder, and asks for a password."""

    def __init__(self):
        self._programs = programs()
        assert self._programs, HOW_TO_INSTALL
        # A socket's path must be short, and the server must be able to reach it.
        self.folder = Path(tempfile.mkdtemp(prefix="turnkeep-pg-", dir="/tmp"))
        self._data, self._log = self.folder / "data", self.folder / "log"
        self._numbers = count()
        self._process = None
        self._as_owner = {"cwd": self.folder, "env": {"PATH": os.defpath, "LC_ALL": "C"}}
        (self.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:  # PostgreSQL does not run as root.
            self._as_owner |= {"user": "nobody", "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, "nobody")
        options = ["-U", "tester", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "-N"]
        command = [self._programs / "initdb", *options, self._data]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._as_owner)

    def url(self, database="postgres", user="tester", password=PASSWORD):
        return (
            f"postgresql://{user}:{password}@/{database}?host={quote(str(self.folder))}&port=5432"
        )

    def start(self):
        options = ["-k", self.folder, "-h", "", "-c", "shared_buffers=32MB"]
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [self._programs / "postgres", "-D", self._data, *options],
                stdout=log,
                stderr=log,
                **self._as_owner,
            )
        self._await(self._process, self.url())

    def _await(self, process, url):
        deadline = time.monotonic() + 120
        while True:
            try:
                return execute(url, "SELECT 1")
            except psycopg.OperationalError:
                assert process.poll() is None, self._log.read_text()
                assert time.monotonic() < deadline, self._log.read_text()
                time.sleep(0.02)

    def stop(self, *, crash=False):
        """After a crash, the next start has to recover from the server's log."""
        if self._process is not None:
            self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self._process.wait(120)

    def restart(self, *, crash=False):
        self.stop(crash=crash)
        self.start()

    def remove(self):
        self.stop(crash=True)
        shutil.rmtree(self.folder)

    def execute(self, statement):
        return execute(self.url(), statement)

    @contextmanager
    def database(self, options=""):
        """The URL of a new, empty database."""
        name = f"test_{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        try:
            yield self.url(name)
        finally:
            self.execute(f"DROP DATABASE {name} WITH (FORCE)")

    @contextmanager
    def pooled(self, url, **settings):
        """The URL of the same database through a PgBouncer on loopback, in transaction mode."""
        assert pgbouncer(), HOW_TO_INSTALL
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        users, file = self.folder / "users", self.folder / f"pgbouncer-{port}.ini"
        users.write_text(f'"tester" "{PASSWORD}"\n')
        settings |= {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": ""}
        settings |= {"pool_mode": "transaction", "auth_type": "md5", "auth_file": users}
        lines = ["[databases]", f"* = host={self.folder}", "[pgbouncer]"]
        file.write_text("\n".join([*lines, *(f"{key} = {settings[key]}" for key in settings), ""]))
        for path in users, file:
            path.chmod(0o644)
        pooled = f"postgresql://tester:{PASSWORD}@127.0.0.1:{port}{urlsplit(url).path}"
        with self._log.open("ab") as log:
            process = subprocess.Popen([pgbouncer(), file], stderr=log, **self._as_owner)
        try:
            self._await(process, pooled)
            yield pooled
        finally:
            process.kill()
            process.wait()


def execute(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


@cache
def shared_server():
    """This process's server, started on first use."""
    server = Server()
    atexit.register(server.remove)
    server.start()
    return server


@pytest.fixture
def postgres_url():
    with shared_server().database() as url:
        yield url


def ways_to_install():
    if os.geteuid() == 0:
        yield [
            ["apt-get", "update", "-qq"],
            ["apt-get", "install", "-qqy", "--no-install-recommends", "postgresql", "pgbouncer"],
        ]
        yield [["dnf", "install", "-qy", "postgresql-server", "pgbouncer"]]
    else:
        yield [["brew", "install", "postgresql@17", "pgbouncer"]]


def succeeds(command):
    if not shutil.which(command[0]):
        return False
    print("+", *command, flush=True)
    env = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    return subprocess.run(command, env=env, stdin=subprocess.DEVNULL).returncode == 0


def main():
    if not (programs() and pgbouncer()):
        any(all(map(succeeds, way)) for way in ways_to_install())
    if not (programs() and pgbouncer()):
        sys.exit(HOW_TO_INSTALL)


if __name__ == "__main__":
    main()
