"""The scripted provider and the throwaway homes really drive both hosts."""

import json
import subprocess
import time

import pytest

from support.install_hosts import VERSIONS
from support.provider import (
    FULL_CONTEXT,
    USUAL,
    Provider,
    Usage,
    say,
    shell,
    subagent,
    usage_limit,
)
from support.real_hosts import HOSTS, RealHost

ALLOW_SHELL = {"codex": [], "claude": ["--allowedTools", "Bash"]}


@pytest.mark.parametrize("name", HOSTS)
def test_a_script_reads_its_tools_output_through_a_subagent_and_a_compaction(name, tmp_path):
    steps = [
        shell("echo hello | tr a-z A-Z", usage=Usage(input=7, cached=5, output=3)),
        lambda request: shell(f"echo {request.output.strip()} > heard"),
        subagent(shell("echo there >> heard"), say("Subtask done.")),
        shell("true", usage=FULL_CONTEXT),
        say("Done."),
    ]
    with Provider(steps) as provider:
        host = RealHost(name, tmp_path, provider)
        hook = {"type": "command", "command": "echo Context from a hook."}
        file = host.config_dir / {"codex": "hooks.json", "claude": "settings.json"}[name]
        file.write_text(json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}}))
        host.trust_hooks()
        finished = host.run("Say hello.", *ALLOW_SHELL[name])

    requests = provider.requests
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert (host.project / "heard").read_text() == "HELLO\nthere\n"
    assert "Context from a hook." in requests[0].text
    assert sum(request.is_subagent for request in requests) == 2
    assert [request.is_compaction for request in requests[-3:]] == [False, True, False]
    assert provider.sent.total == 15 + FULL_CONTEXT.total + USUAL.total * (len(requests) - 2)


@pytest.mark.parametrize("name", HOSTS)
def test_a_function_plays_the_agent_and_sees_nothing_of_the_callers_environment(
    name, tmp_path, monkeypatch
):
    monkeypatch.setenv("CALLERS_VARIABLE", "leaked")

    def agent(request):
        return say("Done.") if request.outputs else shell('echo "[$CALLERS_VARIABLE] $HOME"')

    with Provider(agent) as provider:
        host = RealHost(name, tmp_path, provider)
        host.run("Look around.", *ALLOW_SHELL[name])

    assert provider.requests[-1].output.strip() == f"[] {host.home}"
    assert VERSIONS[name] in subprocess.check_output([name, "--version"], env=host.env, text=True)


@pytest.mark.parametrize("name", HOSTS)
def test_a_host_takes_the_scripted_usage_limit_for_a_real_one(name, tmp_path):
    with Provider([usage_limit(time.time() + 3600)]) as provider:
        finished = RealHost(name, tmp_path, provider, subscription=True).run("Work.")

    assert {"codex": "usage limit", "claude": "usage_limit_reached"}[name] in finished.stdout
    assert provider.sent.total == 0


def test_an_assertion_in_a_script_fails_its_test(tmp_path):
    def agent(request):
        assert "never said" in request.text

    with pytest.raises(AssertionError, match="never said"), Provider(agent) as provider:
        RealHost("codex", tmp_path, provider).run("Work.")
