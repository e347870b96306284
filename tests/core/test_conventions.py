"""Two conventions of the core that neither the type checker nor the import contracts hold."""

import ast
import dataclasses
import pkgutil
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, get_args, get_type_hints

import attrs
import pytest

import turnkeep.core
from turnkeep.core.base.program import Effect
from turnkeep.core.model.goal import Proposal
from turnkeep.core.model.plans import Plan
from turnkeep.core.model.record import Record
from turnkeep.core.rules.goal_file.keys import GoalFile

CORE = Path(turnkeep.core.__file__).parent
FROM_A_PERSONS_FILE = (GoalFile, Proposal, Plan)


@pytest.fixture(scope="module")
def classes():
    names = [each.name for each in pkgutil.walk_packages([str(CORE)], "turnkeep.core.")]
    return [
        kind
        for name in names
        for kind in vars(import_module(name)).values()
        if isinstance(kind, type) and kind.__module__ == name
    ]


def with_nested(hints):
    found, left = set(), list(hints)
    while left:
        hint = left.pop()
        left += get_args(hint)
        if isinstance(hint, type) and attrs.has(hint) and hint not in found:
            found.add(hint)
            left += get_type_hints(hint).values()
    return found


def should_be_named_tuples(classes):
    records = [kind for kind in classes if issubclass(kind, Record)]
    allowed = with_nested([*records, *FROM_A_PERSONS_FILE])
    return [
        kind
        for kind in classes
        if dataclasses.is_dataclass(kind)
        or (attrs.has(kind) and kind not in allowed and not issubclass(kind, Effect))
    ]


def test_a_value_is_attrs_only_if_it_is_stored_an_effect_or_read_from_a_persons_file(classes):
    assert {Plan, Record, Effect} <= set(classes)
    assert should_be_named_tuples(classes) == []


def test_any_other_kind_of_value_is_found():
    stray = attrs.make_class("Stray", ["field"])
    data = dataclasses.make_dataclass("Data", ["field"])

    class Plain(NamedTuple):
        field: int

    assert should_be_named_tuples([stray, data, Plain]) == [stray, data]


def ways_to_an_effect(source):
    """Effects are in the ports, and the type of a function that yields one is in `program`."""
    modules = ("turnkeep.core.ports", "turnkeep.core.base.program")
    imported = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            imported += [prefix + alias.name for alias in node.names]
    return [name for name in imported if name.startswith(modules)]


def test_no_rule_yields_an_effect():
    rules = list((CORE / "rules").rglob("*.py"))
    assert CORE / "rules" / "guard.py" in rules
    assert [(path, way) for path in rules for way in ways_to_an_effect(path.read_bytes())] == []


@pytest.mark.parametrize(
    ("source", "is_a_way"),
    [
        ("from turnkeep.core.base.program import Steps", True),
        ("from turnkeep.core.base import program", True),
        ("def late():\n    import turnkeep.core.ports.clock", True),
        ("from turnkeep.core.base.problem import BadInput", False),
    ],
)
def test_a_rule_that_could_yield_an_effect_is_found(source, is_a_way):
    assert bool(ways_to_an_effect(source)) is is_a_way
