"""The page as a person uses it."""

import json
import re
import sqlite3
from contextlib import closing, contextmanager

from playwright.sync_api import expect

from cli.web.goals import GOAL, Ledger
from support.browser import serving
from support.command import Project


def switches(page):
    return [each.inner_text().lower() for each in page.get_by_role("switch").all()]


def stored(project):
    settings = project.json("settings")["settings"]
    return [settings["progressive"]["value"], settings["delta"]["value"]]


def flip(page, name):
    switch = page.get_by_role("switch", name=name)
    with page.expect_response("**/actions/settings"):
        switch.click()
    expect(page.locator("[aria-busy]")).to_have_count(0)


@contextmanager
def failing_writes(project):
    with closing(sqlite3.connect(project.home / "ledger.sqlite3", timeout=30)) as database:
        database.execute(
            "CREATE TRIGGER broken BEFORE INSERT ON events BEGIN SELECT json('no room'); END"
        )
        try:
            yield
        finally:
            database.execute("DROP TRIGGER broken")


def test_each_switch_is_saved_alone_and_a_failed_save_can_be_retried(site, project, visit):
    page = visit(site, f"{Ledger(project, 'switches').path}/settings", refusals=True)
    expect(page.locator("#delta-source")).to_contain_text("default")

    flip(page, "Progressive reads")
    page.reload()
    assert switches(page) == stored(project) == ["off", "auto"]
    expect(page.locator("#progressive-source")).to_contain_text("saved")

    flip(page, "Delta")
    assert switches(page) == stored(project) == ["off", "off"]

    error = page.locator("#setting-progressive .error")
    with failing_writes(project):
        flip(page, "Progressive reads")
    expect(error).to_contain_text("ledger")
    expect(page.get_by_role("switch", name="Progressive reads")).not_to_be_checked()
    assert switches(page) == stored(project) == ["off", "off"]

    flip(page, "Progressive reads")
    expect(error).to_be_empty()
    assert switches(page) == stored(project) == ["on", "off"]


def test_a_tab_with_stale_settings_is_refused_and_then_shows_what_is_stored(site, project, visit):
    path = f"{Ledger(project, 'tabs').path}/settings"
    first, stale = visit(site, path), visit(site, path, refusals=True)
    stale.route(site.origin + path, lambda poll: poll.fulfill(status=304))
    flip(first, "Delta")

    flip(stale, "Progressive reads")
    expect(stale.locator("#setting-progressive .error")).to_contain_text("changed elsewhere")
    assert stored(project) == ["on", "off"]

    stale.unroute_all(behavior="wait")
    expect(stale.get_by_role("switch", name="Delta")).not_to_be_checked()
    flip(stale, "Progressive reads")
    assert switches(stale) == stored(project) == ["off", "off"]


def test_answering_a_gate_wakes_a_sleeping_run_and_the_page_follows(site, project, visit):
    page = visit(site, Ledger(project, "gate", GOAL.partition("[[todo]]")[0]).path)
    host = """
        if grep -q semicolons; then
            echo 'Writing with semicolons'; until test -f ../gate-go; do sleep 0.05; done
            touch writer
        else echo '{"result": "blocked", "question": "Which separator?"}' > "$TURNKEEP_RESULT"; fi
    """
    with project.start("run", "--stay", "--json", "--host-command", host) as run:
        try:
            next(line for line in run.stdout if json.loads(line)["event"] == "sleeping")
            expect(page.locator("#state")).to_contain_text("Needs you")
            expect(page.locator("#outcomes .badge")).to_have_text("Failing")
            page.get_by_label("Your answer to g1").fill("Use semicolons.")
            page.keyboard.press("Tab")
            page.keyboard.press("Enter")

            expect(page.locator("#workers .terminal")).to_contain_text("Writing with semicolons")
            expect(page.locator("#meter-turns")).to_contain_text("1 reserved")
            expect(page.locator(".gate")).to_have_count(0)
            (site.folder / "gate-go").touch()
            assert run.wait(60) == 0
        finally:
            run.terminate()
    expect(page.locator("#state .badge")).to_have_text("Proved")
    project.write("later", "A change after the proof.")
    page.reload()
    expect(page.locator("#outcomes .badge")).to_have_text("Stale")


def test_an_update_keeps_what_is_typed_and_shows_every_worker(site, project, visit):
    ledger = Ledger(project, "typing", GOAL + '[[todo]]\nid = "third"\ntitle = "Third"')
    ledger.ask("Which separator?")
    page = visit(site, ledger.path)
    page.get_by_label("Your answer to g1").fill("Half an answer")
    page.get_by_text("Add a todo").click()
    page.get_by_label("Title").fill("Half a title")
    page.get_by_label("Note for the agent").fill("Half a")

    ledger.answer("g1", "Commas.")
    ledger.begin("left"), ledger.begin("right")
    expect(page.locator("#workers li")).to_contain_text(["left", "right"])

    page.keyboard.type(" note")
    expect(page.get_by_label("Note for the agent")).to_have_value("Half a note")
    expect(page.get_by_label("Title")).to_have_value("Half a title")
    expect(page.get_by_label("Title")).to_be_visible()
    expect(page.get_by_label("Your answer to g1")).to_have_value("Half an answer")
    expect(page.get_by_text("closed elsewhere")).to_be_visible()


def test_a_double_click_acts_once_however_slow(site, project, visit):
    ledger = Ledger(project, "clicks")
    page = visit(site, ledger.path)
    page.get_by_label("Note for the agent").fill("Prefer the standard library.")
    page.get_by_role("button", name="Add note").dblclick()
    expect(page.get_by_label("Note for the agent")).to_have_value("")

    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#pausing:not([aria-busy])")).to_have_text("Resume")
    page.mouse.down(click_count=2), page.mouse.up(click_count=2)
    page.get_by_role("button", name="Drop manual").dblclick()
    expect(page.locator("#todo-manual .badge")).to_have_text("Dropped")

    assert ledger.logged("note") == ["Prefer the standard library."]
    assert (ledger.logged("pause"), ledger.logged("resume")) == (["Paused."], [])
    assert ledger.logged("todo") == ["Dropped."]
    page.get_by_role("button", name="Resume").click()
    expect(page.locator("#state .badge")).to_have_text("Ready")


def test_a_note_that_is_sent_again_after_a_lost_answer_is_added_once(site, project, visit):
    ledger = Ledger(project, "lost")
    page = visit(site, ledger.path, refusals=True)
    page.route("**/actions/note", lambda sent: (sent.fetch(), sent.abort()), times=1)
    page.get_by_label("Note for the agent").fill("Once.")
    page.get_by_role("button", name="Add note").click()
    expect(page.locator("#note:not([aria-busy]) .error")).to_contain_text("does not answer")

    page.get_by_role("button", name="Add note").click()
    expect(page.get_by_label("Note for the agent")).to_have_value("")
    assert ledger.logged("note") == ["Once."]


def test_todos_are_added_dropped_and_retried_and_a_mistake_loses_nothing(site, project, visit):
    page = visit(site, Ledger(project, "todos").path, refusals=True)
    page.get_by_text("Add a todo").click()
    page.get_by_label("Title").fill("Ship it")
    page.get_by_label("After").fill("writer, manaul")
    page.keyboard.press("Enter")
    expect(page.locator("#add-todo:not([aria-busy]) .error")).to_contain_text("no todo 'manaul'")

    page.get_by_label("After").fill("writer, manual")
    page.keyboard.press("Enter")
    expect(page.locator("#todo-ship-it")).to_contain_text("waits for writer, manual")
    page.get_by_role("button", name="Drop ship-it").press("Enter")
    expect(page.get_by_role("button", name="Restore ship-it")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#todo-ship-it .badge")).to_have_text("Open")
    assert project.lines("todo", "list")[-1]["after"] == ["writer", "manual"]


MARKUP = "</pre></textarea></title>\"'><img src=//x.invalid/ onerror=alert(1) class=planted>{{7*7}}"


def test_markup_in_every_field_stays_text_on_every_page_at_any_width(site, project, visit):
    def text(field):
        return json.dumps(f"{field}{MARKUP}")

    check = json.dumps("cat markup; echo; echo ms=3; test -f writer")
    project.write("markup", f"output{MARKUP}")
    goal = f"""
        id = "markup"
        objective = {text("objective")}
        stop = [{text("stop")}]
        turn.commit = true
        [[outcome]]
        id = "export"
        title = {text("outcome")}
        requirements = [{text("requirement")}]
        check = {check}
        metric = {{ name = "ms", direction = "lower", target = 5 }}
        [[todo]]
        id = "writer"
        title = {text("title")}
        description = {text("description")}
        outcome = "export"
        check = {check}
        [[todo]]
        title = "Ask"
        [[todo]]
        title = "Work"
    """
    ledger = Ledger(project, "markup", goal)
    project.git("add", "."), project.git("commit", "-qm", "Start")
    given = project.run("next", "--json").stdout
    project.run("done", exit=3)
    project.write("writer", f"diff{MARKUP}")
    settled = project.json("done", "--note", f"note{MARKUP}", "--tokens", "1234", "--usd", "0.5")
    ledger.ask(f"question{MARKUP}")
    ledger.note(f"instruction{MARKUP}")
    ledger.begin(f"agent{MARKUP}")

    page, turn = visit(site), f"{ledger.path}/turns/{settled['turn']}"
    page.set_viewport_size({"width": 375, "height": 700})
    for path, fields in {
        "/goals": "objective question",
        ledger.path: "objective outcome requirement title output note question instruction agent",
        f"{ledger.path}/todos": "title",
        f"{ledger.path}/timeline": "title note question instruction",
        f"{ledger.path}/settings": "",
        f"{ledger.path}/changes": "diff",
        turn: "objective stop requirement title description output note diff",
    }.items():
        page.goto(site.origin + path)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        expect(page.locator("[data-fetch] > div:empty")).to_have_count(0)
        shown = page.inner_text("main")
        assert [field for field in fields.split() if field + MARKUP not in shown] == []
        assert page.locator(".planted").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 375, path
        for role in ("button", "textbox", "combobox", "spinbutton", "switch", "link"):
            assert page.get_by_role(role, name=re.compile("^$")).count() == 0

    assert page.locator("#given pre").text_content() == given
    expect(page.locator("#given summary")).to_contain_text(f"Full, {len(given.encode()):,} bytes")
    expect(page.locator("#admission")).to_contain_text("This is the best ready todo.")
    expect(page.locator("#attempts .badge")).to_have_text(["Failed", "Passed"])
    expect(page.locator("#usage dd")).to_contain_text(["1 debited", "1,234", "$0.50"])
    expect(page.locator("#receipts dd")).to_contain_text(["writeback-t1", settled["receipt"]])
    page.goto(site.origin + ledger.path)
    expect(page.locator(".chart h2")).to_have_text(["Spend", "ms"])


def test_the_link_lands_on_the_only_goal_and_the_page_says_when_it_is_cut_off(tmp_path, visit):
    project = Project(tmp_path, git=False)
    with serving(project) as served:
        page = visit(served, refusals=True)
        expect(page.locator("h1")).to_have_text("No goals yet")
        ledger = Ledger(project, "only")
        expect(page.get_by_role("link", name="Reports can be exported.")).to_be_visible()
        page.goto(served.link)
        assert page.url == served.origin + ledger.path
        assert page.evaluate("document.cookie") == ""
    expect(page.locator("#offline")).to_contain_text("does not answer")
