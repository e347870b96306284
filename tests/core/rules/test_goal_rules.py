import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.goal import Budget, Metric, Outcome, PlannedTodo, Terms, TurnRules
from turnkeep.core.model.ids import derived_id, is_goal_id, require_goal_id, require_todo_id, slug
from turnkeep.core.rules.checks import is_better, meets, read_metric
from turnkeep.core.rules.cycles import closing_edges, find_cycle
from turnkeep.core.rules.exam import exam_globs
from turnkeep.core.rules.goal_file.changes import Change, compare, compare_todos

P95 = Metric("p95", "lower", 200.0)
OUTCOME = Outcome("o", "make", requirements=("quoted",), metric=P95)
TERMS = Terms("x", (OUTCOME,), stop=("no deploy",), protect=("tests/**",), budget=Budget(usd=5.0))


@pytest.mark.parametrize("text", ["", "A", "a/b", "..", "nul", "a\n", "é", "a" * 81])
def test_a_goal_id_is_safe_as_a_file_name(text):
    with pytest.raises(BadInput):
        require_goal_id(text)


@pytest.mark.parametrize("text", ["", "-a", "a b", "a\u3000b", "a:b", "a\x1b", "a\udc80"])
def test_a_todo_id_is_one_plain_word(text):
    with pytest.raises(BadInput):
        require_todo_id(text)


@given(st.text())
def test_any_text_gives_usable_ids(text):
    assert is_goal_id(f"{slug(text)}-3f9a")
    assert require_todo_id(derived_id(text))


def test_a_slug_keeps_whole_words_and_a_derived_id_keeps_long_titles_apart():
    title = "Résumés can be exported as CSV or as JSON"
    assert slug(title) == "resumes-can-be-exported-as-csv"
    assert derived_id(title) != derived_id(title + " too")


def test_a_long_chain_needs_no_recursion():
    chain = {str(n): [str(n + 1)] for n in range(20_000)}
    assert find_cycle(chain) is None
    assert find_cycle(chain | {"20000": ["19999"]}) == ["19999", "20000", "19999"]


@given(st.dictionaries(st.sampled_from("abcde"), st.lists(st.sampled_from("abcdef"), max_size=3)))
def test_no_cycle_is_left_without_the_closing_edges(after):
    cut = [edge[:2] for edge in closing_edges(after)]
    rest = {id: [it for it in needs if (id, it) not in cut] for id, needs in after.items()}
    assert find_cycle(rest) is None
    assert bool(cut) == (find_cycle(after) is not None)


def with_outcome(**changes):
    return {"outcomes": (evolve(OUTCOME, **changes),)}


@pytest.mark.parametrize(
    ("edit", "what", "weakens"),
    [
        ({"stop": ()}, 'stop: "no deploy" removed', True),
        ({"protect": ("tests/**", "ci")}, 'protect: "ci" added', False),
        ({"protect": ("tests/**", "!tests/a")}, 'protect: "!tests/a" added', True),
        ({"budget": Budget(40, usd=5.0)}, "budget.turns: 25 -> 40", False),
        ({"budget": Budget()}, "budget.usd: 5 -> none", True),
        ({"turn": TurnRules(timeout=90.0)}, 'turn.timeout: "1h" -> "90s"', False),
        ({"outcomes": ()}, "outcome o removed", True),
        ({"outcomes": (OUTCOME, Outcome("p", "x"))}, 'outcome p added, checked by "x"', False),
        (with_outcome(check="true"), 'outcome o: check: "make" -> "true"', True),
        (with_outcome(check="make && lint"), "outcome o: check", False),
        (with_outcome(check="make && lint || true"), "outcome o: check", True),
        (with_outcome(requirements=()), 'outcome o: requirements: "quoted" removed', True),
        (with_outcome(final=True), "outcome o: final: false -> true", True),
        (with_outcome(metric=evolve(P95, target=300.0)), "outcome o: metric", True),
        (with_outcome(metric=evolve(P95, target=100.0)), "outcome o: metric", False),
        (with_outcome(metric=None), "outcome o: metric", True),
    ],
)
def test_a_change_is_named_and_marked_when_it_weakens(edit, what, weakens):
    (change,) = compare(TERMS, evolve(TERMS, **edit))
    assert change.what.startswith(what)
    assert change.weakens is weakens


def test_todos_are_compared_by_id():
    a, b, c = PlannedTodo("a", "A", check="x"), PlannedTodo("b", "B"), PlannedTodo("c", "C")
    assert compare(TERMS, TERMS) == compare_todos([a, b], [a, b]) == []
    assert compare_todos([a, b], [b, a]) == [Change("todos reordered", False)]
    assert compare_todos([a, b], [evolve(a, check=None), c]) == [
        Change('todo a: check: "x" -> none', True),
        Change("todo b removed", True),
        Change("todo c added", False),
    ]


@pytest.mark.parametrize(
    ("tail", "value"),
    [
        ("p95: 300\np95=180.5ms", 180.5),
        ('{"p95":-1e2,"p99":7}', -100),
        ("\x1b[1mP95\x1b[0m = 12.", 12),
        ("p95: 100\nold_p95: 1", 100),
        ("p95: 100\np95: nan", None),
        ("p95: 1e999", None),
        ("p95: 1,234", None),
        ("p95:\n5 passed", None),
        ("all fine", None),
    ],
)
def test_the_last_report_of_a_metric_counts(tail, value):
    assert read_metric(P95, tail) == value


def test_the_direction_decides_what_is_better():
    higher = evolve(P95, direction="higher")
    assert [meets(P95, value) for value in (199, 200, 201)] == [True, True, False]
    assert [meets(higher, value) for value in (199, 200, 201)] == [False, True, True]
    assert [is_better(P95, 5, best) for best in (None, 6, 5)] == [True, True, False]


@pytest.mark.parametrize(
    ("check", "files", "globs"),
    [
        ("pytest -q", "app.py tests/test_a.py pytest.ini", "tests/** pytest.ini"),
        ("uv run python -m pytest", "app.py test_a.py conftest.py", "test_*.py conftest.py"),
        ("make test", "Makefile docs/Makefile test/a.c", "test/** /Makefile"),
        ("CI=1 ./check.sh out.txt", "check.sh out.txt", "check.sh"),
        ("sh -c 'python3 -u ci/[a].py'", "ci/[a].py app.py", r"ci/\[a\].py"),
        ("cd web && npm test", "web/package.json web/a.test.ts", "*.test.ts web/package.json"),
        ("go test ./...", "a.go a_test.go", "*_test.go"),
        ("diff out.txt tests/golden.txt", "out.txt tests/golden.txt", "tests/**"),
        ("grep -q 'unclosed README.md", "README.md tests/test_a.py", ""),
    ],
)
def test_the_exam_is_what_the_check_rests_on_and_not_the_work(check, files, globs):
    assert exam_globs([check], files.split()) == tuple(globs.split())
