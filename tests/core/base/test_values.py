import inspect

import attrs
import pytest

from turnkeep.core.base.value import frozen
from turnkeep.core.model.todos import Dependency, Ready
from turnkeep.core.ports.ledger import Debit, Write


def test_values_are_equal_when_their_class_and_fields_are():
    assert Ready("a", "b") == Ready("a", "b")
    assert Ready("a", "b") != Ready("a", "c")
    assert Ready("a", "b") != Dependency("a", "b")
    assert Debit() != Write()
    assert len({Ready("a", "b"), Ready("a", "b"), Dependency("a", "b")}) == 2


def test_values_are_frozen_and_show_their_fields():
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        Ready("a", "b").todo = "c"
    assert repr(Ready("a", "b")) == "Ready(rank='a', todo='b')"


def test_a_class_is_whole_whatever_is_first_asked_of_it():
    def declared():
        @frozen
        class Parent:
            name: str

        @frozen
        class Child(Parent):
            sizes: list[int] = attrs.Factory(list)

        return Child

    assert [field.name for field in attrs.fields(declared())] == ["name", "sizes"]
    assert list(inspect.signature(declared()).parameters) == ["name", "sizes"]
    assert attrs.asdict(attrs.evolve(declared()("a"), name="b")) == {"name": "b", "sizes": []}


def test_a_class_that_nothing_uses_is_never_compiled(monkeypatch):
    compiled, compile_class = [], attrs.frozen  # noqa: TID251
    monkeypatch.setattr(
        attrs, "frozen", lambda kind, **how: compiled.append(compile_class(kind, **how))
    )

    @frozen
    class Value:
        name: str

    assert compiled == []
    assert Value("a") != Value("b")
    assert compiled == [Value]
