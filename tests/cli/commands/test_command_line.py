"""Commands are values in the core, and are written once for a shell."""

import ast
import re
from pathlib import Path

import pytest

import turnkeep.core
from release.generated import every_command
from support.command import Project
from turnkeep.cli.text.command_line import CommandLine
from turnkeep.core.base.commands import Command, command, goalless_command, phrase


@pytest.mark.parametrize(
    ("text", "written"),
    [
        (command("todo list", all=True, json=False), "tk todo list --all --goal g --store file"),
        (goalless_command("apply", "a b"), "tk apply 'a b' --store file"),
        (Command("next", (), {}, "other", "-x"), "tk next --goal other --store file --agent=-x"),
        (command("note", "-1"), "tk note --goal g --store file -- -1"),
        (
            command("run", host_arg=("-c", "x")),
            "tk run --host-arg=-c --host-arg=x --goal g --store file",
        ),
        (phrase("Use {max_bytes} {}, not {}.", 9, "{this}"), "Use --max-bytes 9, not {this}."),
    ],
)
def test_a_command_carries_its_goal_agent_and_store(text, written):
    wording = CommandLine(("tk",), "file")
    wording.goal = "g"
    assert wording(text) == written


def test_a_fix_from_deep_in_the_core_works_from_any_folder(tmp_path):
    project = Project(tmp_path, "file")
    project.run("init", "Ship it", "--check", "true")
    project.run("todo", "add", "Step")
    fix = project.json("todo", "drop", "missing", exit=2)["fix"]
    assert "Step" in project.shell(fix.split("`")[1])


def test_the_core_spells_no_flag_of_turnkeeps():
    ours = {flag for _, each in every_command() for param in each.params for flag in param.opts}
    spelt = {
        (path.name, flag)
        for path in Path(turnkeep.core.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant)
        for flag in re.findall(r"(?<![\w-])--[a-z][\w-]*", str(node.value))
    }
    assert {each for each in spelt if each[1] in ours} == {("repository_faults.py", "--detach")}
    # These name other programs' flags: git's, Node's and the package managers'.
    others = {"exam", "readiness", "repository_faults", "worktree_faults", "worktree_trial"}
    assert {name.removesuffix(".py") for name, _ in spelt} == others
