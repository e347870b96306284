import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.json_values import values
from turnkeep.core.base.documents import encode
from turnkeep.core.base.problem import Refused
from turnkeep.core.delivery.envelope import envelope, verify
from turnkeep.core.delivery.sharing import expand, share

REFERENCE = {"$ref": "/work/acceptance"}


def acceptance(**changes):
    outcomes = [{"id": "export", "requirements": ["Quote commas.", "Header first."]}]
    whole = {"revision": 0, "scope": "goal", "sources": ["a"], "failures": []}
    return whole | {"outcomes": outcomes} | changes


def decision():
    return {
        "decision": "run",
        "work": {"stop": ["Do not publish.", "Do not deploy."], "acceptance": acceptance()},
        "planning": {"acceptance": acceptance()},
        "todos": {"open": 2, "acceptance": acceptance()},
    }


@st.composite
def decisions(draw):
    copies = st.sampled_from([acceptance(sources=draw(values)), draw(values)])
    sections = st.fixed_dictionaries({"other": values}, optional={"acceptance": copies}) | st.none()
    names = ["work", "planning", "replan", "todos"]
    return draw(st.fixed_dictionaries({}, optional=dict.fromkeys(names, sections)))


@given(decisions())
def test_expanding_undoes_sharing_and_neither_changes_its_input(original):
    before = encode(original)
    shared = share(original)
    shared_before = encode(shared)
    assert encode(expand(shared)) == before
    assert (encode(original), encode(shared)) == (before, shared_before)


@pytest.mark.parametrize("section", ["planning", "replan", "todos"])
def test_equal_copies_are_written_once(section):
    shared = share(decision() | {section: {"acceptance": acceptance()}})
    assert shared[section]["acceptance"] == REFERENCE
    assert encode(shared).count(b"Header first.") == 1


@pytest.mark.parametrize(
    "change",
    [
        {"revision": 1},
        {"revision": False},
        {"revision": -0.0},
        {"scope": "todo"},
        {"sources": ["b"]},
        {"failures": ["export"]},
    ],
)
def test_a_copy_that_differs_stays_inline(change):
    shared = share(decision() | {"planning": {"acceptance": acceptance(**change)}})
    assert encode(shared["planning"]["acceptance"]) == encode(acceptance(**change))
    assert shared["todos"]["acceptance"] == REFERENCE


@pytest.mark.parametrize("work", [None, {}, {"acceptance": None}, {"acceptance": {}}])
def test_without_a_carrier_every_copy_stays_inline(work):
    assert b"$ref" not in encode(share(decision() | {"work": work}))


def test_shared_and_expanded_forms_verify_under_one_signature_in_any_layout():
    signatures = {
        verify(json.dumps(envelope(form), indent=indent).encode())["signature"]
        for form in (decision(), share(decision()))
        for indent in (None, 4)
    }
    assert len(signatures) == 1


@pytest.mark.parametrize(
    ("alter", "code"),
    [
        (lambda e: e.update(decision="proved"), "bad_signature"),
        (lambda e: e.update(extra=None), "bad_signature"),
        (lambda e: e["work"]["stop"].pop(), "bad_signature"),
        (lambda e: e["work"]["acceptance"]["outcomes"][0]["requirements"].pop(), "bad_signature"),
        (lambda e: e["work"]["acceptance"].update(revision=False), "bad_signature"),
        (lambda e: e["todos"].update(acceptance={}), "bad_signature"),
        (lambda e: e["work"].pop("acceptance"), "bad_reference"),
        (lambda e: e["work"].update(acceptance={}), "bad_reference"),
        (lambda e: e["work"].update(acceptance=REFERENCE), "bad_reference"),
        (lambda e: e["todos"].update(acceptance={"$ref": "/nowhere"}), "bad_reference"),
        (lambda e: e["todos"].update(acceptance={"$ref": "/work/stop"}), "bad_reference"),
        (lambda e: e["todos"].update(acceptance={"$ref": ""}), "bad_reference"),
        (lambda e: e["todos"].update(acceptance=REFERENCE | {"scope": "none"}), "bad_reference"),
        (lambda e: e.pop("signature"), "unsigned"),
    ],
)
def test_an_altered_envelope_is_refused(alter, code):
    signed = envelope(share(decision()))
    alter(signed)
    with pytest.raises(Refused) as refusal:
        verify(encode(signed))
    assert refusal.value.code == code
