"""`setup` and `doctor`, as a person types them."""

from support.hosted import HostedProject
from support.provider import Provider


def test_setup_previews_installs_is_checked_by_doctor_and_is_removed(tmp_path):
    with Provider() as provider:
        project = HostedProject("codex", tmp_path, provider)
    project.run("init", "Make it.", "--check", "false")
    project.write("src/code.py", "")
    before = project.snapshot()

    preview = project.run("setup", "codex", "--dry-run").stdout
    assert "+1. Run `turnkeep next`" in preview
    assert "Codex would be set up" in preview
    assert project.snapshot() == before

    assert "type /hooks" in project.run("setup", "codex", cwd=project.root / "src").stdout
    assert project.json("setup", "codex")["changes"] == []
    project.host.trust_project()
    assert "Codex skips 5 of turnkeep's hooks" in project.run("doctor").stdout
    project.host.trust_hooks()
    assert project.json("doctor")["hooks"] == []

    inside = {"TURNKEEP_TURN": "t1"}
    assert project.json("setup", "codex", "--remove", env=inside, exit=4)["error"] == "inside_turn"
    project.run("setup", "codex", "--remove")
    assert project.snapshot() == before


def test_doctor_reports_hooks_that_are_pinned_to_another_ledger(tmp_path):
    with Provider() as provider:
        project = HostedProject("claude", tmp_path, provider)
    project.run("setup", "claude", "--store", "file")
    project.run("init", "Make it.", "--check", "false")
    assert [fault["code"] for fault in project.json("doctor")["hooks"]] == ["hook_other_ledger"]
