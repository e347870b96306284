import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnkeep.core.base.problem import BadInput
from turnkeep.core.model import goal
from turnkeep.core.model.goal import Outcome, PlannedTodo, Proposal, Terms
from turnkeep.core.rules.goal_file.header import stated_id
from turnkeep.core.rules.goal_file.reading import parse_goal
from turnkeep.core.rules.goal_file.writing import new_goal_file, with_additions, with_id

texts = st.text() | st.text("\"'\\\n\r\t\x7f #[]a")
filled = texts.map(lambda text: text.replace("\0", "") + "x")
lists = st.lists(filled, max_size=3).map(tuple)
amounts = st.floats(min_value=1e-9, max_value=1e5)
terms = st.builds(
    Terms,
    objective=filled,
    outcomes=st.tuples(
        st.builds(
            Outcome,
            id=st.just("o"),
            check=filled,
            title=texts,
            requirements=lists,
            final=st.booleans(),
            metric=st.none() | st.builds(goal.Metric, name=filled, target=amounts),
        )
    ),
    stop=lists,
    protect=lists,
    notify=st.none() | filled,
    budget=st.builds(
        goal.Budget,
        usd=st.none() | amounts,
        window=st.none() | st.builds(goal.Window, hours=amounts, usd=amounts),
    ),
    turn=st.builds(goal.TurnRules, timeout=amounts, commit=st.booleans()),
    host=st.builds(goal.HostChoice, args=lists, prices=st.builds(goal.Prices, amounts, amounts)),
    proof=st.builds(goal.ProofRules, setup=st.none() | filled, exam_files=lists),
    fallbacks=st.lists(st.builds(goal.Fallback, command=filled), max_size=2).map(tuple),
    review=st.none() | st.builds(goal.ReviewRules),
    workers=st.builds(goal.WorkerRules, setup=st.none() | filled, copy=st.just((".env",))),
)
todos = st.builds(PlannedTodo, id=st.just("t"), title=filled, description=texts, acceptance=lists)


@given(terms, todos)
def test_a_new_file_reads_back_equal(terms, todo):
    proposal = Proposal("g", terms, (todo,))
    content = new_goal_file(proposal)
    assert parse_goal(content) == proposal
    assert stated_id(content) == "g"


def test_text_that_is_not_unicode_is_refused():
    with pytest.raises(BadInput, match="not valid Unicode"):
        new_goal_file(Proposal("g", Terms("caf\udce9", (Outcome("o", "true"),))))


TABLES = '#:schema s.json\n# mine\nobjective = "x"\n[[outcome]]\nid = "o"\ncheck = "true" # end'
INLINE = (
    '#:schema s.json\n# mine\nobjective = "x"\ntodo = []\n'
    'outcome = [\n  { id = "o", check = "true" } # end\n]\n'
)


@pytest.mark.parametrize("text", [TABLES, INLINE], ids=["tables", "inline"])
@pytest.mark.parametrize(("bom", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_additions_keep_comments_bom_and_line_ends(text, bom, line_end):
    outcome = Outcome("p", "make")
    added = (PlannedTodo("a", "A", description="one\ntwo"), PlannedTodo("b", "B", after=("a",)))
    original = (bom + text.replace("\n", line_end)).encode()

    content = with_additions(with_id(original, "g"), [outcome], added)

    assert parse_goal(content) == Proposal("g", Terms("x", (Outcome("o", "true"), outcome)), added)
    written = content.decode()
    assert written.startswith(f"{bom}#:schema")
    assert "# mine" in written
    assert "# end" in written
    assert written.count("\n") == written.count(line_end)


def test_adding_nothing_changes_no_byte():
    assert with_additions(TABLES.encode(), [], []) == TABLES.encode()
