"""An ACP preset, through the command."""

from support.command import Project
from support.provider import Provider, say, shell, structured, write
from support.real_hosts import RealHost

GOAL = """
id = "greet"
objective = "Greet."

[[outcome]]
id = "greeting"
title = "There is a greeting."
check = "grep -q hello greeting"
"""


def test_plain_run_finds_a_preset_and_tells_it_of_a_failure_in_the_same_conversation(tmp_path):
    project = Project(tmp_path)
    greeting, done = project.root / "greeting", [structured({"result": "done"}), say("Done.")]
    steps = [shell("touch denied"), *done, write(greeting, "hello"), *done]
    with Provider(steps) as provider:
        project.env |= RealHost("qwen", tmp_path, provider).env
        project.apply(GOAL)
        project.run("run")
    assert greeting.read_text() == "hello"
    assert len(provider.requests[-1].outputs) == 4
    assert "touch denied" in project.run("log").stdout
    assert f"{provider.sent.total:,} tokens" in project.run("status").stdout


def test_a_dollar_limit_is_refused_before_a_preset_that_reports_none_is_started(tmp_path):
    project = Project(tmp_path)
    with Provider() as provider:
        project.env |= RealHost("gemini", tmp_path, provider).env
        project.apply(f"{GOAL}\n[budget]\nusd = 1")
        refused = project.run("run", "--host", "gemini", exit=2)
    assert ("prices" in refused.stderr, provider.requests) == (True, [])


def test_nothing_of_acp_loads_in_next_done_or_hook(tmp_path):
    project = Project(tmp_path)
    project.apply(GOAL)
    for words in (["next"], ["done"], ["hook"]):
        timed = {"PYTHONPROFILEIMPORTTIME": "1"}
        loaded = project.run(*words, env=timed, input="{}", exit=None).stderr
        assert "turnkeep.cli" in loaded
        assert "hosts.acp" not in loaded
        assert "rules.permissions" not in loaded
