"""Two lines take a git project from failing tests to a proof, with the wheel and a real host."""

import pytest

from support.hosted import HostedProject
from support.provider import Provider, say, shell, structured, tool
from support.real_hosts import HOSTS

TESTS = """\
import unittest
from reports import as_csv

class Export(unittest.TestCase):
    def test_rows(self):
        self.assertEqual(as_csv([["a", "b"]]), "a,b")
"""
SOLUTION = 'def as_csv(rows):\n    return "\\n".join(map(",".join, rows))\n'
BY_SHELL = shell(f"cat > reports.py <<'EOF'\n{SOLUTION}EOF")


def failing_project(name, folder, provider, wheel_bin):
    project = HostedProject(name, folder, provider, bin=wheel_bin)
    project.write("test_reports.py", TESTS)
    project.git("add", ".")
    project.git("commit", "-qm", "Add a failing test")
    project.run("init", "Reports can be exported as CSV", "--check", "python -m unittest")
    return project


def assert_proved_in_one_turn(project):
    status = project.json("status")
    assert (status["state"], status["budget"]["turns"]["spent"]) == ("proved", 1)
    assert "Reports can be exported as CSV" in project.provider.requests[0].text
    project.shell("python -m unittest", cwd=project.root)


def test_codex_as_a_plain_command_finishes_a_goal(tmp_path, wheel_bin):
    with Provider([BY_SHELL, say("Done.")]) as provider:
        project = failing_project("codex", tmp_path, provider, wheel_bin)
        project.run("run", "--host-command", "codex exec -s workspace-write -")
    assert_proved_in_one_turn(project)
    origin = project.shell("python -c 'import turnkeep.core as core; print(core.__file__)'")
    assert origin.startswith(str(wheel_bin.parent))


@pytest.mark.parametrize("name", HOSTS)
def test_a_plain_run_finishes_a_goal_with_the_installed_host(name, tmp_path, wheel_bin):
    with Provider() as provider:
        project = failing_project(name, tmp_path, provider, wheel_bin)
        by_tool = tool("Write", {"file_path": f"{project.root}/reports.py", "content": SOLUTION})
        provider.add(BY_SHELL if name == "codex" else by_tool)
        provider.add(shell("python -m unittest"), structured({"result": "done"}))
        project.run("run")
    assert_proved_in_one_turn(project)
    assert "Ran 1 test" in provider.requests[2].output
    assert project.spent("tokens") == provider.sent.total
