"""How the real hosts' failures map onto the table, and that each agrees with its own settings."""

import socket
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from support.processes import eventually
from support.provider import Provider, error, forever, shell, structured, tool, usage_limit
from support.real_hosts import RealHost
from turnkeep.adapters.home import Home
from turnkeep.adapters.hosts import host_named
from turnkeep.adapters.hosts.detection import installed_hosts
from turnkeep.adapters.hosts.event_observer import Grace
from turnkeep.adapters.hosts.local import LocalHosts
from turnkeep.core.base.problem import HostUnavailable
from turnkeep.core.ports.host import CallId, HostChoice, RunHost

CALL = CallId("t1", 1)
DONE = structured({"result": "done"})
both = pytest.mark.parametrize("name", ["codex", "claude"])


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


def driver(machine, *args):
    home = Home(machine.home / "state")
    return host_named(machine.name).driver()(home, machine.env, None, args)


def call(machine, *args, grace=None, capture="", **fields):
    host = driver(machine, *args)
    host.grace = grace or host.grace
    try:
        run = RunHost(CALL, "todo", "agent", str(machine.project), "Work.", capture, **fields)
        host.start("goal", run)
        eventually(lambda: host.wait("goal", CALL, 1).ending, seconds=90)
        return host.end("goal", CALL)
    finally:
        host.close()


@both
@pytest.mark.parametrize(
    ("message", "code", "kind"),
    [
        ("The 'gpt-x' model is not supported for this account.", None, "unavailable"),
        (
            "prompt is too long: 300000 tokens > 200000",
            "context_length_exceeded",
            "context_overflow",
        ),
    ],
)
def test_a_refused_model_and_an_overflow(name, message, code, kind, tmp_path, provider):
    provider.add(forever(error(400, "invalid_request_error", message, details={"code": code})))
    ending = call(RealHost(name, tmp_path, provider)).ending
    assert ending.kind == kind
    assert code or message in ending.detail


@pytest.mark.parametrize(
    "why", ["workspace_owner_credits_depleted", "workspace_member_usage_limit_reached"]
)
def test_codex_without_credit_or_at_a_spend_cap_is_not_waited_for(why, tmp_path, provider):
    provider.add(
        error(429, "usage_limit_reached", headers={"x-codex-rate-limit-reached-type": why})
    )
    assert call(RealHost("codex", tmp_path, provider)).ending.kind == "quota_exhausted"


def test_a_codex_with_no_transcript_has_its_reset_read_from_its_own_error(tmp_path, provider):
    resets = int(time.time()) // 60 * 60 + 3 * 86_400
    provider.add(shell("echo resets 5pm, try again at 3:46 PM"), usage_limit(resets))
    ending = call(RealHost("codex", tmp_path, provider), "--ephemeral").ending
    assert (ending.kind, ending.resets_at) == ("usage_limit", resets)


@both
def test_a_provider_that_cannot_be_reached_is_down(name, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nobody = SimpleNamespace(url=f"http://127.0.0.1:{closed.getsockname()[1]}")
        machine = RealHost(name, tmp_path, nobody, retries=100)
        assert call(machine, grace=Grace(without_provider=1)).ending.kind == "down"


@both
def test_a_host_that_hangs_after_its_result_is_ended_and_the_result_kept(name, tmp_path, provider):
    provider.add(DONE)
    machine = RealHost(name, tmp_path, provider)
    program = machine.home.parent / "bin" / name
    real = program.rename(program.with_name("real"))
    program.write_text(f'#!/bin/sh\n"{real}" "$@"\nsleep 1000\n')
    program.chmod(0o755)
    news = call(machine, grace=Grace(after_result=1))
    assert (news.ending.kind, b'"done"' in news.ending.report) == ("finished", True)
    assert sum(news.tokens) == provider.sent.total


def test_a_read_only_codex_is_refused_until_the_person_widens_it(tmp_path, provider):
    provider.add(shell("touch made"), DONE)
    machine = RealHost("codex", tmp_path, provider)
    (machine.project / ".codex").mkdir()
    (machine.project / ".codex/config.toml").write_text('sandbox_mode = "read-only"')
    assert (call(machine).ending.kind, provider.requests) == ("unavailable", [])

    machine.configure_codex(["profiles", "careful"], "sandbox_mode", "read-only")
    driver(machine).inspect()
    with pytest.raises(HostUnavailable, match="workspace-write"):
        driver(machine, "--profile=careful").inspect()
    machine.configure_codex([], "sandbox_mode", "read-only")
    with pytest.raises(HostUnavailable, match="workspace-write"):
        driver(machine).inspect()
    driver(machine, "--sandbox", "workspace-write").inspect()


def test_claude_may_read_its_capture_run_one_test_file_and_do_what_is_allowed(tmp_path, provider):
    machine = RealHost("claude", tmp_path, provider)
    capture, outside = machine.home / "capture (1).json", machine.home / "notes/a"
    capture.write_text("the whole decision")
    (machine.project / "pytest").write_text('touch "ran-$1"')
    (machine.project / "mark.sh").write_text('touch "ran-$1"')
    provider.add(
        tool("Read", {"file_path": str(capture)}),
        shell("turnkeep context read --help"),
        shell("sh pytest one"),
        shell("sh mark.sh allowed x"),
        tool("Write", {"file_path": str(outside), "content": ""}),
        tool("Write", {"file_path": f"{capture}.new", "content": ""}),
        shell("sh mark.sh other"),
        DONE,
    )
    allow = ("sh mark.sh allowed *", f"edit: {outside.parent}/*")
    news = call(machine, capture=str(capture), checks=("sh pytest -q tests",), allow=allow)
    assert news.denied == (f"edit: {capture}.new", "sh mark.sh other")
    assert str(capture) in str(provider.requests[0].body)
    assert "the whole decision" in provider.requests[1].output
    assert {path.name for path in machine.project.glob("ran-*")} == {"ran-one", "ran-allowed"}
    assert outside.exists()


def test_claude_is_found_in_its_own_folder(tmp_path, provider):
    machine = RealHost("claude", tmp_path, provider)
    (machine.config_dir / "local").mkdir()
    (machine.home.parent / "bin/claude").rename(machine.config_dir / "local/claude")
    assert installed_hosts(machine.env) == ["claude"]
    with closing(LocalHosts(Home(machine.home / "state"), machine.env, min)) as hosts:
        assert hosts.inspect(HostChoice("claude"), sign_in=True).warnings == ()


@both
def test_a_host_says_itself_whether_it_is_signed_in(name, tmp_path, provider):
    machine = RealHost(name, tmp_path, provider)
    driver(machine).require_sign_in()
    machine.env.pop("ANTHROPIC_API_KEY", None)
    if name == "codex":
        machine.configure_codex([], "model_provider", "openai")
    with pytest.raises(HostUnavailable, match="not signed in"):
        driver(machine).require_sign_in()
    assert provider.requests == []
