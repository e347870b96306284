import pytest
from attrs import evolve

from turnkeep.core.model.goal import Budget, Metric, Outcome, PlannedTodo, Terms, TurnRules
from turnkeep.core.rules.goal_file.changes import Change, compare, compare_todos

P95 = Metric("p95", "lower", 200.0)
OUTCOME = Outcome("o", "make", requirements=("quoted",), metric=P95)
TERMS = Terms("x", (OUTCOME,), stop=("no deploy",), protect=("tests/**",), budget=Budget(usd=5.0))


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


def test_an_exemption_that_moves_weakens_though_a_glob_is_added_with_it():
    old = evolve(TERMS, protect=("!tests/a", "tests/**"))
    added = Change('protect: "ci" added', False)
    assert compare(old, evolve(old, protect=("!tests/a", "ci", "tests/**"))) == [added]
    moved = evolve(old, protect=("tests/**", "!tests/a", "ci"))
    assert compare(old, moved) == [added, Change("protect reordered", True)]


def test_todos_are_compared_by_id():
    a, b, c = PlannedTodo("a", "A", check="x"), PlannedTodo("b", "B"), PlannedTodo("c", "C")
    assert compare(TERMS, TERMS) == compare_todos([a, b], [a, b]) == []
    assert compare_todos([a, b], [b, a]) == [Change("todos reordered", False)]
    assert compare_todos([a, b], [evolve(a, check=None), c]) == [
        Change('todo a: check: "x" -> none', True),
        Change("todo b removed", True),
        Change("todo c added", False),
    ]
