"""What an agent may do when it asks."""

import pytest

from turnkeep.core.rules.hosts.permissions import Policy, ToolRequest, refusal

POLICY = Policy(
    "/p",
    capture="/state/capture.json",
    checks=("pytest -q", "rm -rf out && make", 'test "$(cat n)" = 1'),
    allow=("git status *", "npm run *", "ls | wc *", "ls [a]?", "edit: /notes/*", "fetch: docs *"),
    settings=(".agent",),
)


@pytest.mark.parametrize(
    "command",
    [
        *POLICY.checks,
        "pytest  -q tests/test_a.py -k 'a; b' 2>&1",
        'pytest -q -k "a && b" >/dev/null',
        "cd /p && pytest -q",
        "rm -rf out  &&  make",
        "git status",
        "npm run build && pytest -q; git status -s\n",
        "ls | wc -l",
        "ls [a]?",
    ],
)
def test_checks_and_allowed_commands_run(command):
    assert refusal(POLICY, ToolRequest("execute", command=command, paths=("/p/src",))) is None


@pytest.mark.parametrize(
    "command",
    [
        *(f"pytest -q{joint}touch x" for joint in (";", " && ", " || ", " | ", " & ", "\n", "\r")),
        *(f"npm run {rest}" for rest in ("$(x)", "`x`", '"$(x)"', "<(x)", "> x", "$X", "a; x")),
        "pytest -q >/dev/null.x",
        "pytest -q # '\ntouch x #'",
        "pytest -q \\' ; touch x \\'",
        "pytest -q $'\\''; touch x; '",
        "pytest -q 'open",
        "pytest -qq",
        "X=1 pytest -q",
        "cd / && pytest -q",
        "rm -rf out",
        "rm -rf out && make install",
        "wc -l",
        "ls ab",
        "",
    ],
)
def test_nothing_rides_on_an_allowed_command(command):
    assert refusal(POLICY, ToolRequest("execute", command=command)) == command


@pytest.mark.parametrize(
    ("asked", "denied"),
    [
        (ToolRequest("edit", paths=("/p/a", "/p/.github/b", "/notes/c")), None),
        (ToolRequest("read", paths=("/p/.git/HEAD", POLICY.capture)), None),
        (ToolRequest("read", paths=(POLICY.capture, "/state")), None),
        (ToolRequest("search", paths=("/state",)), "search: /state"),
        (ToolRequest("fetch", "docs of a library"), None),
        (ToolRequest("move", paths=("/p/a", "/p2/a")), "move: /p2/a"),
        (ToolRequest("edit", paths=("/p/.Git/hooks/a",)), "edit: /p/.Git/hooks/a"),
        (ToolRequest("edit", paths=("/p/.agent/rules",)), "edit: /p/.agent/rules"),
        (ToolRequest("edit", paths=(POLICY.capture,)), f"edit: {POLICY.capture}"),
        (ToolRequest("edit", "Something"), "edit: Something"),
        (ToolRequest("read", paths=("/notes/c",)), "read: /notes/c"),
        (ToolRequest("execute", command="pytest -q", paths=("/",)), "execute: /"),
        (ToolRequest("other", "pytest -q", "pytest -q"), "other: pytest -q"),
    ],
)
def test_other_calls_stay_in_the_project_and_a_denial_is_its_own_entry(asked, denied):
    assert refusal(POLICY, asked) == denied
    if denied:
        assert refusal(POLICY._replace(allow=(denied,)), asked) is None


def test_a_lone_star_allows_every_command_and_no_edit():
    policy = Policy("/p", allow=("*",))
    assert refusal(policy, ToolRequest("execute", command="a $(b) > c")) is None
    assert refusal(policy, ToolRequest("edit", paths=("/etc/a",))) == "edit: /etc/a"
