import pytest

from turnkeep.adapters.home import Home
from turnkeep.adapters.machine import LocalMachine
from turnkeep.adapters.plans.local import LocalPlans
from turnkeep.core.base.problem import BadInput
from turnkeep.core.ports.plans import MAX_PLAN_BYTES


@pytest.fixture
def plans(tmp_path):
    return LocalPlans(LocalMachine(Home(tmp_path / "state")))


def test_plans_are_found_where_their_tools_keep_them(plans, tmp_path):
    project = tmp_path / "a [b]"
    files = {
        "prd.json": "{",
        ".beads/issues.jsonl": "",
        "specs/001-x/tasks.md": "",
        "TODO.md": "- [ ] a",
        "PLAN.md": "Only prose.",
        "tasks.json": '{"version": "2.0.0", "tasks": [{"label": "build"}]}',
    }
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    assert plans.find(str(project)) == [str(project / name) for name in list(files)[:4]]


def test_a_refusal_names_the_file(plans, tmp_path):
    path = tmp_path / "prd.json"
    with pytest.raises(BadInput, match=r"no file .*prd\.json"):
        plans.read(str(path))
    path.write_text('{"userStories": [')
    with pytest.raises(BadInput, match=r"prd\.json: .*line 1"):
        plans.read(str(path))
    with path.open("wb") as file:
        file.truncate(MAX_PLAN_BYTES + 1)
    with pytest.raises(BadInput, match="64 MiB"):
        plans.read(str(path))


def test_a_beads_database_is_told_to_export_first(plans, tmp_path):
    folder = tmp_path / ".beads"
    (folder / "embeddeddolt").mkdir(parents=True)
    (folder / "beads.db").write_bytes(b"SQLite format 3\0")
    for path in folder, folder / "issues.jsonl", folder / "beads.db":
        with pytest.raises(BadInput) as caught:
            plans.read(str(path))
        assert "bd export" in caught.value.fix
    (folder / "issues.jsonl").write_text('{"id": "a", "title": "Old"}')
    assert "out of date" in plans.read(str(folder / "issues.jsonl")).warnings[0]
