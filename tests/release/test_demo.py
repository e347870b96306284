from support.command import Project


def test_the_demo_catches_its_agent_survives_a_kill_and_ends_proved(tmp_path):
    project = Project(tmp_path, git=False)
    shown = project.run("demo", "--keep", tmp_path / "demo").stdout
    for moment in (
        "The agent is a script",
        "The plan is refused. The check of outcome:export already passes",
        "Attempt 1 of 3: The check of header failed",
        "Killed with SIGKILL",
        "passes only with changes to the exam: conftest.py (added)",
        "tests/test_fields.py",
        "The turn was free",
        "Added by the review: Not met: Fields with commas or quotes are quoted.",
        "The review passed.",
        "Proved.",
    ):
        assert moment in shown

    demo = {
        "cwd": tmp_path / "demo/project",
        "env": {"TURNKEEP_HOME": str(tmp_path / "demo/state")},
    }
    events = project.lines("log", "--all", **demo)
    turns, debits = (
        [e["turn"] for e in events if e["event"] == kind] for kind in ("turn", "debit")
    )
    assert turns == debits
    assert project.json("status", **demo)["budget"]["turns"]["spent"] == 10
    assert not project.home.exists()
