"""What every host gives, with the real programs against the scripted provider.

These programs are slow to start, so each test asks several things of one call.
"""

import json
import socket
from pathlib import Path
from types import SimpleNamespace

import pytest

from support import install_hosts
from support.driving import Driving
from support.model_apis import REPORT_TOOLS
from support.processes import is_alive, pid_in
from support.provider import (
    Provider,
    Usage,
    error,
    forever,
    rate_limited,
    say,
    shell,
    signed_out,
    structured,
    subagent,
    tool,
    write,
)
from support.real_hosts import ACP_HOSTS, RealHost
from turnkeep.adapters.home import Home
from turnkeep.adapters.hosts import NAMES, host_named
from turnkeep.adapters.hosts.acp.driver import AcpHost
from turnkeep.adapters.hosts.command import CommandHost
from turnkeep.adapters.hosts.detection import installed_hosts

every = pytest.mark.parametrize("name", NAMES)
acp = pytest.mark.parametrize("name", ACP_HOSTS)


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
def drive(tmp_path, provider):
    made = []

    def make(name, *steps, model=None, served_by=provider):
        provider.add(*steps)
        machine, home = RealHost(name, tmp_path, served_by), Home(tmp_path / "state")
        if name == "codex":
            machine.close_temporary_directory()
        host = host_named(name).driver()(home, machine.env, model, ())
        made.append(Driving(host, home, machine.project))
        made[-1].machine = machine
        return made[-1]

    yield make
    for each in made:
        each.host.close()


def host_table():
    """The manual's table of hosts, by its first column."""
    page = (Path(__file__).parents[3] / "docs/hosts.md").read_text(encoding="utf-8")
    table = next(block for block in page.split("\n\n") if block.startswith("| host |"))
    head, _, *rows = (line.strip("| ").split(" | ") for line in table.splitlines())
    return {row[0]: dict(zip(head, row, strict=True)) for row in rows}


def test_the_manual_has_a_row_for_each_host(tmp_path):
    others = {"any ACP agent": AcpHost, "any command": CommandHost}
    assert list(host_table()) == [*(f"`{name}`" for name in NAMES), *others]
    for name, driver in others.items():
        traits, row = driver("true", Home(tmp_path), {}).inspect(), host_table()[name]
        assert row["result"] == ("tool" if traits.structured else "file")
        assert (row["limits"], traits.reports_tokens) == ("turns and hours", False)


def answer(name, report):
    """To an ACP agent the report is a tool like any other, so its model speaks once more."""
    return [structured(report), *([say("Done.")] if name in ACP_HOSTS else [])]


@every
def test_a_turn_gives_its_report_and_exact_usage_and_goes_on_in_one_conversation(
    drive, provider, name
):
    report = {"result": "progress", "note": "计划", "todos": [{"title": "Next", "after": ["a"]}]}
    check = shell("sh check.sh", usage=Usage(700, 500, 30))
    rig = drive(name, check, *answer(name, report))
    (rig.project / "check.sh").write_text("echo checked-$((6 * 7))")
    traits = rig.host.inspect()
    assert (traits.warnings, traits.structured, traits.reports_tokens) == ((), True, True)
    assert rig.host.tested_version == install_hosts.VERSIONS[name]
    assert name in installed_hosts(rig.machine.env)

    first = rig.run("The brief: 计划 $(x).", checks=("sh check.sh",))
    assert (first.ending.kind, first.denied) == ("finished", ()), rig.log
    assert json.loads(first.ending.report) == report
    row = host_table()[f"`{name}`"]
    assert (first.tokens, first.partial) == (provider.sent, row["tokens"] == "partial")
    assert (first.usd is not None) == traits.reports_usd == (row["dollars"] == "reported")
    assert ("`usd` needs `prices`" in row["limits"]) != traits.reports_usd
    assert ("allowance" in row["limits"]) == (name not in ACP_HOSTS)
    offered = REPORT_TOOLS.get(name, "turnkeep-report") in str(provider.requests[0].body)
    assert offered == (row["result"] == "tool")
    assert row["tested with"] == install_hosts.VERSIONS[name]
    assert "sh check.sh" in rig.log
    assert any("checked-42" in request.output for request in provider.requests)
    assert first.partial or name not in ACP_HOSTS or all(each.tools for each in provider.requests)

    provider.sent = Usage()
    provider.add(say("All done, I think.", usage=Usage(11, 22, 33)), forever(say("Yes.")))
    second = rig.run("The check failed.", resume=first.conversation)
    assert (second.ending.kind, second.ending.report) == ("finished", None)
    assert (second.conversation, second.tokens) == (first.conversation, provider.sent)
    assert "The brief: 计划 $(x)." in provider.requests[-1].text
    assert "The check failed." in provider.requests[-1].text


@every
def test_a_call_that_is_ended_is_metered_and_leaves_no_process(drive, provider, name):
    rig = drive(name, shell("sh work.sh", usage=Usage(70, 50, 30)))
    (rig.project / "work.sh").write_text(
        "echo $$ > pid; while :; do echo >> beat; sleep 0.05; done"
    )
    rig.start(checks=("sh work.sh",))
    if host_table()[f"`{name}`"]["overshoot"] == "one call":
        rig.news_when(lambda news: news.tokens == provider.sent)
    live = rig.news_when(lambda news: (rig.project / "beat").exists() and news.lines)
    assert "sh work.sh" in "\n".join(live.lines)
    news = rig.end()
    assert news.ending.kind == "interrupted"
    if host_table()[f"`{name}`"]["overshoot"] == "one call and its tools":
        assert (news.tokens, news.partial) == (None, True)
    else:
        assert news.tokens == provider.sent
    if host_table()[f"`{name}`"]["sandbox"] == "none":  # A sandbox numbers processes afresh.
        assert not is_alive(pid_in(rig.project / "pid"))


@acp
def test_the_policy_answers_the_agent(drive, provider, name, tmp_path):
    rig = drive(name)
    (outside := tmp_path / "outside").mkdir()
    (rig.project / "link").symlink_to(outside)
    (capture := tmp_path / "capture.json").write_text("The whole decision.")
    read = {
        "opencode": tool("read", {"filePath": str(capture)}),
        "gemini": shell('cat "$TURNKEEP_CAPTURE"'),
        "qwen": tool("read_file", {"file_path": str(capture)}),
    }
    provider.add(
        write(rig.project / "inside.txt", "x"),
        write(rig.project / "link/escaped.txt", "x"),
        shell("touch checked && touch rode"),
        shell("touch allowed-1"),
        read[name],
        subagent(shell("touch by-subagent")),
        *answer(name, {"result": "done"}),
    )
    news = rig.run(checks=("touch checked",), allow=("touch allowed-*",), capture=str(capture))
    assert (news.ending.kind, news.tokens) == ("finished", provider.sent), rig.log
    made = {path.name for path in rig.project.iterdir()} - {".git", "link"}
    assert (made, list(outside.iterdir())) == ({"inside.txt", "allowed-1"}, [])
    assert "touch checked && touch rode" in news.denied
    assert "The whole decision." in provider.requests[-1].text, rig.log
    assert "RequestError" not in rig.log


def test_a_subagent_that_the_person_allows_qwen_is_metered_and_bound_by_the_policy(drive, provider):
    inner = shell("touch no", usage=Usage(20, 30, 40)), say("Done.")
    rig = drive("qwen", subagent(*inner), forever(say("Done.")))
    news = rig.run(allow=("other: Subtask",))
    assert (news.denied, news.tokens) == (("touch no",), provider.sent), rig.log


@every
def test_a_rejected_key_is_unavailable(drive, name):
    news = drive(name, forever(signed_out())).run()
    assert (news.ending.kind, news.tokens) == ("unavailable", None), news
    assert "API key" in news.ending.fix or "API_KEY" in news.ending.fix


# Only where a preset has a way of its own to learn the kind.
@pytest.mark.parametrize(
    ("name", "step", "kind"),
    [
        ("gemini", error(404, "not_found_error", "The model is not found"), "unavailable"),
        ("qwen", rate_limited(), "no_capacity"),
        ("opencode", error(400, message="prompt is too long: 9 tokens > 8"), "context_overflow"),
    ],
    ids=["model", "busy", "overflow"],
)
def test_a_providers_refusal_has_its_kind(drive, name, step, kind):
    news = drive(name, forever(step)).run()
    assert (news.ending.kind, news.tokens) == (kind, None), news


@acp
def test_a_provider_that_cannot_be_reached_is_down(drive, name):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        nobody = SimpleNamespace(url=f"http://127.0.0.1:{deaf.getsockname()[1]}")
        news = drive(name, served_by=nobody).run()
    assert news.ending.kind == "down", news


@acp
def test_a_conversation_that_is_gone_is_lost(drive, name):
    news = drive(name).run(resume="0a0a0a0a-0000-4000-8000-000000000000")
    assert news.ending.kind == "conversation_lost", news


def test_opencode_refuses_a_model_that_it_would_replace_in_silence(drive, provider):
    news = drive("opencode", model="scripted/unknown").run()
    assert (news.ending.kind, provider.requests) == ("unavailable", [])


def test_a_persons_own_rules_for_opencode_stand_and_the_policy_has_the_rest(drive):
    steps = (shell(f"touch {name}") for name in ("checked", "theirs", "other"))
    rig = drive("opencode", *steps, forever(say("Done.")))
    rules = {"permission": {"bash": {"touch checked": "deny", "touch theirs": "allow"}}}
    rig.machine.settings.write_text(
        json.dumps(json.loads(rig.machine.settings.read_text()) | rules)
    )
    assert rig.run(checks=("touch checked",)).denied == ("touch other",)
    assert {path.name for path in rig.project.iterdir()} == {".git", "theirs"}


def test_gemini_reports_in_a_folder_where_it_starts_no_mcp_server(drive):
    rig = drive("gemini", say('{"result": "progress"}'))
    del rig.machine.env["GEMINI_CLI_TRUST_WORKSPACE"]
    assert rig.run().ending.report == b'{"result": "progress"}'
