"""Alerts through the real Apprise, to servers on loopback."""

import json
import socket
import stat
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller

from support.command import Project
from support.goals import goal, outcome

SECRET = "Zq7hushHush91"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def web():
    """It answers with each of `statuses`, and then with 200."""
    seen = SimpleNamespace(posts=[], statuses=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            seen.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(seen.statuses.pop(0) if seen.statuses else 200)
            self.end_headers()
            self.wfile.write(self.path.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        seen.url = f"json://127.0.0.1:{server.server_port}/{SECRET}"
        yield seen
        server.shutdown()


@pytest.fixture
def mail():
    class Inbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = Controller(inbox := Inbox(), "127.0.0.1", port, server_hostname="localhost")
    inbox.url = f"mailto://127.0.0.1:{port}?from=tk@example.invalid&to={SECRET}@example.invalid"
    server.start()
    yield inbox
    server.stop()


def test_a_question_arrives_as_text_and_no_url_gets_anywhere_else(project, web, mail):
    spy = f"env >> {project.folder}/seen"
    hook = project.root / ".git/hooks/pre-commit"
    project.write(hook, f"#!/bin/sh\n{spy}; echo hook >> {project.folder}/seen")
    hook.chmod(0o755)
    project.git("commit", "-q", "--no-verify", "--allow-empty", "-m", "Start")
    project.env["TURNKEEP_NOTIFY"] = mail.url
    outputs = [project.run("notify", "add", input=f"\ufeff{web.url}\r\n")]
    stored = project.home / "notify/urls"
    assert stat.S_IMODE(stored.stat().st_mode) == 0o600

    app = outcome("app", check=f"{spy}; cat {stored}; test -f app")
    todos = {"id": "one", "title": "One"}, {"id": "two", "title": "Two"}
    project.apply(goal(*todos, outcomes=[app], notify=spy, turn={"commit": True}))
    question = f"@everyone <b>see</b> [this](https://example.org) {web.url} {mail.url}"
    (project.folder / "ask").write_text(json.dumps({"result": "blocked", "question": question}))
    (project.folder / "wait").write_text(json.dumps({"result": "wait", "probe": spy}))
    host = f"""{spy}; cat {stored}; touch $TURNKEEP_TODO
        case $TURNKEEP_TODO in
        two) mv ../wait "$TURNKEEP_RESULT" || true;;
        outcome:app) cp ../ask "$TURNKEEP_RESULT";;
        esac"""
    web.statuses += [500]
    outputs.append(project.run("run", "--host-command", host, exit=12))

    (failed, post), (letter,) = web.posts, mail
    assert failed == post
    assert post["title"] == letter["Subject"] == "Needs you: The app works."
    assert "everyone" in post["message"]
    assert not any(each in post["message"] for each in ("@", "<", "](", "://", "example.org"))
    assert "<b>" not in letter.get_body().get_content()
    project.shell(post["message"].rpartition("Next: ")[2])

    for command in ("notify list", "notify test", "status", "log --json", "store export"):
        outputs.append(project.run(*command.split()))
    assert "HTTP status 500" in outputs[-2].stdout
    seen = (project.folder / "seen").read_text()
    assert all(each in seen for each in ("\nhook\n", "TURNKEEP_TURN=probe", "TURNKEEP_RESULT"))
    assert SECRET not in seen + "".join(each.stdout + each.stderr for each in outputs)
    holding = [path for path, content in project.snapshot().items() if SECRET.encode() in content]
    assert holding == [stored]


def test_a_route_that_is_down_is_named_by_the_test_and_by_status(project):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"json://127.0.0.1:{deaf.getsockname()[1]}/{SECRET}"
        (name,) = project.json("notify", "add", url)["added"]
        tried = project.run("notify", "test", exit=3)
        assert tried.stdout + tried.stderr == f"{name}: failed. The service could not be reached.\n"
        project.apply(goal("app"))
        project.run("run", "--host-command", "no-such-agent", exit=6)
    assert f"1 alert not delivered by {name}." in project.run("status").stdout
    assert project.json("notify", "remove", url)["removed"] == [name]
    assert project.json("notify", "test", exit=2)["error"] == "no_route"


@pytest.mark.parametrize(
    "words", [("add", f"nonesuch://{SECRET}"), ("add", SECRET), ("remove", SECRET), (SECRET,)]
)
def test_a_mistake_is_refused_without_being_quoted(project, words):
    refusal = project.run("notify", *words, exit=2)
    assert SECRET not in refusal.stdout + refusal.stderr
    assert not (project.home / "notify/urls").exists()


def test_without_the_extra_a_run_warns_and_goes_on(project, web):
    (project.folder / "apprise.py").write_text("raise ImportError")
    project.env |= {"PYTHONPATH": str(project.folder), "TURNKEEP_NOTIFY": web.url}
    assert "turnkeep[notify]" in project.json("notify", "add", web.url, exit=2)["fix"]
    project.apply(goal("app"))
    assert "turnkeep[notify]" in project.run("run", "--host-command", "touch app").stderr
