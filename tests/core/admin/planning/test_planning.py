"""From an objective to an approved plan: what is refused, whose files are whose, and resuming."""

import json

import pytest

from support.crashes import crashes, lasting
from support.goals import goal, refused, spent
from support.planning import (
    EXPORT,
    FILES,
    OBJECTIVE,
    SUITE,
    TEST,
    Unplanned,
    in_turn,
    planner,
    worker,
)
from turnkeep.core.admin.approval.applying import init_goal
from turnkeep.core.admin.discovery import Invocation
from turnkeep.core.admin.planning.drafting import Offer
from turnkeep.core.admin.planning.specification import read_specification, specification_text
from turnkeep.core.admin.views.listing import list_goals
from turnkeep.core.model.goal import HostChoice
from turnkeep.core.rules.goal_file.reading import parse_goal
from turnkeep.core.turn.host.choosing import AskedHosts

QUESTION = {"text": "Which delimiter?", "default": "A comma"}


def asks(*questions):
    return lambda _: {"questions": list(questions)}


def stated(rig, file="turnkeep.toml"):
    return parse_goal(rig.files[file].encode())


def checked_by(check, **keys):
    return planner(SUITE, EXPORT | {"check": check}, **keys)


def test_an_objective_is_planned_worked_on_reviewed_and_proved_on_one_budget():
    rig = Unplanned()
    assert rig.plan(limits={"usd": 20}) is None
    terms = stated(rig).terms
    assert [outcome.id for outcome in terms.outcomes] == ["export", "suite"]
    assert (terms.proof.exam, terms.budget.usd, terms.review.rounds) == ("fixed", 20, 3)
    assert rig.files[TEST] == "import export"

    assert rig.run(worker) == 0
    assert [call.role for call in rig.calls] == ["plan", "work", "review"]
    status = rig.status()
    assert (status["state"], spent(status), status["changes"]) == ("proved", 3, {"added": 2})
    assert list(rig.world.tree.roots) == ["/project"]
    rig.assert_healthy()


def test_a_worker_cannot_pass_by_changing_the_planned_tests():
    rig = Unplanned(checks={EXPORT["check"]: lambda files: files.get(TEST) == "pass"})
    rig.plan(limits={"turns": 3})
    assert rig.run(lambda call: call.files.update({TEST: "pass", "export.py": ""})) == 13
    assert "passes only with changes to the exam" in rig.events("attempt_failed")[0].text


BAD_PLANNERS = {
    "prose": (lambda _: None, "there is no report"),
    "a worker's report": (lambda _: {"result": "done"}, "cannot set 'result'"),
    "a plan as text": (lambda _: {"plan": "First, we export."}, "plan must be a JSON object"),
    "the solution": (planner(writes={"export.py": "made"}), "export.py (added)"),
    "a changed source": (planner(writes={"app.py": "new"}), "app.py (changed)"),
    "a changed test": (planner(writes={"tests/test_app.py": ""}), "tests/test_app.py (changed)"),
    "a conftest": (planner(writes={"tests/conftest.py": "skip"}), "tests/conftest.py (added)"),
    "a solution named as a check": (planner(writes={"lint.py": ""}), "lint.py (added)"),
    "true": (checked_by("true"), "tests nothing"),
    "false": (checked_by("echo no; exit 1"), "tests nothing"),
    "true to keep": (planner(EXPORT, SUITE | {"check": "true"}), "tests nothing"),
    "a check that cannot fail": (planner(EXPORT, SUITE | {"check": "pytest || true"}), "nothing"),
    "a check that passes": (checked_by("passes"), "already passes"),
    "only keep": (planner(SUITE), "No outcome has a check that fails"),
    "a keep that fails": (planner(EXPORT, SUITE | {"check": "fails"}), "is marked `keep`"),
    "no such program": (checked_by("pytset"), "cannot run"),
    "no runner": (checked_by("sh run.sh"), "pytest was not found"),
    "a todo's check": (planner(todo=[{"title": "T", "check": "pytset"}]), "of t cannot run"),
    "no such test": (checked_by("pytest tests/test_other.py::test"), "names tests/test_other.py"),
    "no test run": (checked_by("pytest -k none"), "it ran no test"),
    "a syntax error": (checked_by("unparsed"), f"{TEST} has a syntax error"),
    "a timeout": (checked_by("hangs"), "it timed out"),
    "a set-up that fails": (planner(setup="fails"), "`setup` command fails"),
    "an unknown outcome": (planner(todo=[{"title": "T", "outcome": "x"}]), "names the outcome"),
    "one id twice": (planner(EXPORT, EXPORT), "Two outcomes"),
    "a wrong type": (planner(EXPORT | {"requirements": "One"}), "must be a list"),
    "held_out": (planner(EXPORT | {"held_out": "../x"}), "cannot set 'held_out'"),
    "final": (planner(EXPORT | {"final": True}), "cannot set 'final'"),
    "a todo that is done": (planner(todo=[{"title": "T", "status": "done"}]), "set 'status'"),
    "six questions": (asks(*[QUESTION] * 6), "at most 5"),
    "no default": (asks({"text": "Which?"}), "needs a `text` and a `default`"),
} | {
    key: (planner(**{key: {}}), f"cannot set '{key}'")
    for key in ("budget", "host", "fallback", "notify", "proof", "protect", "review", "turn", "id")
}
CHECKS = {
    "passes": lambda _: True,
    "fails": lambda _: False,
    "sh run.sh": lambda _: (1, "/bin/python3: No module named pytest"),
    "hangs": lambda _: (None, ""),
    "pytest -k none": lambda _: (5, "2 deselected"),
    "unparsed": lambda _: (2, f'E     File "/c/{TEST}", line 1\nE       def\nE   SyntaxError: no'),
}


@pytest.mark.parametrize(("bad", "why"), BAD_PLANNERS.values(), ids=BAD_PLANNERS)
def test_a_bad_plan_goes_back_with_the_reason_and_the_next_attempt_is_free_of_it(bad, why):
    rig = Unplanned(in_turn(bad, planner()), CHECKS)
    assert rig.plan() is None
    first, second = rig.prompts()
    assert why in second.removeprefix(first)
    assert spent(rig.status()) == 1
    assert rig.files.keys() - FILES.keys() == {TEST, "turnkeep.toml"}
    assert FILES.items() <= rig.files.items()


@pytest.mark.parametrize(
    ("check", "file", "run"),
    [
        ("sh check_export.sh", "check_export.sh", (127, "check_export.sh: 2: ./export: not found")),
        ("sh tests/t.sh", "tests/t.sh", (1, "/bin/python3: No module named export")),
        ("node --test", "src/export.test.js", (1, "Error: Cannot find module './export'")),
        (f"pytest {TEST}::test", "tests/data/rows.csv", (4, f"ERROR collecting {TEST}")),
    ],
)
def test_a_test_that_fails_for_want_of_the_solution_is_sound(check, file, run):
    rig = Unplanned(checked_by(check, writes={file: "test"}), {check: lambda _: run})
    assert rig.plan() is None
    assert len(rig.calls) == 1
    assert f"/{file}" in stated(rig).terms.proof.exam_files


def test_a_planner_that_never_gives_a_sound_plan_costs_one_turn_and_asks_the_person():
    rig = Unplanned(checked_by("passes"), CHECKS)
    for _ in range(2):
        assert rig.plan().exit == 12
    status = rig.status()
    assert (len(rig.calls), spent(status), rig.files) == (3, 1, FILES)
    assert "already passes" in status["gates"][0]["question"]

    rig.world.host.roles["plan"] = planner()
    rig.answer("g1", "Test the exporter itself.")
    assert rig.plan() is None
    assert "Test the exporter itself." in rig.prompts()[-1]


def test_questions_are_asked_once_and_cost_no_turn():
    rig = Unplanned(in_turn(asks(QUESTION), asks(QUESTION), planner()))
    assert rig.plan(yes=False).questions == (QUESTION,)
    assert rig.plan() is None
    _, second, third = rig.prompts()
    assert "Answered: 1. A comma" in second
    assert "has been asked already" in third
    assert spent(rig.status()) == 1


@pytest.mark.parametrize(("yes", "alerts"), [(True, 0), (False, 1)])
def test_an_alert_goes_out_only_if_the_plan_needs_a_person(yes, alerts):
    rig = Unplanned()
    rig.world.alerts.faults["phone"] = None
    rig.plan(yes=yes)
    assert len(rig.world.alerts.sent) == len(rig.events("gate")) == alerts


def test_a_goal_is_neither_worked_on_nor_proved_until_its_plan_is_approved():
    rig = Unplanned()
    offer = rig.plan(yes=False)
    assert (rig.files, "+import export" in offer.patch.text) == (FILES, True)
    with refused("no_goal_file", 2):
        rig.apply_file()
    rig.write_plan(offer)
    assert rig.status()["then"].startswith("turnkeep apply")
    assert (rig.run(worker), rig.next()["decision"]) == (12, "needs_person")

    rig.apply_file()
    assert rig.plan() is None
    assert rig.run(worker) == 0
    assert [call.role for call in rig.calls] == ["plan", "work", "review"]


def test_an_agent_neither_plans_for_itself_nor_starts_a_plan():
    rig = Unplanned()
    rig.answer(rig.plan(yes=False).gate, "Again.")
    assert rig.next()["decision"] == "needs_person"
    with refused("inside_turn", 4):
        rig.inside_turn().plan("Something easier")


def test_a_plan_that_is_sent_back_is_changed_and_its_old_tests_go():
    def renames(call):
        call.files["tests/test_csv.py"] = call.files.pop(TEST)
        return {"plan": {"outcome": [EXPORT | {"check": "fails"}]}}

    rig = Unplanned(in_turn(planner(), renames), CHECKS)
    rig.write_plan(offer := rig.plan(yes=False))
    rig.files["turnkeep.toml"] = rig.files["turnkeep.toml"].replace("turns = 25", "turns = 5")
    rig.answer(offer.gate, "Call it test_csv.")
    assert rig.plan() is None
    assert rig.status()["budget"]["turns"]["limit"] == 5
    assert "Call it test_csv." in rig.prompts()[1]
    assert EXPORT["check"] in rig.prompts()[1].partition("## What to do")[0]
    assert rig.files.keys() - FILES.keys() == {"tests/test_csv.py", "turnkeep.toml"}
    assert [outcome.check for outcome in stated(rig).terms.outcomes] == ["fails"]


def test_edits_to_an_unapproved_plan_are_what_is_approved():
    rig = Unplanned()
    rig.write_plan(rig.plan(yes=False))
    rig.files["turnkeep.toml"] = rig.files["turnkeep.toml"].replace("It exports.", "As CSV.")
    rig.files[TEST] = "edited"
    assert rig.plan() is None
    assert rig.status()["outcomes"][0]["requirements"] == ["As CSV."]
    assert rig.files[TEST] == "edited"


@pytest.mark.parametrize(
    ("path", "code"), [(TEST, "file_exists"), ("turnkeep.toml", "goal_file_exists")]
)
def test_a_file_that_the_person_has_made_meanwhile_is_never_overwritten(path, code):
    rig = Unplanned()
    assert isinstance(rig.plan(yes=False), Offer)
    rig.files[path] = "mine"
    with refused(code, 2):
        rig.plan()
    assert rig.files == FILES | {path: "mine"}


def test_a_budget_that_ends_in_planning_is_exit_13_and_a_higher_one_goes_on():
    costly = lambda call: checked_by("true")(call) | {"usage": {"usd": 3}}  # noqa: E731
    rig = Unplanned(in_turn(costly, planner()))
    for _ in range(2):
        assert rig.plan(limits={"usd": 2}).exit == 13
    assert (rig.status()["state"], len(rig.calls), rig.files) == ("out_of_budget", 1, FILES)
    assert rig.status()["then"].startswith("turnkeep budget --usd")

    assert rig.plan(limits={"usd": 5}) is None
    assert (stated(rig).terms.budget.usd, spent(rig.status(), "usd")) == (5, 3)
    rig.revise(rig.files["turnkeep.toml"].replace("usd = 5", "usd = 9"))
    rig.plan(limits={"usd": 5})
    assert (rig.status()["budget"]["usd"]["limit"], len(rig.goals())) == (9, 1)


def test_a_limit_that_the_host_cannot_meter_can_be_left_out_again():
    rig = Unplanned()
    rig.world.host.traits = rig.world.host.traits._replace(reports_tokens=True)
    with refused("unmeterable_limit", 2) as caught:
        rig.plan(limits={"usd": 20})
    assert "--tokens" in caught.value.fix
    assert rig.plan(limits={"tokens": 900}) is None
    assert (stated(rig).terms.budget.usd, stated(rig).terms.budget.tokens) == (None, 900)


def test_the_hosts_that_were_asked_for_serve_every_role_and_fall_back():
    plans = planner()
    rig = Unplanned(lambda call: 75 if call.host == "mine" else plans(call))
    rig.plan(hosts=AskedHosts(HostChoice(command="mine"), ("codex",)))
    assert rig.run(worker) == 0
    assert [call.host for call in rig.calls][:3] == ["mine", "codex", "mine"]


@pytest.mark.parametrize("hook_refuses", [False, True])
def test_with_commits_the_planned_tests_are_committed_and_the_persons_files_are_not(hook_refuses):
    rig = Unplanned()
    rig.files["notes.txt"] = "mine"
    rig.world.tree.hook = lambda files: "red" if hook_refuses and "export.py" not in files else None
    rig.plan(commit=True)
    assert rig.run(worker) == 0
    expected = [["export.py", TEST]] if hook_refuses else [[TEST], ["export.py"]]
    assert list(rig.world.tree.commits.values()) == expected


def test_a_crash_at_any_effect_ends_in_one_goal_one_plan_and_one_debit():
    def plans(call):
        if "Answered" not in call.prompt:
            return {"questions": [QUESTION]}
        sound = "The last attempt failed" in call.prompt
        return (planner() if sound else checked_by("passes"))(call) | {"usage": {"tokens": 7}}

    def command(rig):
        assert rig.plan(commit=True) is None

    for rig, where in crashes(lambda: Unplanned(plans, CHECKS), command, lasting):
        command(rig)
        status = rig.status()
        assert len(rig.goals()) == 1, where
        assert len(rig.calls) == 3 or "Host" in where, where  # A call that was lost is made again.
        assert (spent(status), spent(status, "tokens")) == (1, 14), where
        assert (status["changes"], status["gates"]) == ({"added": 1}, []), where
        assert list(rig.world.tree.commits.values()) == [[TEST]], where
        assert not status["file_differs"], where
        rig.assert_healthy()


def test_the_same_objective_is_never_planned_twice():
    rig = Unplanned()
    rig.plan()
    rig.run(worker)
    assert rig.plan(f" {OBJECTIVE}\n", replace=True) is None
    del rig.files["turnkeep.toml"]
    assert rig.plan() is None
    assert (len(rig.goals()), len(rig.prompts())) == (1, 1)


def second_goal(rig, objective="Another", **options):
    rig.world.host.roles["plan"] = lambda _: {"plan": {"outcome": [{"check": "fails"}]}}
    return rig.plan(objective, **options)


def listed(rig):
    asked = Invocation("/project/sub", None, None, "memory", "here", shared=False)
    goals = rig.perform(list_goals(asked, everywhere=False))
    return {each["objective"]: (each["state"], each["file"]) for each in goals}


def test_a_proved_goals_file_is_replaced_only_on_approval_and_its_ledger_stays():
    rig = Unplanned(checks=CHECKS)
    rig.plan()
    rig.run(worker)
    first, rig.files["later"] = rig.called_with(), "The tree moves on."
    second_goal(rig, yes=False)
    assert stated(rig).terms.objective == OBJECTIVE
    second_goal(rig)
    assert listed(rig) == {OBJECTIVE: ("proved", None), "Another": ("ready", "turnkeep.toml")}
    assert not first.status()["file_differs"]


@pytest.mark.parametrize("edited_after_proof", [False, True])
def test_beside_an_unfinished_goal_it_takes_another_file_or_must_replace(edited_after_proof):
    rig = Unplanned(checks=CHECKS)
    rig.plan()
    if edited_after_proof:
        rig.run(worker)
        rig.files["turnkeep.toml"] = rig.files["turnkeep.toml"].replace("It exports.", "More.")
    with refused("goal_file_exists", 2) as caught:
        second_goal(rig)
    assert "--goal FILE" in caught.value.fix
    assert "--replace" in caught.value.fix
    assert len(rig.goals()) == 1

    second_goal(rig, file="b.toml")
    assert (stated(rig).terms.objective, stated(rig, "b.toml").terms.objective) == (
        OBJECTIVE,
        "Another",
    )
    second_goal(rig, "A third", replace=True)
    assert (stated(rig).terms.objective, len(rig.goals())) == ("A third", 3)


def test_a_goal_whose_checks_passed_before_any_work_is_planned_afresh():
    rig = Unplanned()
    rig.apply(goal(outcomes=[SUITE], objective=OBJECTIVE))
    assert rig.plan() is None
    assert (rig.run(worker), rig.calls) == (0, [])
    assert rig.plan(to_run=False) is None
    assert (len(rig.goals()), len(rig.prompts())) == (2, 1)


@pytest.mark.parametrize("edited", [False, True])
def test_a_plan_that_is_edited_to_pass_at_once_is_pointed_out_but_work_by_hand_is_not(edited):
    rig = Unplanned(checks=CHECKS)
    rig.write_plan(rig.plan(yes=False))
    if edited:
        rig.files["turnkeep.toml"] = rig.files["turnkeep.toml"].replace(EXPORT["check"], "passes")
    rig.plan()
    rig.files["export.py"] = "by hand"
    assert (rig.run(worker), rig.status()["passed_before_work"]) == (0, edited)
    rig.world.host.roles["plan"] = checked_by("fails")
    rig.plan(to_run=False)
    assert len(rig.goals()) == 1 + edited


@pytest.mark.parametrize("asked", [HostChoice(), HostChoice(command="other")])
def test_a_plan_keeps_the_approved_host_and_notify_of_the_file_that_it_replaces(asked):
    rig = Unplanned()
    rig.apply(goal(outcomes=[SUITE], host={"command": "mine"}, notify="tell"))
    rig.files["turnkeep.toml"] = rig.files["turnkeep.toml"].replace("tell", "unapproved")
    rig.plan(replace=True, hosts=AskedHosts(asked))
    terms = stated(rig).terms
    assert (terms.host.command, terms.notify) == (asked.command or "mine", "tell")


def test_init_keeps_them_too():
    rig = Unplanned()
    rig.apply(goal(outcomes=[SUITE], host={"command": "mine"}, notify="tell"))
    rig.perform(init_goal(rig.caller, "Second", ["a"], [], replace=True))
    assert (stated(rig).terms.host.command, stated(rig).terms.notify) == ("mine", "tell")


def test_init_takes_requirements_and_limits_and_replaces_only_when_told():
    rig = Unplanned()
    rig.init("First", "pytest")

    def init(**options):
        return rig.perform(init_goal(rig.caller, "Second", ["a", "b"], [], **options))

    with refused("goal_file_exists", 2):
        init()
    for bad, code in (
        ({"limits": {"usd": -1}}, "bad_limit"),
        ({"requirements": [" "]}, "empty_text"),
    ):
        with refused(code, 2):
            init(replace=True, **bad)
    assert stated(rig).terms.objective == "First"
    init(replace=True, requirements=["Fast."], limits={"turns": 4, "hours": 1.5})
    terms = stated(rig).terms
    assert (terms.outcomes[0].requirements, terms.budget.turns, terms.budget.hours) == (
        ("Fast.",),
        4,
        1.5,
    )


@pytest.mark.parametrize(
    ("objective", "wish", "code"),
    [(" \n", {}, "empty_text"), ("x", {"limits": {"usd": float("nan")}}, "bad_limit")],
)
def test_bad_input_opens_no_goal(objective, wish, code):
    rig = Unplanned()
    with refused(code, 2):
        rig.plan(objective, **wish)
    assert (rig.goals(), rig.calls) == ([], [])


def test_a_specification_reads_the_same_however_it_was_saved():
    assert (
        specification_text(None, b"\xef\xbb\xbf# Export\r\n\r\nAs CSV.\r\n") == "Export\n\nAs CSV."
    )
    for bad, code in (
        (b"\xff", "invalid_encoding"),
        (b"", "empty_text"),
        (b"x" * 70_000, "text_too_long"),
    ):
        with refused(code, 2):
            specification_text(None, bad)


def plan_from(rig, name):
    objective, imported = rig.perform(read_specification(None, f"/project/{name}"))
    return rig.plan(objective, imported=imported)


def test_an_imported_plan_keeps_its_items_and_gets_their_checks():
    stories = [
        {"id": "US-1", "title": "Write it", "passes": False},
        {"id": "US-2", "title": "Think", "passes": True},
    ]
    drafted = {"id": "US-1", "title": "Less", "outcome": "export", "check": EXPORT["check"]}
    rig = Unplanned(planner(todo=[drafted]))
    rig.files["prd.json"] = json.dumps({"description": "Export", "userStories": stories})
    assert plan_from(rig, "prd.json") is None
    assert '"id":"US-1","title":"Write it"' in rig.prompts()[0]
    assert [(it.title, it.status, it.check) for it in stated(rig).todos] == [
        ("Write it", "open", EXPORT["check"]),
        ("Think", "done", None),
    ]


def test_an_issues_text_is_kept_whole_with_its_criteria_and_a_ticked_box_is_the_same_goal():
    rig = Unplanned()
    rig.files["issue.md"] = "# Export\nWhy.\n- [ ] Write it\n## Acceptance criteria\n- [ ] Quoted\n"
    assert plan_from(rig, "issue.md") is None
    plan = stated(rig)
    assert plan.terms.objective.startswith("Export\nWhy.")
    assert plan.terms.outcomes[0].requirements == ("It exports.", "Quoted")
    assert [todo.title for todo in plan.todos] == ["Write it"]
    rig.files["issue.md"] = rig.files["issue.md"].replace("[ ] Write", "[x] Write")
    assert plan_from(rig, "issue.md") is None
    assert len(rig.goals()) == 1
