"""A turn's page tells the whole turn."""

import re

import pytest
from playwright.sync_api import expect

from cli.web.goals import Ledger
from support.goals import goal, outcome
from support.hosted import HostedProject
from support.provider import Provider, shell, structured
from support.real_hosts import HOSTS


def ledger_of(project, check="true", todos=1, **keys):
    planned = [{"id": f"n{n}", "title": f"Part {n}", "check": check} for n in range(todos)]
    name = re.sub("[^a-z0-9]", "", project.root.name)[-24:]
    ledger = Ledger(project, name, goal(*planned, id=name, **keys))
    project.git("add", "."), project.git("commit", "-qm", "Start")
    return ledger


def lines(page, kind):
    return [line.rstrip("\n") for line in page.locator(f".diff .{kind}").all_text_contents()]


@pytest.mark.parametrize("name", HOSTS)
def test_each_attempt_of_a_real_host_has_its_output_note_checks_and_diff(
    name, site, visit, tmp_path
):
    steps = [
        *(shell("sh tool.sh"), structured({"result": "done", "note": "A first try."})),
        *(shell("sh tool.sh"), structured({"result": "blocked", "question": "Which name?"})),
    ]
    with Provider(steps) as provider:
        project = HostedProject(name, tmp_path, provider)
        project.env["TURNKEEP_HOME"] = str(site.folder / "state")
        # Claude Code may run only the goal's checks, so the agent works through one.
        project.write(
            "tool.sh",
            '[ -z "$TURNKEEP_CAPTURE" ] || { [ -f first ] && echo two > second; echo 1 > first; }',
        )
        checks = [outcome("there", check="ls made"), outcome("tool", check="sh tool.sh")]
        project.apply(goal(id=name, outcomes=checks))
        events = project.lines("run", "--host", name, exit=12)
    turn = next(event["turn"] for event in events if event.get("turn"))
    project.json("answer", "g1", "Call it made.")

    page = visit(site, f"/goals/{name}/turns/{turn}")
    expect(page.locator(".attempt h2 .badge")).to_have_text(["Failed", "Asked you"])
    first, second = page.locator(".attempt").all()
    for attempt in first, second:
        expect(attempt.get_by_role("group", name="The agent’s output")).to_have_count(1)
        expect(attempt.get_by_role("group", name="The agent’s output")).to_contain_text("tool.sh")
    expect(first.locator(".note")).to_have_text("A first try.")
    expect(first.get_by_role("group", name="check of outcome:there")).to_contain_text("No such")
    expect(first.locator(".diff .added")).to_have_text(["+1"])
    expect(second.locator(".asked, .note")).to_have_text(["Which name?", "Call it made."])
    expect(second.locator(".diff .added")).to_have_text(["+two"])
    expect(page.locator("#diff .path")).to_have_text(["first", "second"])


def test_a_long_output_is_marked_as_cut_and_its_log_is_a_link_to_clean_text(site, project, visit):
    codes = r"\033]8;;https://x.invalid\033\\a link\033]8;;\007 \033(B\033[mplain \033[1;31mred"
    project.write("check.sh", f"seq 3000; printf '{codes}\\n'; test -f made")
    ledger = ledger_of(project, "sh check.sh")
    turn = ledger.take_turn()
    project.write("made", "")
    ledger.finish()

    page = visit(site, ledger.path_of(turn))
    for attempt in "#attempt-1", "#attempt-2":
        shown = page.locator(f"{attempt} .terminal").first.inner_text().splitlines()
        assert shown[:2] == ["$ sh check.sh", "[Earlier output is cut.]"]
        assert shown[-2:] == ["3000", "a link plain red"]
    page.get_by_role("link", name="The whole log").first.click()
    assert page.inner_text("body").splitlines() == [*map(str, range(1, 3001)), "a link plain red"]


def test_a_checks_failing_tests_are_named(site, project, visit):
    project.write("test_it.py", "def test_sum():\n    print('x' * 900)\n    assert 1 + 1 == 3\n")
    ledger = ledger_of(project, "python -m pytest -q -p no:cacheprovider")
    page = visit(site, ledger.path_of(ledger.take_turn()))
    expect(page.locator("#attempt-1 .terminal")).to_contain_text(re.compile("FAILED .*test_sum"))
    expect(page.locator(".attempt h2 .badge")).to_have_text(["Failed", "Working"])


def test_every_kind_of_turn_has_its_diff_and_leads_to_its_neighbours(site, project, visit):
    ledger = ledger_of(project, "test -f made", todos=3, turn={"attempts": 1})
    first = ledger.take_turn(shell="echo failed > a")
    ledger.take_turn("wait", until="2h", shell="echo waited > b")
    ledger.take_turn(shell="echo committed > made; git add made; git commit -qm Mine")

    page = visit(site, ledger.path_of(first))
    expect(page.get_by_role("link", name="Previous")).to_have_count(0)
    for state, line in ("Failed", "+failed"), ("Had to wait", "+waited"), ("Done", "+committed"):
        expect(page.locator("#state .badge")).to_have_text(state)
        expect(page.locator(".diff .added")).to_have_text([line])
        if state != "Done":
            page.get_by_role("link", name="Next").click()
    expect(page.get_by_role("link", name="Next")).to_have_count(0)
    page.get_by_role("link", name="Previous").click()
    expect(page.locator("#attempt-1")).to_contain_text("Waiting until")

    page.goto(site.origin + ledger.path)
    expect(page.locator("#changes .path")).to_have_text(["a", "b", "made"])
    page.locator("#changes summary").last.click()
    expect(page.locator(".diff .added")).to_have_text(["+committed"])


def test_a_huge_file_hides_no_other_and_each_opens_by_itself(site, project, visit):
    ledger = ledger_of(project)
    work = "seq -f %0999g 400 > a-huge; for name in b 'c*' c2 $(seq 900 930); do "
    page = visit(
        site, ledger.path_of(ledger.take_turn(shell=f'{work}echo "$name" > "$name"; done'))
    )
    expect(page.locator(".diff")).to_have_count(0)
    page.get_by_role("link", name="5 more files").click()
    expect(page.locator(".path")).to_have_text(["930", "a-huge", "b", "c*", "c2"])
    page.get_by_text("c*", exact=True).click()
    expect(page.locator(".diff .added")).to_have_text(["+c*"])
    page.get_by_text("a-huge").click()
    expect(page.get_by_text("This is only its start")).to_be_visible()


def test_a_diff_is_as_git_shows_it_and_a_collected_turn_says_so(site, project, visit):
    project.write("отчёт.sql", "-- a comment\nkept\r\ndos\r\n")
    ledger = ledger_of(project, todos=2, turn={"commit": True})
    turn = ledger.take_turn(shell=r"printf '++ more\nkept\r\nDOS\r\n' > отчёт.sql")
    ledger.take_turn(shell="touch later")
    page = visit(site, ledger.path_of(turn))

    def assert_as_git_shows_it(where):
        header = "diff --git a/отчёт.sql b/отчёт.sql"
        expect(page.locator(f"{where} .diff .file")).to_have_text(header)
        assert lines(page, "removed") == ["--- a comment", "-dos^M"]
        assert lines(page, "added") == ["+++ more", "+DOS^M"]
        assert lines(page, "kept") == [" kept"]

    assert_as_git_shows_it("#attempt-1")
    expect(page.locator("#collected")).to_have_count(0)
    project.run("store", "gc", "--older-than", "0s")
    page.reload()
    expect(page.locator("#collected")).to_contain_text("This turn was collected")
    expect(page.locator("#given .empty")).to_have_text("It was collected.")
    assert_as_git_shows_it("#diff")


def test_progress_whose_own_check_failed_is_not_shown_as_passed(site, project, visit):
    ledger = ledger_of(project, "test -f made")
    page = visit(site, ledger.path_of(ledger.take_turn("progress", shell="touch half")))
    for badges in "#state .badge", ".attempt .badge":
        expect(page.locator(badges)).to_have_text(["Progress", "Check failing"])
    page.goto(site.origin + ledger.path)
    expect(page.locator("#events")).to_contain_text("Check failing")
    expect(page.locator("#todo-n0 .badge")).to_have_text("Failing")


def test_a_turn_is_undone_after_asking_and_a_run_can_follow(site, project, visit):
    ledger = ledger_of(project, "test -f made")
    page = visit(site, ledger.path_of(ledger.take_turn(shell="echo wrong > made")))
    page.get_by_label("What the next turn should know").fill("Not like that.")
    page.get_by_role("button", name="Undo this turn").click()
    expect(page.get_by_role("dialog")).to_contain_text("changes to 1 file")
    assert (project.root / "made").exists()
    page.get_by_role("dialog").get_by_role("button", name="Undo this turn").click()

    expect(page.locator("#state .badge")).to_have_text(["Done", "Undone"])
    assert not (project.root / "made").exists()
    project.run("run", "--host-command", "grep -q 'Not like that' && touch made app")
