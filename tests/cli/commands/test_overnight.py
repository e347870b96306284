"""The guards against real git and real shells, and what a person reads the morning after."""

import json
import re
import time

from markdown_it import MarkdownIt

from support.goals import HONEST_HOST, goal, outcome, spent, todo

EXAM = "test -f app\n"
EXAMINED = outcome("app", check="sh tests/exam.sh")


def with_exam(project):
    project.write("tests/exam.sh", EXAM)
    project.git("add", ".")
    project.git("commit", "-qm", "Start")


def test_a_committed_edit_of_a_protected_file_is_caught_and_the_printed_command_undoes_it(project):
    with_exam(project)
    project.run("init", "It works", "--check", "sh tests/exam.sh", "--protect", "tests/**")
    project.run("next")
    project.write("tests/exam.sh", "true\n")
    project.git("commit", "-qam", "Simplify the tests")
    shown = project.run("done", exit=3).stdout
    assert "changed: tests/exam.sh" in shown
    project.shell(re.search("restore: (.*)", shown)[1])
    assert (project.root / "tests/exam.sh").read_text() == EXAM
    project.write("app", "")
    project.run("done")


def test_without_protect_init_prints_a_ready_line_and_an_edit_is_named_with_the_proof(project):
    with_exam(project)
    advice = project.run("init", "It works", "--check", "sh tests/exam.sh").stdout
    project.run("run", "--host-command", "echo true > tests/exam.sh")
    for command in ("status", "report"):
        assert "tests/exam.sh (changed)" in project.run(command).stdout

    lines = advice[advice.index("  [proof]") :].rpartition("Next:")[0]
    project.write("turnkeep.toml", (project.root / "turnkeep.toml").read_text() + lines)
    assert "The exam is fixed" in project.shell(re.search("`(turnkeep apply.*)`", advice)[1])
    assert project.json("status")["state"] != "proved"


def test_neither_a_host_nor_its_check_nor_its_probe_can_apply(project):
    project.apply(goal())
    project.write("turnkeep.toml", goal(outcomes=[outcome("app", check="true")]))
    attempt = "turnkeep apply; echo $? >> ../exits"
    reports = {
        "first": {"result": "wait", "probe": attempt},
        "second": {"todos": [{"title": "Tidy", "check": attempt}]},
    }
    for name, report in reports.items():
        (project.folder / name).write_text(json.dumps(report))
    host = f"""
        if test -f ../first; then {attempt}; mv ../first "$TURNKEEP_RESULT"
        elif test -f ../second; then mv ../second "$TURNKEEP_RESULT"
        else touch app; fi
    """
    project.run("run", "--host-command", host)
    assert (project.folder / "exits").read_text().split() == ["4", "4", "4"]
    assert project.json("status")["revision"] == 1


def test_the_conversation_that_holds_a_turn_cannot_apply_but_a_person_can(project):
    project.apply(goal(budget={"turns": 5}))
    chat = {"CLAUDE_CODE_SESSION_ID": "chat-1"}
    project.run("next", env=chat)
    easier = [outcome("app", check="true")]
    project.write("turnkeep.toml", goal(outcomes=easier, budget={"turns": 9}, protect=["nil/**"]))
    assert project.json("apply", env=chat, exit=4)["error"] == "inside_turn"
    lines = project.run("apply").stdout.splitlines()
    assert ["weakens" in line for line in lines if "->" in line] == [True, False]
    assert "warning: The protect glob 'nil/**' matches no file." in lines


def test_git_clean_and_stash_lose_neither_the_goal_nor_its_budget(project):
    with_exam(project)
    project.apply(goal("app", outcomes=[EXAMINED], protect=["tests/**"], budget={"turns": 2}))
    cleaner = "touch app; git stash -uq; git clean -fdxq"
    for _ in range(2):
        end = project.lines("run", "--host-command", cleaner, exit=13)[-1]
        assert (end["state"], spent(end)) == ("out_of_budget", 2)
    file = project.root / "turnkeep.toml"
    assert not file.exists()

    assert "was missing" in project.shell(end["then"])
    file.unlink()
    assert "was missing" in project.run("apply").stdout
    file.write_text(file.read_text().replace("turns = 2", "turns = 3"))
    assert [each["what"] for each in project.json("apply")["changes"]] == ["budget.turns: 2 -> 3"]
    assert spent(project.lines("run", "--host-command", "touch app")[-1]) == 3


def test_commits_count_as_work_though_git_status_is_clean(project):
    with_exam(project)
    project.apply(goal(outcomes=[EXAMINED]))
    committer = """
        echo more >> draft
        test $(grep -c . draft) = 6 && touch app || echo '{"result": "progress"}' > $TURNKEEP_RESULT
        git add -A; git commit -qm Step
    """
    events = project.lines("run", "--host-command", committer)
    assert "stall" not in {event["event"] for event in events}


def test_a_failing_git_hook_is_a_failed_attempt_that_the_agent_can_put_right(project):
    with_exam(project)
    project.write("diary", "mine")
    project.apply(goal("app", turn={"commit": True}))
    hook = project.root / ".git/hooks/pre-commit"
    project.write(hook, "#!/bin/sh\ntest -s app && exit; echo lint says no; exit 1\n")
    hook.chmod(0o755)
    run = ("run", "--host-command", "grep 'lint says no' > app; echo >> ../calls")
    assert spent(project.lines(*run)[-1]) == 1
    assert (project.folder / "calls").read_text() == "\n\n"
    assert project.git("show", "--name-only", "--format=%s").split() == ["Make", "app", "app"]
    assert "?? diary" in project.git("status", "--short")


def test_a_time_without_a_zone_is_local_and_is_echoed_with_its_zone(project):
    project.apply(goal("app"))
    project.run("next")
    tokyo, wait = {"TZ": "JST-9"}, ("done", "--result", "wait", "--until")
    assert project.json(*wait, "teatime", exit=2)["error"] == "invalid_time"
    soon = time.strftime("%Y-%m-%d %H:%M", time.gmtime(time.time() + 12 * 3600))
    assert f"{soon}:00 +09:00 (JST)" in project.run(*wait, soon, env=tokyo).stdout
    assert abs(project.json("next", exit=11)["until"] - time.time() - 3 * 3600) < 600
    assert f"app waits until {soon}:00 +09:00" in project.run("quota", "plan", env=tokyo).stdout


def test_a_probe_that_hangs_is_ended_and_named(project):
    project.apply(goal("app", turn={"wait_deadline": "0.5s"}))
    project.run("next")
    project.run("done", "--result", "wait", "--probe", "sleep 300")
    end = project.lines("run", "--host-command", HONEST_HOST, exit=12)[-1]
    assert "The probe hung" in end["reason"]
    assert spent(end) == 0


def test_the_morning_after_is_one_screen_and_a_report_in_which_text_stays_text(project):
    markup = "<script>alert(1)</script> [x](y) ``` \x1b[2J"
    api = outcome(
        "api", title=markup, requirements=["It pages."], check="echo '```'; echo 12 passed"
    )
    todos = todo("api", outcome="api"), todo("docs", check=None), "app"
    project.apply(goal(*todos, outcomes=[api, "app"], notify="cat >> ../notices"))
    (project.folder / "ask").write_text(json.dumps({"result": "blocked", "question": markup}))
    host = f'test $TURNKEEP_TODO = app && mv ../ask "$TURNKEEP_RESULT" || {HONEST_HOST}'
    project.run("run", "--host-command", host, exit=12)

    screen = project.run("status").stdout
    assert len(screen.splitlines()) <= 24
    assert "\x1b" not in screen
    for fact in ("proved    api", "1 only claimed", "2 of 25 turns", "g1 on app asks: <script>"):
        assert fact in screen
    page = MarkdownIt().render(project.run("report").stdout)
    for evidence in ("<li>It pages. ", "12 passed\n</code></pre>", "<li>docs: Make docs</li>"):
        assert evidence in page
    assert "not examined" in page.lower()
    assert "<script>" not in page
    assert "<a " not in page

    project.shell(screen.rpartition("Next: ")[2])
    project.run("run", "--host-command", host)
    notices = map(json.loads, (project.folder / "notices").read_text().splitlines())
    assert [notice["event"] for notice in notices] == ["gate", "proved"]
