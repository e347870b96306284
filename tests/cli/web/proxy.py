"""A person's reverse proxy, on loopback. Like most, it replaces the `Host` unless told not to."""

from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


class _Forwarding(BaseHTTPRequestHandler):
    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name: value for name, value in self.headers.items() if name != "Host"}
        with closing(HTTPConnection("127.0.0.1", self.server.target, timeout=90)) as connection:
            connection.request(self.command, self.path, body, headers)
            answer = connection.getresponse()
            with suppress(ConnectionError):  # The tab has gone on to another page.
                self.send_response_only(answer.status)
                for header in answer.getheaders():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(answer.read())

    do_GET = do_POST = forward


@contextmanager
def reverse_proxy():
    """Set its `target` to a port. Browsers take any name under `localhost` for this machine."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Forwarding) as server:
        server.name = f"phone.localhost:{server.server_port}"
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
