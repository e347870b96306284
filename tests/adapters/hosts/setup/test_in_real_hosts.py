"""What setup installs works in the real hosts. A script that keeps a log stands for turnkeep."""

import json
import os
import shlex

import pytest
import tomlkit

from adapters.hosts.setup.performing import Project
from support.provider import FULL_CONTEXT, Provider, say, shell
from support.real_hosts import HOSTS, RealHost
from turnkeep.adapters.hosts.codex.trust import list_hooks
from turnkeep.core.base.problem import HostUnavailable
from turnkeep.core.ports.host_setup import Pin

RECORDER = """#!/bin/sh
if [ "$1" = hook ]; then printf '%s\\n' "$(cat)" >> "$5/hooks-$3-$7"; else touch {home}/"$1"; fi
"""


class Machine(Project):
    def __init__(self, name, directory):
        self.provider = Provider()
        self.host = RealHost(name, directory / "with space", self.provider)
        super().__init__(self.host.project, self.host.env)
        self.state = self.host.home / "it's $the state"
        self.state.mkdir()
        self.program = self.host.home / "turn keep"
        self.program.write_text(RECORDER.format(home=shlex.quote(str(self.state))))
        self.program.chmod(0o755)
        self.pin = Pin((str(self.program),), str(self.state), "file")
        if name == "codex":
            self.host.close_temporary_directory()

    def install(self, **options):
        self.setup(self.host.name, pin=self.pin, on_path=False, **options)

    def call(self, command, **extras):
        return shell(f"{shlex.quote(str(self.program))} {command}", **extras)

    def fired(self):
        log = self.state / f"hooks-{self.host.name}-file"
        lines = log.read_text().splitlines() if log.exists() else []
        return {json.loads(line)["hook_event_name"] for line in lines}


@pytest.fixture
def machine(name, tmp_path):
    machine = Machine(name, tmp_path)
    with machine.provider:
        yield machine


@pytest.mark.parametrize("name", HOSTS)
def test_the_hooks_fire_and_the_agent_is_told_and_allowed_from_a_subdirectory(name, machine):
    machine.write("src/code.py", "")
    machine.install()
    machine.host.trust_hooks()
    machine.provider.add(machine.call("next"), machine.call("done --note x", usage=FULL_CONTEXT))
    machine.provider.add(say("Done."))
    finished = machine.host.run("Work on the goal.", cwd=machine.root / "src")

    assert finished.returncode == 0, finished.stdout + finished.stderr
    shown = {"codex": "PostToolUse", "claude": "PostToolBatch"}[name]
    assert machine.fired() >= {shown, "PreCompact", "SessionStart", "Stop", "SessionEnd"}
    assert {"next", "done"} <= set(os.listdir(machine.state))
    assert f"`{shlex.quote(str(machine.program))} next`" in machine.provider.requests[0].text
    assert machine.faults(name) == {}


@pytest.mark.parametrize("name", HOSTS)
def test_the_projects_own_instructions_still_reach_the_model(name, machine):
    machine.write("AGENTS.md", "The team's own rule.\n")
    machine.install()
    machine.provider.add(say("Done."))
    machine.host.run("Work.")
    assert "The team's own rule." in machine.provider.requests[0].text


@pytest.mark.parametrize("name", HOSTS)
def test_after_removal_no_hook_fires_and_the_agent_cannot_reach_the_ledger(name, machine):
    machine.install()
    machine.host.trust_hooks()
    machine.install(remove=True)
    machine.provider.add(machine.call("next"), say("Done."))
    machine.host.run("Work.")
    assert machine.provider.requests[-1].outputs
    assert os.listdir(machine.state) == []
    assert machine.faults(name) == {}


@pytest.mark.parametrize("name", ["codex"])
def test_the_persons_own_writable_directories_stay_writable(machine):
    theirs = machine.host.home / "data"
    theirs.mkdir()
    machine.host.configure_codex(["sandbox_workspace_write"], "writable_roots", ["../data"])
    before = machine.snapshot()
    machine.install()
    machine.install(remove=True)
    assert machine.snapshot() == before

    machine.install()
    machine.host.trust_project()
    machine.provider.add(shell("touch ~/data/file"), machine.call("next"), say("Done."))
    machine.host.run("Work.")
    assert (os.listdir(theirs), os.listdir(machine.state)) == (["file"], ["next"])


@pytest.mark.parametrize("name", ["claude"])
def test_the_persons_approvals_are_not_allowed_to_the_agent(machine):
    machine.install()
    machine.provider.add(*map(machine.call, ["apply", "todo retry a", "note a"]), say("Done."))
    machine.host.run("Work.")
    assert set(os.listdir(machine.state)) == {"note", "hooks-claude-file"}


@pytest.mark.parametrize("name", ["codex"])
def test_each_reason_that_codex_skips_a_hook_is_reported_and_setup_trusts_nothing(machine):
    config = machine.host.config_dir / "config.toml"
    untouched = config.read_text()
    machine.install()
    assert list(machine.faults("codex")) == ["hooks_not_loaded"]
    assert config.read_text() == untouched

    machine.host.trust_project()
    machine.provider.add(say("Done."))
    machine.host.run("Work.")
    assert machine.fired() == set()
    assert "not trusted yet" in machine.faults("codex")["hooks_untrusted"].message

    machine.host.trust_hooks()
    settings = tomlkit.parse(config.read_text())
    next(iter(settings["hooks"]["state"].values()))["enabled"] = False
    config.write_text(tomlkit.dumps(settings))
    assert list(machine.faults("codex")) == ["hooks_disabled"]

    machine.setup("codex", pin=machine.pin._replace(store="sqlite"))
    assert "changed since" in machine.faults("codex")["hooks_untrusted"].message


@pytest.mark.parametrize("name", ["claude"])
@pytest.mark.parametrize(("file", "overruled"), [("settings", False), ("settings.local", True)])
def test_disable_all_hooks_is_reported_exactly_when_claude_code_obeys_it(machine, file, overruled):
    machine.write(f".claude/{file}.json", '{"disableAllHooks": false}')
    machine.install()
    (machine.host.config_dir / "settings.json").write_text('{"disableAllHooks": true}')
    machine.provider.add(say("Done."))
    machine.host.run("Work.")
    assert bool(machine.fired()) == overruled
    assert list(machine.faults("claude")) == ([] if overruled else ["hooks_disabled"])


@pytest.mark.parametrize("name", ["claude"])
def test_a_lost_hook_or_program_is_reported(machine):
    machine.install()
    settings = machine.load(".claude/settings.local.json")
    del settings["hooks"]["Stop"]
    machine.write(".claude/settings.local.json", json.dumps(settings))
    machine.program.unlink()
    assert list(machine.faults("claude")) == ["hook_missing", "hook_program_missing"]


@pytest.mark.parametrize(
    ("script", "code"),
    [
        (None, "host_missing"),
        ("exit 1", "hooks_unknown"),
        ("/bin/sleep 600", "hooks_unknown"),
        ("""echo '{"id": 2, "error": {}}'""", "hooks_unknown"),
    ],
)
def test_a_codex_that_does_not_answer_is_a_problem_and_not_a_hang(tmp_path, script, code):
    if script:
        (tmp_path / "codex").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "codex").chmod(0o755)
    with pytest.raises(HostUnavailable) as failure:
        list_hooks(str(tmp_path), {"PATH": str(tmp_path)}, timeout=0.2)
    assert failure.value.code == code
