"""A socket in front of the tests' server that loses a connection around a commit."""

import select
import socket
import socketserver
import tempfile
from contextlib import contextmanager, suppress
from threading import Thread
from urllib.parse import quote

from support.postgres import shared_server

SOCKET = ".s.PGSQL.5432"


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        client, relay = self.request, self.server
        relay.connections += 1
        with socket.socket(socket.AF_UNIX) as database, suppress(OSError):
            database.connect(str(shared_server().folder / SOCKET))
            while True:
                [source, *_], _, _ = select.select([client, database], [], [])
                if not (data := source.recv(1 << 16)):
                    return
                if source is client and b"COMMIT\n" in data:
                    relay.commits += 1
                    if relay.lose:
                        if relay.lose.pop(0) == "reply":
                            database.sendall(data)
                            database.recv(1)
                        database.close()
                        relay.meanwhile()
                        return
                (database if source is client else client).sendall(data)


@contextmanager
def relay_to(url):
    """Set `lose` to a "request" or a "reply" for each coming commit, and connect to its `url`."""
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,
        socketserver.ThreadingUnixStreamServer(f"{folder}/{SOCKET}", _Relay) as relay,
    ):
        relay.url = url.replace(quote(str(shared_server().folder)), quote(folder))
        relay.lose, relay.commits, relay.meanwhile = [], 0, lambda: None
        relay.connections = 0
        relay.daemon_threads = True
        Thread(target=relay.serve_forever, args=[0.01]).start()
        try:
            yield relay
        finally:
            relay.shutdown()
