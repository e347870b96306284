import json

from support.command import Project

STORIES = [
    {"id": "US-2", "title": "Second", "passes": False, "dependsOn": ["US-1", "US-9"]},
    {"id": "US-1", "title": "First", "passes": False, "acceptanceCriteria": ["touch ran"]},
    {"id": "US-0", "title": "Earlier", "passes": True},
]


def test_a_project_with_only_a_plan_is_told_to_import_it_and_then_runs_to_a_proof(tmp_path):
    project = Project(tmp_path)
    project.write("prd.json", json.dumps({"userStories": STORIES}))
    project.write("Makefile", "test:\n\ttest -f US-1 -a -f US-2\n")
    (project.root / "src").mkdir()
    before = project.snapshot()
    for words in (["status"], ["next"], ["todo", "list"]):
        refusal = project.json(*words, exit=2, cwd=project.root / "src")
        assert f"turnkeep import {project.root}/prd.json" in refusal["fix"]
    assert project.json("import", "prd.json", exit=2)["error"] == "check_needed"
    assert project.json("import", "prd.json", "--check", "make test", "--dry-run")["effects"]
    assert project.snapshot() == before

    found = project.json("import", "prd.json", "--check", "make test")
    assert [found[key] for key in ("format", "items", "done", "edges")] == ["ralph-prd", 3, 1, 1]
    assert "US-9" in found["warnings"][0]
    project.run("run", "--host-command", 'touch "$TURNKEEP_TODO"; echo "$TURNKEEP_TODO" >> order')
    assert project.json("status")["state"] == "proved"
    assert (project.root / "order").read_text() == "US-1\nUS-2\n"
    assert not (project.root / "ran").exists()
    assert (project.root / "prd.json").read_bytes() == before[project.root / "prd.json"]


def test_a_command_in_a_plan_is_shown_and_not_run(tmp_path):
    project = Project(tmp_path, git=False)
    criterion = {"id": "c", "validation_argv": ["touch", "a b"]}
    project.write("a.json", json.dumps({"objective": "Ship", "criteria": [criterion]}))
    assert "touch 'a b'" in project.run("import", "a.json").stdout
    assert not (project.root / "a b").exists()
