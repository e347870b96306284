"""What the server lets in and refuses, over plain HTTP."""

import html
import json
import re
import socket
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest

from cli.web.goals import GOAL, Ledger
from support.browser import serving
from support.command import Project
from support.processes import eventually
from turnkeep.cli.web.actions import ACTIONS


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("site"), git=False)
    ledger = Ledger(project, "secret")
    ledger.ask("Which separator?")
    turn = ledger.begin()
    with serving(project, "--allow-host", "Box.example", "--allow-host", "lan:8443") as served:
        served.project, served.ledger, served.turn = project, ledger, turn
        yield served


def ask(served, path, form=None, **headers):
    """As the page's own browser would, except for `headers`. None leaves one out."""
    usual = {"Cookie": f"turnkeep-{served.port}={served.token}"}
    usual |= {} if form is None else {"Origin": served.origin}
    sent = {k.replace("_", "-"): v for k, v in (usual | headers).items() if v is not None}
    body = urlencode(form) if isinstance(form, dict) else form
    with closing(HTTPConnection("127.0.0.1", served.port, timeout=30)) as connection:
        connection.request("GET" if form is None else "POST", path, body, sent)
        response = connection.getresponse()
        response.text = response.read().decode()
    return response


def pages(site):
    parts = ["", "/todos", "/timeline", "/changes", "/settings", f"/turns/{site.turn}"]
    return ["/goals", *(site.ledger.path + part for part in [*parts, f"{parts[-1]}/capture.json"])]


def test_the_token_becomes_a_cookie_that_scripts_and_other_sites_cannot_use(site):
    welcome = ask(site, f"/?token={site.token}", Cookie=None)
    assert (welcome.status, welcome.headers["Location"]) == (303, "/")
    assert {"HttpOnly", "SameSite=strict"} <= set(welcome.headers["Set-Cookie"].split("; "))
    assert ask(site, "/?token=%C3%A9", Cookie=None).status == 401


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Cookie": None}, 401),
        ({"Cookie": "turnkeep-{port}=wrong"}, 401),
        ({"Host": "elsewhere.invalid:{port}"}, 403),
        ({"Host": "127.0.0.1:1"}, 403),
        ({"Origin": "http://elsewhere.invalid"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "box.example", "Origin": "https://box.example", "Cookie": None}, 401),
        ({"Host": "box.example", "Origin": "https://box.example:444"}, 403),
        ({"Host": "other.box.example", "Origin": "https://box.example"}, 403),
    ],
)
def test_a_stranger_sees_nothing_and_changes_nothing(site, headers, code):
    headers = {name: value and value.format(port=site.port) for name, value in headers.items()}
    before = site.ledger.status()
    answers = [ask(site, path, **headers) for path in ["/", *pages(site)]]
    parts = ("approval", "patch", f"logs/{site.turn}/host-1.log")
    answers += [ask(site, f"{site.ledger.path}/{part}", **headers) for part in parts]
    answers += [ask(site, f"{site.ledger.path}/actions/{it}", {}, **headers) for it in ACTIONS]
    assert {answer.status for answer in answers} == {code}
    assert not any("secret" in answer.text or site.token in answer.text for answer in answers)
    assert site.ledger.status()["state"] == before["state"] == "working"


@pytest.mark.parametrize(
    ("host", "origin"),
    [
        ("box.example", "https://box.example"),
        ("lan", "http://lan:8443"),
        (None, "https://lan:8443"),
    ],
)
def test_a_named_proxy_is_let_in_whatever_it_does_with_the_host(site, host, origin):
    headers = {"Host": host, "Origin": origin, "X_Forwarded_Proto": "https"}
    welcome = ask(site, f"//elsewhere.invalid?token={site.token}", Cookie=None, **headers)
    assert welcome.headers["Location"] == "/elsewhere.invalid"
    assert "Secure" in welcome.headers["Set-Cookie"]
    assert ask(site, f"{site.ledger.path}/actions/resume", {}, **headers).status == 200


@pytest.mark.parametrize("name", ["https://box.example", "*", ""])
def test_a_proxy_must_be_a_hosts_name(site, name):
    assert site.project.json("ui", "--no-open", "--allow-host", name, exit=2)["error"] == "bad_host"


def test_an_action_must_be_a_post_that_names_its_origin(site):
    assert ask(site, f"{site.ledger.path}/actions/pause", {}, Origin=None).status == 403
    assert ask(site, f"{site.ledger.path}/actions/pause").status == 405


def test_reading_changes_nothing_and_every_answer_has_a_strict_policy(site):
    def state():
        return site.project.snapshot(), (site.project.home / "ledger.sqlite3-wal").read_bytes()

    ask(site, "/goals")
    before = state()
    for path in pages(site):
        answer = ask(site, path)
        assert answer.status == 200, answer.text
        policy = answer.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
    assert state() == before


def test_a_poll_gets_nothing_until_the_goal_moves(site):
    def poll_twice():
        tag = ask(site, site.ledger.path).headers["ETag"]
        return ask(site, site.ledger.path, If_None_Match=tag).status == 304 and tag

    tag = eventually(poll_twice)
    site.ledger.note("Mind the gap.")
    assert "Mind the gap." in ask(site, site.ledger.path, If_None_Match=tag).text


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("/nowhere", "no such page"),
        ("/goals/other", "not in the ledger"),
        ("/goals/turnkeep.toml", "turnkeep.toml"),
        ("/goals/a%00b", "id"),
        ("/goals/secret/turns/t9-000000", "no turn"),
        ("/goals/secret/timeline?before=soon", "no such event"),
        ("/goals/secret/todos?only=mine", "no filter"),
        ("/goals/secret/changes?start=-1", "no such file"),
        ("/goals/secret/patch?before=--output=x&after=HEAD", "no checkpoints"),
        ("/goals/secret/logs/%2e%2e/x.log", "no such log"),
        ("/goals/secret/logs/t1/host-1.record", "no such log"),
        ("/static/..%2fsite.py", "no such page"),
    ],
)
def test_a_wrong_address_gets_a_page_that_says_so(site, path, said):
    answer = ask(site, path)
    assert answer.status in (400, 404)
    assert said in answer.text


@pytest.mark.parametrize(
    ("action", "form", "error"),
    [
        ("note", {}, "empty_text"),
        ("note", {"text": "é" * 40_000}, "text_too_long"),
        ("note", b"text=%ff", "bad_text"),
        ("answer", {"gate": "g9", "text": "Yes."}, "unknown_gate"),
        ("add-todo", {"title": "Ship", "priority": "high"}, "bad_number"),
        ("drop-todo", {"todo": "a\0b"}, "unknown_todo"),
        ("restore-todo", {"todo": "writer"}, "todo_not_dropped"),
        ("approve", {"gate": "g1"}, "nothing_to_approve"),
        ("undo", {}, "unknown_turn"),
        ("budget", {}, "bad_limit"),
        ("budget", {"usd": "nan"}, "bad_limit"),
        ("budget", {"turns": "many"}, "bad_number"),
        ("settings", {"switch": "context", "to": "full", "revision": "0"}, "bad_switch"),
        ("settings", {"switch": "delta", "to": "on", "revision": "0"}, "bad_switch"),
        ("settings", {"switch": "delta", "to": "off"}, "bad_number"),
    ],
)
def test_a_bad_form_is_refused_with_its_cause(site, action, form, error):
    answer = ask(site, f"{site.ledger.path}/actions/{action}", form)
    assert (answer.status, json.loads(answer.text)["error"]) == (400, error)


def test_a_large_body_is_refused_before_it_is_read(site):
    assert (
        ask(site, f"{site.ledger.path}/actions/note", b"", Content_Length="9999999").status == 413
    )


@pytest.mark.parametrize("variable", ["TURNKEEP_TURN", "CLAUDE_CODE_SESSION_ID"])
def test_a_page_started_inside_a_turn_gives_no_approvals(tmp_path, variable):
    project = Project(tmp_path, git=False)
    ledger = Ledger(project, "inside")
    ledger.ask("May I skip the tests?")
    project.env[variable] = "the-agents-own"
    ledger.begin()
    with serving(project) as served:
        assert "started from inside a turn" in ask(served, ledger.path).text
        form = {"gate": "g1", "text": "Yes.", "todo": "writer", "turns": 99}
        for part in "approval", "logs/held-out/check-1.log":
            assert "Only a person can" in ask(served, f"{ledger.path}/{part}").text
        for action in ACTIONS.keys() - {"pause", "note", "add-todo", "settings"}:
            refusal = ask(served, f"{ledger.path}/actions/{action}", form)
            assert json.loads(refusal.text)["error"] == "inside_turn"
        ask(served, f"{ledger.path}/actions/note", form)
        assert "The agent noted: Yes." in ask(served, ledger.path).text


def test_the_options_choose_the_store_the_goal_and_a_source_of_settings(tmp_path):
    project = Project(tmp_path, "file", git=False)
    Ledger(project, "first"), Ledger(project, "second")
    del project.env["TURNKEEP_STORE"]
    opt_out = {"TURNKEEP_CONTEXT": "full"}
    with serving(project, "--store", "file", "--goal", "second", env=opt_out) as served:
        assert served.link.startswith(f"{served.origin}/goals/second?")
        assert ask(served, "/").headers["Location"] == "/goals"
        assert ask(served, "/goals/first/settings").text.count("TURNKEEP_CONTEXT") == 2


def test_the_pages_commands_name_its_store(tmp_path):
    project = Project(tmp_path, "file", git=False)
    del project.env["TURNKEEP_STORE"]
    with serving(project, "--store", "file") as served:
        assert "turnkeep apply --store file" in ask(served, "/goals/other").text
        init = re.search("turnkeep init .*", ask(served, "/goals").text)[0]
        project.shell(html.unescape(init), cwd=project.root)
        assert "No goals yet" not in ask(served, "/goals").text


def test_a_goal_that_waits_or_is_out_of_budget_says_why(site):
    def ledger_with(name, budget):
        goal = f'budget = {budget}\n{GOAL}[[todo]]\ntitle = "Third"'
        return Ledger(Project(site.project.folder, git=False, name=name), name, goal)

    waiting = ledger_with("waiting", "{ usd = 5, window = { hours = 5, turns = 1 } }")
    waiting.take_turn("wait", until="2h")
    waiting.take_turn("wait", probe="test -f built")
    waiting.take_turn()
    shown = ask(site, waiting.path).text
    for fact in ("Turns in the window", "1 turn unmetered", "<code>test -f built</code> passes"):
        assert fact in shown

    spent = ledger_with("spent", "{ turns = 1 }")
    turn = spent.take_turn()
    assert "Set the limit" in ask(site, spent.path).text
    assert ask(site, "/goals").text.index("Out of budget") < ask(site, "/goals").text.index(
        "Waiting"
    )

    (site.project.home / "captures" / "spent" / f"{turn}.json").unlink()
    assert "Its capture is missing" in ask(site, f"{spent.path}/turns/{turn}").text


def test_a_file_with_the_name_of_a_goal_does_not_hide_it(site):
    site.project.write("secret", "The program that the project builds.")
    assert ask(site, "/goals/secret").status == 200


def test_a_port_in_use_is_a_clear_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refusal = Project(tmp_path, git=False).json("ui", "--no-open", "--port", port, exit=2)
    assert (refusal["error"], refusal["message"]) == ("port_in_use", f"Port {port} is in use.")


def test_the_browser_is_given_the_printed_link(tmp_path):
    project, opened = Project(tmp_path, git=False), tmp_path / "opened"
    with project.start("ui", env={"BROWSER": f"sh -c 'echo \"$0\" > {opened}' %s"}) as process:
        try:
            link = process.stdout.readline().split()[-1]
            assert eventually(lambda: opened.exists() and opened.read_text().strip()) == link
        finally:
            process.terminate()
    assert link.startswith("http://127.0.0.1:")
