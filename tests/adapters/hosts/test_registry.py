"""A host is one folder and one line of the registry."""

import re
from pathlib import Path

import pytest

from turnkeep.adapters.home import Home
from turnkeep.adapters.hosts import NAMES, host_named
from turnkeep.adapters.hosts.local import LocalHosts
from turnkeep.core.model.goal import HostChoice

ROOT = Path(__file__).parents[3]
HOSTS = ROOT / "adapters/turnkeep/adapters/hosts"


@pytest.mark.parametrize("name", NAMES)
def test_a_host_is_named_only_in_its_folder_and_on_its_line_of_the_registry(name):
    own = HOSTS / name, HOSTS / f"{name}.py"
    named = [
        (path, line.strip())
        for layer in ("core", "interpreter", "adapters", "cli")
        for path in (ROOT / layer).rglob("*.*")
        if path.suffix in (".py", ".html", ".js", ".css") and not any(map(path.is_relative_to, own))
        for line in path.read_text(encoding="utf-8").splitlines()
        if re.search(rf"(?<![a-z]){name}", line, re.IGNORECASE)
    ]
    assert named == [(HOSTS / "__init__.py", f'"{name}",')]


@pytest.mark.parametrize("name", NAMES)
def test_a_hosts_facts_and_its_driver_bear_its_name(name):
    host = host_named(name)
    assert host.name == host.driver().name == name


@pytest.mark.parametrize(
    ("installed", "besides", "offered"),
    [
        (["claude", "gemini"], (), ["claude"]),
        (["claude", "gemini"], ("claude",), ["gemini"]),
        (["gemini", "qwen"], (), ["gemini", "qwen"]),
    ],
)
def test_another_agent_on_the_path_leaves_plain_run_its_host(tmp_path, installed, besides, offered):
    for name in installed:
        (tmp_path / name).touch(0o755)
    assert LocalHosts(None, {"PATH": str(tmp_path)}, list).find(besides) == offered


def test_a_host_is_started_from_its_own_folder_when_the_path_lacks_it(tmp_path):
    (program := tmp_path / ".local/bin/claude").parent.mkdir(parents=True)
    program.write_text("#!/bin/sh\necho 99.1.0")
    program.chmod(0o700)
    hosts = LocalHosts(Home(tmp_path), {"HOME": str(tmp_path), "PATH": str(tmp_path)}, list)
    assert "99.1.0" in hosts.inspect(HostChoice("claude"), sign_in=False).warnings[0]
