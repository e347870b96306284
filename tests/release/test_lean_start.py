"""Every import on these paths is paid for on every turn."""

import json

import pytest

from support.command import Project

HEAVY = {
    "apprise",
    "asyncio",
    "jinja2",
    "markdown_it",
    "mcp",
    "pathspec",
    "psycopg",
    "pydantic",
    "rich",
    "shutil",
    "sqlite_utils",
    "starlette",
    "tempfile",
    "tomlkit",
    "uvicorn",
}


def imported(project, *arguments, **options):
    report = project.run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}, **options).stderr
    return {line.rpartition("|")[2].strip() for line in report.splitlines()}


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    project.run("init", "Ship it", "--check", "true")
    project.run("todo", "add", "Step", "--check", "true")
    return project


def test_a_turn_imports_nothing_heavy(project):
    for command in ("next", "done"):
        modules = imported(project, command)
        assert "attrs" in modules
        assert not modules & HEAVY


def test_neither_half_of_a_turn_imports_the_steps_of_the_other(project):
    opening = {f"turnkeep.core.turn.{step}" for step in ("deciding", "admission")}
    closing = {f"turnkeep.core.turn.{step}" for step in ("judging", "writeback", "settlement")}
    project.run("next")  # The first also counts the tests.
    assert imported(project, "done") & (opening | closing) == closing
    project.run("todo", "add", "Another", "--check", "true")
    assert imported(project, "next") & (opening | closing) == opening


def test_the_hook_imports_nothing_heavy_and_for_anothers_payload_no_library(project):
    hook = ("hook", "--host", "claude", "--home", project.home, "--store", "sqlite")

    def payload(output):
        call = {"tool_name": "Bash", "tool_input": {"command": "x"}, "tool_response": output}
        return json.dumps(
            {
                "hook_event_name": "PostToolBatch",
                "session_id": "s",
                "cwd": "/",
                "tool_calls": [call],
            }
        )

    project.env["CLAUDE_CODE_SESSION_ID"] = "s"
    ours = imported(project, *hook, input=payload(project.run("next", "--json").stdout))
    assert "attrs" in ours
    assert not ours & HEAVY
    assert not imported(project, *hook, input=payload("hello")) & {"attrs", "click", "orjson"}
