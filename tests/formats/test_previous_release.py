"""The previous release itself, built from this repository's history, beside today's code."""

import inspect
import io
import re
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from formats.keep import dump
from support.command import Project
from support.postgres import shared_server
from turnkeep import testing

RELEASE = "4ff8545"
GOAL = """
objective = "Outlive the release."
protect = ["exam.txt"]
outcome = [{ id = "first", check = "test -f first" }, { id = "last", check = "test -f last" }]
todo = [
  { id = "first", title = "Be proved", outcome = "first", check = "test -f first" },
  { id = "asked", title = "Wait at a gate", outcome = "last" },
  { id = "last", title = "Stay open", outcome = "last", check = "test -f last" },
]
"""
PLAN = """\
## Phase 1: Setup
- [ ] T001 Package
## Phase 2: Export
- [ ] T002 Write
## Success criteria
- [ ] It opens
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """A folder with its `source`, and a `turnkeep` command that cannot see today's code."""
    folder = tmp_path_factory.mktemp("release")
    top = Path(__file__).parents[2]
    archive = subprocess.run(["git", "archive", RELEASE], cwd=top, capture_output=True)
    assert archive.returncode == 0, (
        f"This test needs the commit {RELEASE}. In a shallow clone, run `git fetch --unshallow`."
    )
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extraction_filter = getattr(tarfile, "data_filter", None)
        files.extractall(folder / "source")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=folder / "source", check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "installed")
    # Without `site`, the editable install is not on the path, and its dependencies can be added.
    path = [str(folder / "installed"), *map(sysconfig.get_path, ("purelib", "platlib"))]
    (folder / "turnkeep.py").write_text(
        f"import sys; sys.path[:1] = {path}; from turnkeep.cli.main import main; main()"
    )
    (folder / "turnkeep").write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$0.py" "$@"')
    (folder / "turnkeep").chmod(0o755)
    return folder


@contextmanager
def using(release, project):
    today, project.program = project.program, str(release / "turnkeep")
    yield
    project.program = today


@pytest.mark.parametrize("kind", ["sqlite", "file", "postgres"])
def test_its_work_is_finished_today_and_it_then_refuses_the_ledger(release, kind, tmp_path):
    with ExitStack() as stack:
        store = stack.enter_context(shared_server().database()) if kind == "postgres" else kind
        project = Project(tmp_path, store)
        project.write("exam.txt", "Protected.")
        with using(release, project):
            project.apply(GOAL)
            project.run("next")
            project.write("first", "")
            project.run("done")
            project.run("verify", exit=None)
            project.run("next")
            project.run("done", "--result", "blocked", "--question", "Which way?")
            turn = project.json("next")["turn"]
            before = project.json("status")
        assert [outcome["state"] == "proved" for outcome in before["outcomes"]] == [True, False]

        status = project.json("status")
        assert [outcome["state"] == "proved" for outcome in status["outcomes"]] == [True, False]
        assert (status["revision"], status["file_differs"]) == (1, False)
        assert status["budget"]["turns"] == before["budget"]["turns"]
        assert status["budget"]["turns"]["reserved"] == 1

        def everything():
            return project.snapshot(), kind == "postgres" and dump(store)

        upgraded = everything()
        with using(release, project):
            for command in ("status", "next", "done", "apply", "doctor"):
                refusal = project.run(command, exit=5)
                assert (
                    "has format 2, and this turnkeep reads up to 1"
                    in refusal.stdout + refusal.stderr
                )
        assert everything() == upgraded

        project.write("last", "")
        settled = project.json("done")
        assert (settled["turn"], settled["state"]) == (turn, "settled")
        (gate,) = status["gates"]
        project.run("answer", gate["id"], "Left.")
        project.run("run", "--host-command", "true")
        assert project.json("status")["state"] == "proved"
        assert project.json("doctor")["unsettled"] == []


def test_a_plan_that_it_imported_is_imported_again_with_nothing_lost_or_doubled(release, tmp_path):
    project = Project(tmp_path)
    project.write("tasks.md", PLAN)
    with using(release, project):
        assert project.json("import", "tasks.md", "--check", "false")["added"] == 3
    before = (project.root / "turnkeep.toml").read_text()
    again = project.json("import", "tasks.md", "--check", "false")
    assert (project.root / "turnkeep.toml").read_text() == before
    assert again["warnings"][0].startswith("T002 differs in the plan (after)")


def test_the_python_api_works_as_its_manual_says(release):
    manual = (release / "source/docs/python-api.md").read_text()
    (example,) = re.findall(r"```python\n(.*?)```", manual, re.S)
    exec(example, {})
    for name, parameters in re.findall(r"`(\w+)\((.*?)\)`", manual):
        member = getattr(testing, name, None) or getattr(testing.Simulation, name)
        wanted = re.findall(r'(?<![="\w])\w+', parameters)
        have = [it for it in inspect.signature(member).parameters if it != "self"]
        assert [it for it in have if it in wanted] == wanted, name
    its_tests = release / "source/tests/interpreter/test_public_api.py"
    command = [sys.executable, "-m", "pytest", "-q", "--noconftest", its_tests]
    done = subprocess.run(command, cwd=release / "source", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
