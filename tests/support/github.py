"""The little of GitHub's API that `gh` needs for a pull request, on loopback."""

import json
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

HOST = "github.localhost"
"""The one host that `gh` speaks plain HTTP to."""
ADDRESS = f"http://{HOST}/team/app"
TOKEN = "made-up-token-for-a-mock"
_OWNER = {"id": "U1", "login": "team"}


class GitHub:
    def __init__(self):
        self.pulls = []
        self.environment = {}

    def add(self, **fields):
        number = len(self.pulls) + 1
        place = {"id": f"P{number}", "number": number, "url": f"{ADDRESS}/pull/{number}"}
        usual = {"state": "OPEN", "isCrossRepository": False, "headRepositoryOwner": _OWNER}
        self.pulls.append(place | usual | {"isDraft": False} | fields)
        return self.pulls[-1]

    def graphql(self, query, variables):
        given = variables.get("input", {})
        if "createPullRequest" in query:
            names = ("title", "body", "baseRefName", "headRefName")
            pull = self.add(isDraft=given.get("draft", False), **{n: given[n] for n in names})
            return {"createPullRequest": {"pullRequest": {"id": pull["id"], "url": pull["url"]}}}
        if change := re.search("markPullRequestReadyForReview|convertPullRequestToDraft", query):
            (pull,) = (each for each in self.pulls if each["id"] == given["pullRequestId"])
            pull["isDraft"] = change[0].startswith("convert")
            return {change[0]: {"pullRequest": {"id": pull["id"]}}}
        if "pullRequests(" in query:
            head = variables.get("headBranch") or variables["headRefName"]
            found = [it for it in self.pulls if (it["headRefName"], it["state"]) == (head, "OPEN")]
            return {"repository": {"pullRequests": {"nodes": found, "totalCount": len(found)}}}
        if "pullRequest(" in query:
            return {"repository": {"pullRequest": self.pulls[variables["pr_number"] - 1]}}
        about = {"id": "R1", "name": "app", "owner": _OWNER, "viewerPermission": "WRITE"}
        return {"repository": about | {"defaultBranchRef": {"name": "main"}}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self._answer(lambda it: {"data": self.server.github.graphql(it["query"], it["variables"])})

    def do_PATCH(self):
        pull = self.server.github.pulls[int(self.path.rpartition("/")[2]) - 1]
        self._answer(lambda fields: pull.update(fields) or pull)

    def _answer(self, respond):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        known = self.headers["Authorization"] == f"token {TOKEN}"
        content = json.dumps(respond(request) if known else {"message": "Bad credentials"}).encode()
        self.send_response(200 if known else 401)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """The mock is gh's proxy for every request, so none can leave this machine."""
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.github = github = GitHub()
        proxy = f"http://127.0.0.1:{server.server_port}"
        github.environment = {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy}
        github.environment |= {"GH_HOST": HOST, "GH_TOKEN": TOKEN}
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield github
        finally:
            server.shutdown()
