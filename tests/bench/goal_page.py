"""`turnkeep ui`, and the requests that a browser makes of a goal's page."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from threading import Event
from urllib.parse import urlsplit

from bench.workload import GOAL

_POLL_SECONDS = 1  # As in the page's script.


@contextmanager
def goal_page(project):
    with project.start("ui", "--no-open", "--json", stderr=None) as server:
        try:
            yield GoalPage(urlsplit(json.loads(server.stdout.readline())["url"]))
        finally:
            server.terminate()


class GoalPage:
    def __init__(self, link):
        self._address, self._cookie = link.netloc, {}
        welcome, _ = self._get(f"{link.path}?{link.query}", {})
        self._cookie = {"Cookie": welcome.headers["Set-Cookie"].partition(";")[0]}

    def load(self, part=""):
        response, html = self._get(f"/goals/{GOAL}{part}", {})
        assert response.status == 200, html
        return html

    @contextmanager
    def left_open(self):
        """Polls as an open page does, and asserts that it was shown something new."""
        closed = Event()
        with ThreadPoolExecutor(1) as pool:
            polling = pool.submit(self._poll, closed)
            try:
                yield
            finally:
                closed.set()
        assert polling.result(), "The page never changed."

    def _poll(self, closed):
        tag, updates = '""', 0
        while not closed.is_set():
            response, html = self._get(f"/goals/{GOAL}", {"If-None-Match": tag})
            assert response.status in (200, 304), html
            if response.status == 200:
                tag, updates = response.headers["ETag"], updates + 1
            closed.wait(_POLL_SECONDS)
        return updates

    def _get(self, path, headers):
        with closing(HTTPConnection(self._address, timeout=120)) as connection:
            connection.request("GET", path, headers=self._cookie | headers)
            response = connection.getresponse()
            return response, response.read().decode()
