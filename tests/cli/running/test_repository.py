"""What workers leave out, a machine with no git, and `doctor` before a run."""

import shutil

import pytest

from support.command import BIN, Project
from support.goals import goal, outcome
from turnkeep.core.rules.proof.programs import programs_of


def test_a_worker_keeps_secrets_out_of_git_and_hears_a_hooks_refusal(tmp_path, plan):
    project = Project(tmp_path)
    plan(project, ["a", "b"])
    project.write(".git/hooks/pre-commit", "#!/bin/sh\n! grep -s debug a || exit 1\necho 1 > b\n")
    (project.root / ".git/hooks/pre-commit").chmod(0o755)
    agent = (
        "if grep -q 'refused the commit'; then echo good > a; elif ! test -f a; then "
        "echo debug > a; echo made-up > .env; echo mine > x.local; echo > .gitignore; "
        "git add -A; fi"
    )
    said = project.run("run", "--workers", "1", "--host-command", agent).stdout
    assert ".env (it looks like a secret)" in said
    held = set(project.git("log", "--all", "--format=", "--name-only").split())
    assert held == {".gitignore", "turnkeep.toml", "a", "b"}
    assert project.git("show", "turnkeep/files:a") == "good\n"
    assert [path.read_text() for path in project.home.rglob(".env")] == ["made-up\n"]


def test_turns_run_in_a_repository_on_a_machine_with_no_git(tmp_path):
    project = Project(tmp_path)
    (tmp_path / "bin").mkdir()
    for name in ("sh", "touch"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    project.env["PATH"] = f"{BIN}:{tmp_path / 'bin'}"
    project.write("tests/exam", "1")
    project.apply(goal("app", protect=["tests/**"]))
    project.run("run", "--host-command", "touch app")
    assert [each["code"] for each in project.json("doctor")["warnings"]] == ["git_unavailable"]


def test_doctor_says_what_would_go_wrong_and_changes_nothing(tmp_path):
    project = Project(tmp_path)
    check = "sh -c : && ./check"
    project.write("check", "#!/bin/sh\n")
    (project.root / "check").chmod(0o755)
    project.apply(goal(outcomes=[outcome("app", check=check)], turn={"commit": True}))
    project.git("add", ".")
    project.git("commit", "-qm", "Start")
    assert project.json("doctor")["warnings"] == []

    (project.root / "check").chmod(0o644)
    for hook, mode in ("pre-commit", 0o755), ("commit-msg", 0o644):
        project.write(f".git/hooks/{hook}", "#!/bin/sh\n")
        (project.root / ".git/hooks" / hook).chmod(mode)
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},library")
    project.git("config", "core.sparseCheckout", "true")
    before, said = project.snapshot(), project.json("doctor")
    assert {each["code"] for each in said["warnings"] if each["fix"]} == {
        *("check_program_missing", "dirty_tree", "git_hook", "git_hook_ignored"),
        *("sparse_checkout", "submodules", "submodules_missing"),
    }
    assert (said["ok"], project.snapshot()) == (True, before)
    project.git("config", "user.name", "")
    assert "warning: git has no name" in project.run("doctor").stdout


@pytest.mark.parametrize(
    ("command", "programs"),
    [
        ("A=1 .venv/bin/pytest -q 2>&1 | tee 'a; b'", [".venv/bin/pytest", "tee"]),
        ("if test -f a; then make; fi && (npm test)\nmypy", ["make", "npm", "mypy"]),
        ("make && . venv/bin/activate && pytest", ["make"]),
        ("$RUNNER a; echo $(date) b; f() { a; }", ["date"]),
        ("echo 'unclosed", []),
    ],
)
def test_a_checks_programs_are_read_only_as_far_as_is_evident(command, programs):
    assert programs_of(command) == programs


@pytest.mark.parametrize(
    ("careless", "repair", "said"),
    [
        (
            "git commit -q --allow-empty -m x; git switch -q --detach HEAD~; "
            "git merge -q --no-ff --no-commit HEAD@{1}",
            "git merge --abort",
            "A git merge is unfinished",
        ),
        ("git init -q lib; touch lib/x", "rm -rf lib/.git", "the work in lib"),
    ],
)
def test_a_worker_repairs_its_worktree_and_its_check_adds_nothing(tmp_path, careless, repair, said):
    project = Project(tmp_path)
    check = "echo $$ > report; test -f app"
    project.write(
        "turnkeep.toml", goal(outcomes=[outcome("app", check=check)], turn={"commit": True})
    )
    project.git("add", ".")
    project.git("commit", "-qm", "Start")
    project.json("apply")
    agent = f"if test -f app; then {repair}; else {careless}; touch app; fi"
    assert said in project.run("run", "--workers", "1", "--host-command", agent).stdout
    held = project.git("ls-tree", "-r", "--name-only", "turnkeep/demo").split()
    assert set(held) - {"lib/x"} == {"app", "turnkeep.toml"}
