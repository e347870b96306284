"""Both drivers, with the real programs against the scripted provider."""

import json
import shutil
import time

import pytest

from support import install_hosts
from support.processes import doomed_python, eventually, is_alive
from support.provider import (
    FULL_CONTEXT,
    Provider,
    Usage,
    allowance,
    error,
    forever,
    hang,
    overloaded,
    quota_exhausted,
    rate_limited,
    say,
    shell,
    signed_out,
    structured,
    subagent,
    tool,
    usage_limit,
)
from support.real_hosts import HOSTS, RealHost
from turnkeep.adapters.home import Home
from turnkeep.adapters.hosts import host_named
from turnkeep.adapters.hosts.claude.driver import ClaudeHost
from turnkeep.adapters.hosts.codex.driver import CodexHost
from turnkeep.adapters.hosts.detection import installed_hosts
from turnkeep.adapters.hosts.logs import latest_output
from turnkeep.adapters.hosts.record import recall
from turnkeep.core.ports.host import Allowance, CallId, RunHost

DRIVERS = {"codex": CodexHost, "claude": ClaudeHost}
DONE = {"result": "done"}
RESET = int(time.time()) + 3600
RUNNER = """
import os, pathlib, sys
from turnkeep.adapters.home import Home
from turnkeep.adapters.hosts import host_named
from turnkeep.core.ports.host import CallId, RunHost
name, home, root = sys.argv[1:]
driver = host_named(name).driver()
host, call = driver(Home(pathlib.Path(home)), os.environ), CallId("t1", 1)
host.start("goal", RunHost(call, "todo", "agent", root, "Work.", "", checks=("sh work.sh",)))
while not host.wait("goal", call, 60).conversation:
    pass
pathlib.Path(root, "followed").touch()
while True:
    host.wait("goal", call, 60)
"""
both = pytest.mark.parametrize("name", HOSTS)


class Rig:
    def __init__(self, name, folder, provider, model=None, args=(), **options):
        self.provider = provider
        self.machine = RealHost(name, folder, provider, **options)
        if name == "codex":
            # Killed in mid-command, it leaves an empty `.git` in each folder that it may write.
            self.machine.close_temporary_directory()
        self.project = self.machine.project
        self.home = Home(folder / "state")
        self.host = DRIVERS[name](self.home, self.machine.env, model, args)
        self.call = CallId("t1", 0)

    def start(self, prompt="Work.", **fields):
        self.call = CallId("t1", self.call.number + 1)
        run = RunHost(self.call, "todo", "agent", str(self.project), prompt, "", **fields)
        self.host.start("goal", run)

    def news_when(self, condition):
        def look():
            news = self.host.wait("goal", self.call, 1)
            assert condition(news) or not news.ending, news
            return condition(news) and news

        return eventually(look, seconds=90)

    def run(self, prompt="Work.", **fields):
        self.start(prompt, **fields)
        return self.news_when(lambda news: news.ending)


@pytest.fixture
def rig_for(tmp_path):
    rigs = []
    with Provider() as provider:

        def make(name, *steps, **options):
            provider.add(*steps)
            rigs.append(Rig(name, tmp_path, provider, **options))
            return rigs[-1]

        yield make
        for rig in rigs:
            rig.host.close()


@both
def test_the_pinned_version_is_found_and_raises_no_warning(rig_for, name):
    rig = rig_for(name)
    traits = rig.host.inspect()
    assert (traits.warnings, traits.reports_usd) == ((), name == "claude")
    assert DRIVERS[name].tested_version == install_hosts.VERSIONS[name]
    assert name in installed_hosts(rig.machine.env)


@both
def test_each_call_is_metered_once_through_a_subagent_a_compaction_and_a_resume(rig_for, name):
    report = {"result": "progress", "note": "计划", "todos": [{"title": "Next", "after": ["a"]}]}
    rig = rig_for(
        name,
        shell("echo hello", usage=Usage(7, 5, 3), headers=allowance(0.57, RESET)),
        subagent(shell("echo there", usage=Usage(20, 30, 40)), say("Subtask done.")),
        shell("echo full", usage=FULL_CONTEXT),
        structured(report),
        subscription=True,
    )
    first = rig.run("The brief: 计划 $(x).")
    sent = rig.provider.sent
    assert (first.ending.kind, json.loads(first.ending.report)) == ("finished", report)
    assert (first.tokens, first.compacted) == (sent, True)
    assert first.allowances[0] == Allowance("five_hour", 57, RESET)
    assert "The brief: 计划 $(x)." in rig.provider.requests[0].text
    assert "echo hello" in latest_output(rig.home, "goal", "t1", 100_000)

    rig.provider.add(shell("touch again", usage=Usage(1, 2, 3)), structured(DONE))
    second = rig.run("Again.", resume=first.conversation)
    assert (second.tokens, second.compacted) == ((101, 2, 13), False)
    assert second.conversation == first.conversation
    assert (rig.project / "again").exists()
    if name == "claude":
        assert 0 < second.usd < 0.01 < first.usd
    transcript = next(rig.machine.config_dir.rglob(f"*{first.conversation}.jsonl"))
    assert host_named(name).hooks().usage(transcript) == rig.provider.sent


@both
def test_prose_is_no_report_and_is_never_read_as_a_limit(rig_for, name):
    words = "You’ve hit your usage limit. unexpected status 401 Unauthorized"
    rig = rig_for(name, shell(f"echo '{words}'"), forever(say(words)), model="some-model")
    shutil.rmtree(rig.project / ".git")
    ending = rig.run().ending
    assert (ending.kind, ending.report) == ("finished", None)
    assert rig.provider.requests[0].body["model"] == "some-model"


@both
def test_a_conversation_that_is_gone_is_reported_lost(rig_for, name):
    rig = rig_for(name)
    news = rig.run(resume="01a2afff-12ec-7172-bbbf-b784f5e80f9d")
    assert (news.ending.kind, news.tokens, news.conversation) == ("conversation_lost", None, None)


@both
def test_a_usage_limit_gives_its_reset_and_keeps_what_was_used(rig_for, name):
    rig = rig_for(name, shell("echo"), forever(usage_limit(RESET)), subscription=True)
    news = rig.run()
    assert (news.ending.kind, news.ending.resets_at) == ("usage_limit", RESET)
    assert news.tokens == rig.provider.sent


@both
def test_signed_out_does_not_sit_through_retries(rig_for, name):
    rig = rig_for(name, forever(signed_out()), retries=10)
    news = rig.run()
    assert (news.ending.kind, news.tokens, news.usd) == ("unavailable", None, None)
    assert "login" in news.ending.fix
    assert len(rig.provider.requests) < 5


@both
def test_a_host_with_no_key_is_unavailable(rig_for, name):
    rig = rig_for(name)
    del rig.machine.env[{"codex": "SCRIPTED_API_KEY", "claude": "ANTHROPIC_API_KEY"}[name]]
    rig.host = DRIVERS[name](rig.home, rig.machine.env)
    assert "login" in rig.run().ending.fix


@both
def test_an_argument_that_the_host_refuses_makes_it_unavailable(rig_for, name):
    ending = rig_for(name, args=["--no-such-option"]).run().ending
    assert ending.kind == "unavailable"
    assert "--no-such-option" in ending.detail


@pytest.mark.parametrize(
    ("name", "step", "kind"),
    [
        ("codex", overloaded(), "no_capacity"),
        ("codex", error(500), "down"),
        ("codex", quota_exhausted(), "quota_exhausted"),
        ("codex", error(400), "failed"),
        ("claude", overloaded(), "no_capacity"),
        ("claude", rate_limited(), "no_capacity"),
        ("claude", error(400, message="Your credit balance is too low."), "quota_exhausted"),
        ("claude", error(400), "failed"),
    ],
)
def test_a_failed_call_is_typed_and_still_counted(rig_for, name, step, kind):
    rig = rig_for(name, shell("echo"), forever(step), retries=0)
    news = rig.run()
    assert (news.ending.kind, news.tokens) == (kind, rig.provider.sent)


@both
def test_usage_arrives_while_the_call_runs_and_survives_its_end(rig_for, name):
    rig = rig_for(name, subagent(shell("echo", usage=Usage(1000, 200, 30)), hang()))
    rig.start()
    rig.news_when(lambda news: news.tokens and news.tokens.cached == 200)
    eventually(lambda: sum(request.is_subagent for request in rig.provider.requests) == 2)
    rig.news_when(lambda news: news.tokens == rig.provider.sent)
    news = rig.host.end("goal", rig.call)
    assert (news.ending.kind, news.tokens) == ("interrupted", rig.provider.sent)
    assert (news.usd is not None) == (name == "claude")


@both
def test_a_new_process_ends_a_leftover_host_and_recovers_its_usage(rig_for, name):
    rig = rig_for(name, shell("echo", usage=Usage(5, 6, 7)), shell("sh work.sh"))
    (rig.project / "work.sh").write_text("while :; do echo >> beats; sleep 0.02; done")
    beats = rig.project / "beats"
    with doomed_python(RUNNER, name, rig.home.path, rig.project, env=rig.machine.env):
        eventually(lambda: beats.exists() and (rig.project / "followed").exists(), seconds=90)
    leader = recall(rig.home.logs("goal", "t1") / "host-1.record").leader
    news = rig.host.end("goal", CallId("t1", 1))
    assert (news.ending.kind, news.tokens) == ("interrupted", rig.provider.sent)
    assert not is_alive(leader)
    last_beats = beats.read_text()

    rig.call = CallId("t1", 1)
    rig.provider.add(structured(DONE, usage=Usage(1, 2, 3)))
    assert rig.run(resume=news.conversation).tokens == (1, 2, 3)
    assert beats.read_text() == last_beats


def test_claude_stops_itself_at_the_dollars_left(rig_for):
    rig = rig_for("claude", forever(shell("echo", usage=Usage(100_000, 0, 10))))
    news = rig.run(usd_left=0.5)
    assert (news.ending.kind, news.tokens) == ("over_budget", rig.provider.sent)
    assert 0.5 <= news.usd < 0.5 + news.usd / len(rig.provider.requests)


def test_claude_may_edit_and_run_the_checks_and_nothing_else(rig_for):
    checks = (
        "sh mark.sh a && sh mark.sh b 2>&1 | sh mark.sh c",
        """python -c "open('d', 'w'), print('x) Bash (y; z')" """,
        "sh mark.sh e *.sh",
    )
    rig = rig_for("claude", args=["--allowedTools", "Bash(sh mark.sh own)"])
    script = {"file_path": str(rig.project / "mark.sh"), "content": 'touch "$1"'}
    others = ("sh mark.sh a -k more", "sh mark.sh own", "sh mark.sh other")
    rig.provider.add(tool("Write", script), *map(shell, checks + others), structured(DONE))
    assert rig.run(checks=checks).denied == ("sh mark.sh other",)
    made = {path.name for path in rig.project.iterdir()} - {".git", "mark.sh"}
    assert made == {"a", "b", "c", "d", "e", "own"}


@pytest.mark.parametrize("args", [(), ("--sandbox=read-only",)])
def test_codex_writes_only_the_project_unless_the_person_chooses_otherwise(rig_for, args):
    steps = shell("touch inside .git/outside"), shell("rm -rf inside"), structured(DONE)
    rig = rig_for("codex", *steps, args=args)
    news = rig.run()
    assert (rig.project / "inside").exists() == (not args)
    assert not (rig.project / ".git" / "outside").exists()
    assert ["rm -rf inside" in call for call in news.denied] == [True]
