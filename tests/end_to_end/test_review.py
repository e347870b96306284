"""The review through the installed command: with a command host, and with the real hosts."""

import json

import pytest

from support.command import Project
from support.goals import goal, outcome, spent
from support.hosted import HostedProject
from support.processes import is_alive, pid_in
from support.provider import Provider, say, shell, structured

APP = outcome("app", requirements=["It is <finished>."])
WORKER = """echo "$TURNKEEP_TODO" > app; echo '{"summary": "TRUST ME"}' > "$TURNKEEP_RESULT" """


def report(met):
    verdict = {"outcome": "app", "requirement": 1, "met": met, "evidence": "Ask @app."}
    return {"verdicts": [verdict], "findings": []}


def start(project, **keys):
    """The reviewer keeps all that it can see, edits the code, and passes the second try."""
    seen, script = project.folder / "seen", project.folder / "reviewer.sh"
    script.write_text(
        f'''{{ cat - "$TURNKEEP_CAPTURE"; git log --all; echo "as $TURNKEEP_ROLE"; }} >> "{seen}"
        if grep -q review-1 app; then echo '{json.dumps(report(True))}'
        else echo '{json.dumps(report(False))}'; fi > "$TURNKEEP_RESULT"
        echo edited > app'''
    )
    review = {"command": f'sh "{script}"'} | keys.pop("review", {})
    project.apply(goal(outcomes=[APP], review=review, **keys))
    project.git("add", "-A")
    project.git("commit", "-qm", "Start")
    return seen


@pytest.mark.parametrize("options", [[], ["--workers", "2"]])
def test_a_run_is_vetoed_puts_that_right_and_is_proved(tmp_path, options):
    project = Project(tmp_path)
    seen = start(project, turn={"commit": True})
    assert "(reviewed as met)" in project.run("run", "--host-command", WORKER, *options).stdout
    assert seen.read_text().count("as review\n") == 2
    assert ("+outcome:app" in seen.read_text(), "TRUST ME" in seen.read_text()) == (True, False)
    if options:
        project.git("merge", "-q", "turnkeep/demo")
    status = project.json("status")
    assert (status["state"], spent(status), status["review"]["state"]) == ("proved", 4, "passed")
    assert (project.root / "app").read_text() == "review-1\n"
    assert list(project.home.glob("copies/*/*")) == []
    project.run("doctor")


def test_an_agent_that_drives_itself_is_reviewed_and_a_person_overrules_the_review(tmp_path):
    project = Project(tmp_path)
    start(project, review={"rounds": 1})
    project.run("next")
    project.write("app", "half")
    project.run("done")
    before = project.snapshot()
    assert "assumed=pass" in project.run("review", "--dry-run").stdout
    assert project.snapshot() == before
    assert project.json("pr", "--no-push")["draft"]
    assert project.json("next", exit=12)["decision"] == "needs_person"
    assert "nothing was spent" in project.run("review", exit=3).stdout

    project.shell(project.json("status")["review"]["approve"])
    project.run("next", exit=10)
    assert not project.json("pr", "--no-push")["draft"]
    shown = project.run("report").stdout
    assert "A person approved g1, though the review did not pass." in shown
    assert r"- It is &lt;finished\>. **Unmet.**" in shown


def test_stop_ends_a_review_and_its_reviewer(tmp_path):
    project = Project(tmp_path)
    project.write("app", "made")
    start(project, review={"command": f"echo $$ > {tmp_path}/host; exec sleep 60"})
    with project.start("review") as review:
        host = pid_in(tmp_path / "host")
        assert [each["pid"] for each in project.json("stop")["stopped"]] == [review.pid]
        assert (review.wait(), is_alive(host)) == (130, False)


def test_checks_that_passed_before_any_work_say_so_first(tmp_path):
    project = Project(tmp_path)
    project.write("app", "there already")
    project.apply(goal(outcomes=[APP]))
    for command in (["run", "--host-command", "false"], ["status"], ["report"]):
        shown = project.run(*command).stdout
        assert "they do not test the objective" in shown.partition("\n")[0]
        assert "turnkeep plan" in shown
        assert "examined beyond its outcome's check" in shown


@pytest.mark.parametrize("name", ["codex", "claude", "qwen"])
def test_a_real_host_reviews_in_a_copy_and_is_told_of_an_incomplete_review(tmp_path, name):
    def answer(value):
        return [structured(value), *([say("Done.")] if name == "qwen" else [])]

    check = "sh tool.sh"
    steps = [shell(check), *answer({"verdicts": [], "findings": []}), *answer(report(True))]
    with Provider(steps) as provider:
        project = HostedProject(name, tmp_path, provider)
        project.write("tool.sh", 'if [ "$TURNKEEP_ROLE" ]; then touch edited; pwd; fi; test -f app')
        project.apply(goal(outcomes=[APP | {"check": check}], review={"name": name}))
        project.run("run", "--host-command", WORKER)
    first, last = provider.requests[0], provider.requests[-1]
    assert ("It is <finished>." in first.text, "TRUST ME" in last.text) == (True, False)
    assert "/copies/" in provider.requests[1].output
    assert "Requirement 1 of app has no verdict." in last.text
    assert last.text.count("## How to review") == 1
    assert not (project.root / "edited").exists()
    status = project.json("status")
    assert (status["state"], spent(status)) == ("proved", 2)
    assert spent(status, "tokens") == provider.sent.total
