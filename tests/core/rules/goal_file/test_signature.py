"""A key that a later version adds must leave every approved goal as it was."""

import json

import attrs
import pytest

from formats.keep import HERE
from turnkeep.core.rules.goal_file.reading import parse_goal
from turnkeep.core.rules.goal_file.signature import signature_of

KEPT = parse_goal((HERE / "1/project/turnkeep.toml").read_bytes())


def approved_signature():
    entries = map(json.loads, (HERE / "1/export.jsonl").read_text().splitlines())
    return [each["row"]["signature"] for each in entries if each.get("table") == "revisions"][-1]


def with_new_key(table, value):
    kind = type(table)
    later = attrs.make_class(kind.__name__, {"novel": attrs.field(default=1)}, (kind,), frozen=True)
    return later(**attrs.asdict(table, recurse=False), novel=value)


PLACES = {
    "the top": lambda value: attrs.evolve(KEPT, terms=with_new_key(KEPT.terms, value)),
    "[turn]": lambda value: attrs.evolve(
        KEPT, terms=attrs.evolve(KEPT.terms, turn=with_new_key(KEPT.terms.turn, value))
    ),
    "[[todo]]": lambda value: attrs.evolve(
        KEPT, todos=tuple(with_new_key(todo, value) for todo in KEPT.todos)
    ),
}


def test_a_goal_of_the_first_format_keeps_its_signature():
    assert signature_of(KEPT) == approved_signature()


@pytest.mark.parametrize("place", PLACES)
def test_a_new_key_counts_only_where_it_is_set(place):
    assert signature_of(PLACES[place](1)) == approved_signature()
    assert signature_of(PLACES[place](2)) != approved_signature()
