"""`run --host` with the real hosts: true costs, limits that hold, and failures that are free."""

import os
import time

import pytest

from support.goals import goal, outcome, todo
from support.hosted import HostedProject
from support.processes import eventually
from support.provider import (
    Provider,
    Usage,
    allowance,
    forever,
    say,
    shell,
    signed_out,
    structured,
    subagent,
    usage_limit,
)
from support.real_hosts import HOSTS

# Claude Code may run only the goal's checks, so the agent works through one.
GOAL = """\
objective = "The file is there."
[[outcome]]
id = "there"
requirements = ["The file is named made."]
check = "test -f made"
[[outcome]]
id = "tool"
check = "sh tool.sh"
"""
TOOL = 'if [ -n "$TURNKEEP_CAPTURE" ]; then {}; fi'
WORK = shell("sh tool.sh")
DONE = structured({"result": "done"})
both = pytest.mark.parametrize("name", HOSTS)


@pytest.fixture
def start(name, tmp_path):
    with Provider() as provider:

        def start(*steps, more="", work="touch made", **options):
            provider.add(*steps)
            project = HostedProject(name, tmp_path, provider, **options)
            project.write("tool.sh", TOOL.format(work))
            project.apply(GOAL + more)
            return project

        yield start


@both
def test_a_false_claim_is_sent_back_and_the_tokens_are_what_the_provider_sent(name, start):
    cached = shell("sh tool.sh", usage=Usage(input=700, cached=5000, output=30))
    project = start(DONE, subagent(say("Looked.")), cached, DONE)
    project.run("run", "--host", name)

    first, second = project.provider.requests[:2]
    assert "The last attempt failed" not in first.text
    assert "The last attempt failed" in second.text
    assert second.text.count("The file is named made.") == 1
    status = project.json("status")
    assert (status["state"], status["budget"]["turns"]["spent"]) == ("proved", 1)
    assert status["budget"]["tokens"]["spent"] == project.provider.sent.total


@both
def test_a_runaway_is_cut_short_within_a_call_or_so(name, start):
    call = shell("sh tool.sh", usage=Usage(input=990, output=10))
    project = start(forever(call), more="[budget]\ntokens = 3500\n", work="sleep 0.3")
    project.run("run", "--host", name, exit=13)
    calls = len(project.provider.requests)
    assert 3500 <= project.spent("tokens") <= project.provider.sent.total <= 6000
    project.run("run", "--host", name, exit=13)
    assert len(project.provider.requests) == calls


@both
def test_a_usage_limit_is_a_free_wait_until_its_reset(name, start):
    resets = []

    def limited(request):
        resets.append(int(time.time()) + 4)
        return usage_limit(resets[0])

    def after_the_reset(request):
        assert time.time() >= resets[0]
        return WORK

    project = start(limited, after_the_reset, DONE, subscription=True)
    output = project.run("run", "--host", name).stdout
    assert "usage limit" in output
    assert "UTC" in output
    assert project.spent("turns") == 1


@both
def test_a_host_that_is_signed_out_costs_nothing_and_names_the_fix(name, start):
    project = start(forever(signed_out()), retries=10)
    error = project.lines("run", "--host", name, exit=6)[-1]
    assert "login" in error["fix"]
    assert len(project.provider.requests) <= 3
    turns = project.json("status")["budget"]["turns"]
    assert (turns["spent"], turns["reserved"]) == (0, 0)


@both
def test_after_sigkill_the_same_command_ends_the_host_and_recovers_its_usage(name, start):
    work = "[ -f started ] || { exec 3> $TMPDIR/held; touch started; sleep 600; }; touch made"
    project = start(WORK, WORK, WORK, DONE, work=work)  # The first host may take one as it ends.
    # The pipe reads as ended only once nothing that the first host started is alive.
    os.mkfifo(pipe := f"{project.env['TMPDIR']}/held")
    held = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with project.start("run", "--host", name) as first:
        eventually((project.root / "started").exists)
        first.kill()
    project.run("run", "--host", name)

    assert os.read(held, 1) == b""
    os.close(held)
    assert (project.spent("turns"), project.spent("tokens")) == (1, project.provider.sent.total)
    project.run("doctor")


@pytest.mark.parametrize("name", ["codex"])
def test_a_dollar_limit_needs_prices_where_the_host_reports_none(name, start):
    project = start(WORK, DONE, more="[budget]\nusd = 1\n")
    assert project.lines("run", "--host", name, exit=2)[-1]["error"] == "unmeterable_limit"
    assert project.provider.requests == []

    goal = (project.root / "turnkeep.toml").read_text()
    project.apply(goal + "[host]\nprices = { input = 100, output = 1000 }\n")
    project.run("run", "--host", name)
    assert project.spent("usd") == 0.04


@both
def test_the_goal_leaves_its_share_of_the_allowance_to_the_person(name, start):
    resets = int(time.time()) + 3600
    progress = structured({"result": "progress"}, headers=allowance(0.85, resets))
    project = start(progress, more="[budget]\nallowance_percent = 80\n", subscription=True)
    end = project.lines("run", "--host", name, "--no-wait", exit=11)[-1]
    assert end["until"] == resets
    assert "85%" in project.run("status").stdout
    assert len(project.provider.requests) == 1


@both
def test_workers_each_run_the_host_in_a_worktree_that_has_what_it_needs(name, tmp_path):
    check = "sh tool.sh"
    with Provider(lambda request: DONE if request.outputs else WORK) as provider:
        project = HostedProject(name, tmp_path, provider)
        project.write("tool.sh", TOOL.format('. ./.env && cat made.local > "$TURNKEEP_TODO"'))
        project.write(".gitignore", ".env\n*.local\n")
        project.write(".env", "MODE=test\n")
        project.git("add", ".")
        project.git("commit", "-qm", "Start")
        workers = {"setup": "echo made > made.local", "copy": [".env"]}
        outcomes = [outcome("app", check="test -s a -a -s b")]
        todos = (todo(each, check=check) for each in "ab")
        project.apply(goal(*todos, outcomes=outcomes, turn={"commit": True}, workers=workers))
        project.run("run", "--host", name, "--workers", 2)
    assert project.git("diff", "--name-only", "main", "turnkeep/demo").split() == ["a", "b"]
    assert (project.spent("turns"), project.spent("tokens")) == (2, provider.sent.total)
