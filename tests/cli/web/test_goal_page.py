"""A goal's page puts first what needs the person, and lets them act on it."""

import json
import shutil
import signal

from playwright.sync_api import expect

from cli.web.goals import Ledger
from support.browser import accessibility_faults, serving
from support.command import Project
from support.goals import goal, outcome
from support.processes import eventually

PHONE = {"width": 390, "height": 800}
MINE = {"id": "mine", "title": "Sign the contract", "owner": "person"}


def ledger_of(project, name, *todos, **keys):
    return Ledger(project, name, goal(*todos, id=name, **keys))


def steps(count, **keys):
    return [{"id": str(n), "title": f"Step {n}", **keys} for n in range(1, count + 1)]


def listed(page):
    page.wait_for_load_state()
    return page.locator("#todo-rows .row .facts > .id:first-child").all_text_contents()


def confirm(page, name):
    page.get_by_role("dialog").get_by_role("button", name=name).click()


def press(page, role, name):
    """By keyboard alone: Tab to it, then Enter."""
    tab_to(page, page.get_by_role(role, name=name))
    page.keyboard.press("Enter")


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(80):
        if target.evaluate("it => it === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {target}.")


def test_from_a_phone_a_change_is_approved_the_budget_raised_and_a_run_started(
    site, project, visit
):
    project.write("tests/check.sh", "test -f apq\n")
    host = """
        if grep -q apq tests/check.sh; then echo 'test -f app' > tests/check.sh
            echo '{"result": "blocked", "question": "Is apq a typo?"}' > "$TURNKEEP_RESULT"
        else touch app; fi
    """
    keys = {"proof": {"exam": "fixed"}, "budget": {"turns": 1}, "host": {"command": host}}
    checks = [outcome("app", check="sh tests/check.sh")]
    ledger = ledger_of(project, "phone", outcomes=checks, **keys)
    project.run("run", exit=12)

    page = visit(site.phone, ledger.path, refusals=True)
    page.set_viewport_size(PHONE)
    expect(page.locator(".question")).to_have_text("Is apq a typo?")
    expect(page.locator(".gate .removed, .gate .added")).to_have_text(
        ["-test -f apq", "+test -f app"]
    )
    reasons = page.locator("#obstacles .badge")
    expect(reasons).to_have_text(["Needs you", "Out of budget", "No run"])
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert accessibility_faults(page) == []

    press(page, "button", "Approve this change")
    expect(page.locator(".gate")).to_have_count(0)
    tab_to(page, page.get_by_label("Turns"))
    page.keyboard.type("0\n")
    expect(page.locator("#budget:not([aria-busy]) .error")).to_contain_text("below the 1 turns")
    page.keyboard.press("Backspace")
    page.keyboard.type("5\n")
    expect(reasons).to_have_text(["No run"])
    press(page, "button", "Start a run")
    expect(page.locator("#state .badge")).to_have_text("Proved")
    assert "turns = 5" in (project.root / "turnkeep.toml").read_text()


def test_a_dead_run_is_seen_and_another_is_started_and_stopped(site, project, visit):
    ledger = ledger_of(project, "dead", host={"command": "echo At work; exec sleep 120"})
    page = visit(site, ledger.path)
    try:
        with project.start("run") as run:
            try:
                expect(page.locator("#workers .terminal")).to_have_text("At work")
            finally:
                run.send_signal(signal.SIGKILL)
        expect(page.locator("#state .badge")).to_have_text("Interrupted")
        expect(page.locator("#obstacle-run code")).to_have_text("turnkeep run --goal dead")
        expect(visit(site, "/goals").locator("#goal-dead .badge")).to_have_text("Interrupted")

        page.bring_to_front()
        page.get_by_role("button", name="Start a run").click()
        expect(page.locator("#state .badge")).to_have_text("Working")
        page.get_by_role("button", name="Stop the run").click()
        confirm(page, "Stop the run")
        expect(page.locator("#toast")).to_contain_text("Stopped")
        assert ledger.status()["running"] is False
    finally:
        project.run("stop", exit=None)


def test_a_host_that_cannot_run_and_a_lost_alert_are_shown(site, project, visit):
    ledger = ledger_of(project, "hostless", host={"command": "no-such-agent"}, notify="false")
    page = visit(site, ledger.path, refusals=True)
    page.get_by_role("button", name="Start a run").click()
    expect(page.locator("#state .badge")).to_have_text("Stopped")
    expect(page.locator("#reason")).to_contain_text("no-such-agent")
    expect(page.locator("#cautions")).to_contain_text("1 alert not delivered")


def test_a_goal_file_is_approved_only_as_it_was_shown(site, project, visit):
    project.write("tests/check.sh", "test -f app\n")
    checks = [outcome("app", check="sh tests/check.sh")]
    ledger = ledger_of(project, "edited", outcomes=checks, protect=["tests/**"], stop=["No sudo."])
    file = project.root / "turnkeep.toml"
    file.write_text(file.read_text().replace("No sudo.", "No rm."))
    project.write("tests/check.sh", "test -s app\n")

    page = visit(site, ledger.path, refusals=True)
    page.get_by_role("link", name="Look it over").click()
    expect(page.locator("#proposed li").first).to_have_text(
        'stop: "No sudo." removed Weakens the goal'
    )
    expect(page.locator(".diff .added")).to_have_text(['+stop = ["No rm."]', "+test -s app"])
    assert accessibility_faults(page) == []
    for path, text in ("tests/check.sh", "true\n"), (file, file.read_text().replace("rm", "dd")):
        project.write(path, text)
        page.get_by_role("button", name="Approve").click()
        expect(page.locator("#apply .error")).to_contain_text("changed since it was shown")
        assert ledger.status()["revision"] == 1
        page.reload()
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#toast")).to_have_text("Approved revision 2.")
    expect(page.locator("#unapproved")).to_have_count(0)


def test_a_plan_is_approved_beside_its_tests_and_its_review_is_shown(site, project, visit):
    requirements = ["It starts.", "It stops."]
    plan = {"outcome": [outcome("app", check="sh tests/new.sh", requirements=requirements)]}
    verdicts = [
        {"outcome": "app", "requirement": n, "met": n == 1, "evidence": f"See app:{n}"}
        for n in (1, 2)
    ]
    review = {"verdicts": verdicts, "findings": [{"title": "A stub", "evidence": "It is empty."}]}
    host = f"""case $TURNKEEP_ROLE in
        plan) echo 'test -f app' > tests/new.sh; echo '{json.dumps({"plan": plan})}';;
        review) echo '{json.dumps(review)}';;
        *) touch app; echo '{{}}';;
    esac > "$TURNKEEP_RESULT" """
    project.write("tests/old.sh", "true\n")
    project.run("plan", "Planned", "--host-command", host, exit=12)
    file = project.root / "turnkeep.toml"
    file.write_text(file.read_text().replace("rounds = 3", "rounds = 1"))

    page = visit(site, f"/goals/{project.json('status')['goal']}")
    page.get_by_role("link", name="Look the plan over").click()
    expect(page.locator("#goal-file")).to_contain_text("It stops.")
    expect(page.locator("#exam .path, #exam .diff .added")).to_have_text(
        ["tests/new.sh", "+test -f app"]
    )
    page.get_by_role("button", name="Approve").click()
    standings = page.locator("#requirements .badge")
    expect(standings).to_have_text(["Not examined"] * 2)

    page.get_by_role("button", name="Start a run").click()
    expect(standings).to_have_text(["Unmet", "Met"])
    expect(page.locator("#requirements li").first).to_contain_text("See app:2")
    expect(page.locator("#review .badge")).to_have_text(["Vetoed", "Finding"])
    page.get_by_role("button", name="Accept the result").click()
    confirm(page, "Accept the result")
    expect(page.locator("#state .badge")).to_have_text("Proved")
    page.locator("#review header a").click()
    expect(page.locator("#verdicts .badge")).to_have_text(["Finding", "Met", "Unmet"])


def test_a_long_change_to_the_exam_is_shown_to_its_end(site, project, visit):
    project.write("tests/check.sh", "test -f app\n")
    ledger = ledger_of(project, "long", outcomes=[outcome("app", check="sh tests/check.sh")])
    work = "{ seq -f '# %0999g' 20; echo exit 0; } > tests/check.sh"
    ledger.take_turn("blocked", "May I?", shell=work)
    page = visit(site, ledger.path)
    expect(page.locator(".gate .added").last).to_have_text("+exit 0")

    page.goto(f"{page.url}/approval")
    expect(page.locator("h1")).to_have_text("Nothing to approve")
    page.get_by_role("link", name="Look at those too").click()
    expect(page.locator("#exam .added").last).to_have_text("+exit 0")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#toast")).to_have_text("Approved revision 2.")


def test_a_retry_says_what_will_happen_and_asks(site, project, visit):
    ledger = ledger_of(project, "retries", *steps(2, check="true"), MINE)
    ledger.take_turn(), ledger.ask("Which one?")
    page = visit(site, ledger.path)
    for button, warning in {
        "Hand over mine": "your own todo, and goes to the agent",
        "Retry 1": "loses its proof",
        "Retry 2": "question g1 is closed with no answer",
        "Drop 2": "question g1 is closed",
    }.items():
        page.get_by_role("button", name=button).press("Enter")
        expect(page.get_by_role("dialog")).to_contain_text(warning)
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name=button)).to_be_focused()
    assert ledger.logged("todo") == []

    page.get_by_role("button", name="Retry 1").click()
    assert accessibility_faults(page) == []
    confirm(page, "Retry")
    expect(page.locator("#todo-1 .badge")).to_have_text("Open")


def test_two_clicks_drop_one_todo_and_an_undo_gives_it_back_to_its_owner(site, project, visit):
    ledger = ledger_of(project, "drops", *steps(40), MINE)
    page = visit(site, ledger.path)
    page.get_by_role("button", name="Drop mine").click()
    expect(page.locator("#todo-mine")).to_have_count(0)
    page.mouse.down(), page.mouse.up()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#todo-mine .badge")).to_have_text("Yours to do")
    assert ledger.logged("todo") == ["Dropped.", "Restored."]

    page.get_by_role("button", name="Drop 1", exact=True).press("Enter")
    expect(page.get_by_role("button", name="Undo")).to_be_focused()


def test_a_long_plan_puts_first_what_needs_you_and_can_be_searched(site, project, visit):
    plan = [
        *steps(298),
        MINE,
        {"id": "hard", "title": "Parse", "check": "ls parser", "priority": 1},
    ]
    ledger = ledger_of(project, "plan", *plan, turn={"attempts": 1})
    turn = ledger.take_turn()
    page = visit(site, ledger.path)
    assert listed(page)[:4] == ["mine", "hard", "1", "2"]
    failing = page.locator("#todo-hard")
    expect(failing.locator(".badge")).to_have_text("Failing")
    failing.get_by_text("ls parser", exact=True).click()
    expect(failing.locator(".terminal")).to_contain_text("No such file")
    assert failing.get_by_role("link", name=turn).get_attribute("href") == ledger.path_of(turn)

    page.get_by_role("link", name="Search all 300").click()
    assert listed(page) == [str(n) for n in range(1, 101)]
    for words, only, found in [
        ("STEP 29", "All", ["29", "129", "229", *map(str, range(290, 299))]),
        ("", "Needs you", ["mine"]),
        ("", "Failing", ["hard"]),
        ("ship", "Open", []),
    ]:
        page.get_by_role("searchbox").fill(words)
        page.get_by_label("Show").select_option(label=only)
        with page.expect_navigation():
            page.get_by_role("button", name="Find").click()
        assert listed(page) == found
    page.get_by_text("Add a todo", exact=True).click()
    page.get_by_label("Title").fill("Ship it")
    page.keyboard.press("Enter")
    expect(page.locator("#todo-rows .title")).to_have_text(["Ship it"])


def test_all_goals_have_their_dollars_and_a_moved_folder_is_flagged(site, project, visit):
    ledger = ledger_of(project, "moving", *steps(2), budget={"usd": 5})
    project.run("next"), project.run("done", "--usd", "1.25")
    page = visit(site, "/goals")
    card = page.locator("#goal-moving")
    expect(card).to_contain_text("$1.25 of $5.00")
    expect(card.locator(".badge")).to_have_text(["Ready"])
    shutil.move(project.root, f"{project.root}-moved")
    page.reload()
    expect(card.locator(".badge")).to_have_text(["Ready", "Folder moved"])
    page.goto(site.origin + ledger.path)
    expect(page.locator("#cautions")).to_contain_text("folder is gone")


def test_a_long_note_expands_and_the_page_outlives_a_restart(tmp_path, visit):
    project = Project(tmp_path, git=False)
    ledger = Ledger(project, "restart")
    ledger.take_turn(note=f"{'Long. ' * 100}The end.")
    with serving(project) as served:
        page = visit(served, refusals=True)
        expect(page.get_by_text("The end.")).to_be_hidden()
        page.get_by_text("Show all").click()
        expect(page.get_by_text("The end.")).to_be_visible()
    page.get_by_label("Note for the agent").fill("Kept.")
    page.get_by_role("button", name="Add note").click()
    expect(page.locator("#note .error")).to_contain_text("does not answer")

    with serving(project, "--port", served.port) as again:
        expect(page.locator("#offline")).to_contain_text("restarted. Open its new link")
        visit(again).close()
        expect(page.locator("#offline, #note .error")).to_have_text(["", ""])
        page.get_by_role("button", name="Add note").click()
        assert eventually(lambda: ledger.logged("note")) == ["Kept."]


def test_every_page_is_accessible_in_light_on_a_desk_and_in_dark_on_a_phone(site, project, visit):
    ledger = ledger_of(project, "axe", *steps(3, check="ls made"), MINE, turn={"attempts": 1})
    turn = ledger.take_turn(note="Long. " * 300, shell="echo new > file")
    ledger.ask("Which one?"), ledger.begin()
    page = visit(site)
    paths = [ledger.path + part for part in ("", "/todos", "/changes", "/timeline", "/settings")]
    for path in "/goals", *paths, ledger.path_of(turn):
        page.goto(site.origin + path)
        page.evaluate(
            "document.querySelectorAll('details:not(.part)').forEach(it => it.open = true)"
        )
        expect(page.locator("[data-fetch] > div:empty")).to_have_count(0)
        for size, scheme in ({"width": 1280, "height": 800}, "light"), (PHONE, "dark"):
            page.set_viewport_size(size)
            page.emulate_media(color_scheme=scheme)
            assert accessibility_faults(page) == [], (path, scheme)
            assert page.evaluate("document.documentElement.scrollWidth") == size["width"]
