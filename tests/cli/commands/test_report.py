"""`report`, `status` and `log --turn` tell a reviewer what happened."""

from support.command import Project
from support.goals import goal, outcome

HOST = """if grep -q Semicolons; then
  echo "writing the app"; touch app; git rm -q old; echo KEY=1 > .env
  echo '{"summary": "Add the app", "note": "It is <small>."}' > "$TURNKEEP_RESULT"
else echo '{"result": "blocked", "question": "Which separator?"}' > "$TURNKEEP_RESULT"; fi"""


def test_the_report_has_what_a_reviewer_needs(tmp_path):
    project = Project(tmp_path)
    project.write("old", "to go")
    project.git("add", ".")
    project.git("commit", "-qm", "Start")
    for requirements in ["It exists.", "It is fast."], ["It exists."]:
        project.apply(
            goal(outcomes=[outcome("app", requirements=requirements)], turn={"commit": True})
        )
    project.run("run", "--host-command", HOST, exit=12)
    project.run("answer", "g1", "Semicolons.")
    project.run("run", "--host-command", HOST)

    report = project.run("report").stdout
    for line in (
        "- It exists.",
        "The check of outcome:app passed.",
        '- Revision 2: outcome app: requirements: "It is fast." removed',
        "## Left out of the commits\n\n- .env: ",
        "- added: app\n- deleted: old",
        f"- {project.git('rev-parse', 'HEAD')[:12]} Add the app",
        r"It is &lt;small\>.",
        "- g1: Which separator? Answer: Semicolons.",
        "- Spent: 1 of 25 turns",
    ):
        assert line in report
    status = project.run("status").stdout
    assert "Changed   3 files: 2 added, 1 deleted\nLeft out  .env: " in status
    turn = project.json("report")["commits"][0]["turn"]
    assert "# Host call 1\nwriting the app" in project.run("log", "--turn", turn).stdout
