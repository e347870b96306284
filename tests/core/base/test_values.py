import attrs
import pytest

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
