"""Generated JSON, rich in the values that Python confuses and that escapes widen."""

from hypothesis import strategies as st

texts = st.text(st.sampled_from('ab~/"\\\n\x00\x7f\u2028é漢😀 '), max_size=12) | st.text(max_size=8)
scalars = (
    st.sampled_from([0, False, 0.0, -0.0, 1, True, 1.0, None, "", "0"])
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | texts
)
keys = st.sampled_from(["a", "b", "", "0", "-", "~", "a/b", "~1", "é"])
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(keys, inner, max_size=4),
    max_leaves=12,
)
objects = st.dictionaries(keys, values, max_size=4)
