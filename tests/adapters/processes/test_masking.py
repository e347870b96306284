import os
from pathlib import Path

import pytest

from support.command import Project
from turnkeep.adapters.home import Home
from turnkeep.adapters.shell import LocalShell
from turnkeep.core.ports.shell import RunCheck, RunProbe

SECRET = "made-up-7f3a9c1e5b2d8f40"
PRINTS = 'printf "with %s and more" "$SERVICE_API_KEY"'
SHOWN = "with [masked] and more"


@pytest.mark.parametrize("joinable", [False, True])
def test_a_secret_is_masked_in_every_kind_of_command(tmp_path, joinable):
    shell = LocalShell(Home(tmp_path), {**os.environ, "SERVICE_API_KEY": SECRET}, joinable)
    root = str(tmp_path)
    checked = shell.check("goal", RunCheck(PRINTS, root, 60, "t1", "job"))
    assert checked.tail == Path(checked.log).read_text() == SHOWN
    assert shell.probe(RunProbe(PRINTS, root, 60)).tail == SHOWN
    assert shell.run(PRINTS, root, 60).tail == SHOWN


def test_what_a_host_and_a_check_print_leaves_no_secret_in_the_state_directory(tmp_path):
    project = Project(tmp_path)
    project.env["SERVICE_API_KEY"] = SECRET
    project.run("init", "Ship it", "--check", f"{PRINTS}; test -e answer")
    project.run("run", "--host-command", f"{PRINTS}; touch answer")
    files = [path for path in Path(project.home).rglob("*") if path.is_file()]
    logs = {
        path.name.partition("-")[0]: path.read_text() for path in files if path.suffix == ".log"
    }
    assert logs == {"host": SHOWN, "check": SHOWN}
    assert not [path for path in files if SECRET.encode() in path.read_bytes()]
