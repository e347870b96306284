"""What the page reads, on fakes."""

from contextlib import contextmanager

import pytest

from support.rig import Rig
from turnkeep.cli.web import charts, trees
from turnkeep.core.admin.approval.applying import apply_file
from turnkeep.core.admin.doctor import doctor
from turnkeep.core.admin.status import status
from turnkeep.core.admin.views.activity import activity, change_marks
from turnkeep.core.admin.views.goals import overview
from turnkeep.core.admin.views.series import POINTS, Point
from turnkeep.core.admin.views.timeline import timeline
from turnkeep.core.admin.views.todos import AT_HAND, find_todos
from turnkeep.core.base.program import expect
from turnkeep.core.model.head import HEAD, Head
from turnkeep.core.model.record import table_of
from turnkeep.core.model.todos import SetAsideTodo
from turnkeep.core.ports.store import Span
from turnkeep.interpreter.live import Interpreter

TERMS = """
objective = "Make it fast."
budget.turns = 1000
[[outcome]]
id = "fast"
check = "measure"
metric = { name = "ms", direction = "lower", target = 5 }
"""


PERSONS = '[[todo]]\nid = "own"\ntitle = "Sign it"\nowner = "person"\n'


def planned(todos, *, chained=False, more=""):
    def todo(number):
        after = f'after = ["n{number - 1}"]\n' if chained and number else ""
        return f'[[todo]]\nid = "n{number}"\ntitle = "Part {number}"\n{after}'

    return Rig(TERMS + "".join(map(todo, range(todos))) + more, {"measure": lambda _: (0, "ms=3")})


def work(rig, turns):
    for _ in range(turns):
        rig.files["work"] = rig.next()["turn"]
        rig.advance(60)
        rig.done(tokens=100, usd=0.25)


def test_a_goals_page_reads_no_more_rows_as_the_goal_grows():
    def rows_read(rig):
        counts, reading = [], rig.world.store.reading

        class Counting:
            def __init__(self, rows):
                self._rows = rows

            def get(self, *asked):
                counts.append(1)
                return self._rows.get(*asked)

            def scan(self, *asked):
                counts.append(len(found := self._rows.scan(*asked)))
                return found

        class Watching(Interpreter):
            @contextmanager
            def open_reading(self):
                with reading(self.goal) as rows:
                    yield Counting(rows)

        rig.make_interpreter = Watching
        for view in change_marks(), status(rig.caller), activity():
            rig.perform(view)
        return sum(counts)

    small, large = planned(100, more=PERSONS), planned(1500, more=PERSONS)
    work(small, POINTS + 1), work(large, POINTS * 3)
    assert 0 < rows_read(small) == rows_read(large)


def test_the_spend_chart_ends_at_the_total_though_it_reads_only_the_latest_turns():
    rig = planned(60)
    work(rig, POINTS + 10)
    spend = rig.perform(activity()).series.spend
    assert [point.value for point in spend["turns"]] == list(range(10, POINTS + 11))
    assert (spend["usd"][0].value, spend["usd"][-1].value) == (2.5, (POINTS + 10) / 4)


def test_a_long_plan_shows_what_is_taken_and_what_comes_after_it():
    rig = planned(200, chained=True)
    work(rig, 3)
    turn = rig.next()["turn"]
    shown = rig.perform(activity()).todos
    assert [row.todo["id"] for row in shown.rows] == [f"n{3 + n}" for n in range(AT_HAND)]
    assert (shown.total, shown.rows[0].todo["turn"]) == (200, turn)


def test_what_comes_after_a_todo_is_in_the_plans_order():
    after = "".join(f'[[todo]]\nid = "{n}"\ntitle = "P"\nafter = ["n0"]\n' for n in range(1, 300))
    rows = planned(1, more=after).perform(activity()).todos.rows
    assert [row.todo["id"] for row in rows] == ["n0", *"123456789"]


def test_a_persons_todo_is_found_in_a_ledger_that_has_no_index_of_them():
    rig = planned(50, more=PERSONS)
    with rig.world.store.writing(rig.caller.goal) as rows:
        rows.delete(table := table_of(SetAsideTodo), [key for key, _ in rows.scan(table, Span())])
    assert rig.perform(activity()).todos.rows[0].todo["id"] == "own"
    assert rig.perform(doctor(rig.caller)).damage == []


def test_a_todo_stops_failing_once_its_check_passes():
    check = '[[todo]]\nid = "a"\ntitle = "A"\ncheck = "test -f a"\n[turn]\nattempts = 1'
    rig = Rig(TERMS + check, {"measure": lambda _: (0, "ms=3"), "test -f a": lambda it: "a" in it})

    def failing_in():
        (row,) = rig.perform(activity()).todos.rows
        return row.failing and row.failing.turn

    failed = rig.next()["turn"]
    rig.done()
    rig.next(), rig.done("blocked", question="How?"), rig.answer("g1", "So.")
    assert failing_in() == failed
    rig.next()
    rig.files["a"] = "made"
    rig.done("progress")
    assert failing_in() is None


def test_paging_reaches_every_todo_and_every_turn_once():
    rig = planned(250)
    work(rig, 12)
    todos, page = [], None
    while page is None or page.more_after:
        page = rig.perform(find_todos(after=page and page.more_after))
        todos += [row.todo["id"] for row in page.rows]
    assert todos == [f"n{number}" for number in range(250)]

    turns, page = [], None
    while page is None or page.more_before:
        page = rig.perform(timeline(5, page and page.more_before))
        turns += [(it["todo"], it["result"]) for it in page.entries if it["event"] == "turn"]
    assert turns == [(f"n{number}", "done") for number in reversed(range(12))]


def test_the_timeline_shows_a_wait_that_logged_no_event():
    rig = planned(2)
    work(rig, 1)
    rig.advance(7200)
    work(rig, 1)
    entries = rig.perform(activity()).timeline.entries
    assert [round(each["waited"]) for each in entries if each["event"] == "turn"] == [7200, 0]


def test_a_row_of_retries_is_one_entry_of_the_timeline():
    rig, exits = planned(1), [0, 75, 75, 75]
    rig.run(lambda _: exits.pop())
    kinds = [each["event"] for each in rig.perform(activity()).timeline.entries]
    assert (exits, kinds.count("no_capacity")) == ([], 1)


def test_goals_that_need_a_person_come_first_and_a_damaged_one_hides_no_other():
    rig = planned(2)
    for name in ("a-ready", "b-damaged"):
        rig.files[f"{name}.toml"] = f'id = "{name}"\n{TERMS}'
        newcomer = rig.caller._replace(goal="")
        expect(Interpreter(rig.world, "").run(apply_file(newcomer, f"/project/{name}.toml")))
    with rig.world.store.writing("b-damaged") as rows:
        rows.put(table_of(Head), {HEAD: rows.get(table_of(Head), HEAD) | {"revision": 99}})
    rig.next(), rig.done("blocked", question="Which one?"), rig.next()

    assert [(each.state, each.needs_person) for each in rig.perform(overview())] == [
        ("unreadable", True),
        ("working", True),
        ("ready", False),
    ]


def test_an_open_page_seldom_takes_a_fingerprint_and_never_during_a_turn():
    rig = Rig(TERMS, {"measure": lambda files: (0, f"ms={files.get('ms', 9)}")})
    memory = {}

    def outcome(*, afresh=False):
        page = trees.CachingInterpreter(rig.world, memory, afresh=afresh)
        page.goal = rig.caller.goal
        return expect(page.run(status(rig.caller)))["outcomes"][0]["state"]

    assert outcome() == "unchecked"
    rig.next()
    rig.files["ms"] = "3"
    rig.advance(60)
    before = dict(memory)
    assert (outcome(), outcome(afresh=True), memory) == ("failing", "failing", before)

    rig.done()
    assert outcome() == "proved"
    rig.files["ms"] = "4"
    assert (outcome(), outcome(afresh=True)) == ("proved", "stale")
    rig.files["ms"] = "3"
    rig.advance(5)
    assert outcome() == "proved"


@pytest.mark.parametrize("values", [[5.0], [0.0, 0.0], [-1.7e308, 1.7e308], [5e-324, 0.0]])
def test_any_measurements_fit_on_a_chart(values):
    metric = {"name": "ms", "direction": "lower", "target": values[0]}
    standing = {"outcomes": [{"id": "fast", "metric": metric}]}
    (chart,) = charts.of_goal(standing, {}, {"fast": [Point(1.0, each, None) for each in values]})
    assert all(0 <= dot.x <= 100 and 0 <= dot.y <= 100 for dot in [*chart.dots, chart.mark])
