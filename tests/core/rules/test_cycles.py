from hypothesis import given
from hypothesis import strategies as st

from turnkeep.core.rules.cycles import closing_edges, find_cycle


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
