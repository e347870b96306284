"""`attrs.frozen`, paid for only by the classes that a command uses.

A command imports some ninety values and effects as it starts, and makes about a third of them. So
attrs is given a class when its constructor or its fields are first wanted. It compiles only the
constructor: equality, hashing and `repr` are shared, and slots would double the cost.
"""

from threading import RLock
from typing import TYPE_CHECKING, Any

import attrs

__all__ = ["frozen"]

_completing = RLock()


class _Deferred:
    """Stands for an attribute that attrs adds, until it is first looked up."""

    def __init__(self, kind: type, name: str) -> None:
        self._kind, self._name = kind, name

    def __get__(self, value: object, owner: type) -> Any:
        with _completing:
            if vars(self._kind)[self._name] is self:
                attrs.frozen(self._kind, init=True, eq=False, repr=False, slots=False)
        added = vars(self._kind)[self._name]
        return added.__get__(value, owner) if callable(added) else added


def _equal(one: object, other: object) -> Any:
    return vars(one) == vars(other) if type(one) is type(other) else NotImplemented


def _hash(value: object) -> int:
    return hash((type(value), *vars(value).values()))


def _show(value: object) -> str:
    fields = ", ".join(f"{name}={content!r}" for name, content in vars(value).items())
    return f"{type(value).__name__}({fields})"


def _frozen(kind: Any) -> Any:
    kind.__eq__, kind.__hash__, kind.__repr__ = _equal, _hash, _show
    for name in ("__init__", "__attrs_attrs__"):
        setattr(kind, name, _Deferred(kind, name))
    return kind


if TYPE_CHECKING:
    from attrs import frozen
else:
    frozen = _frozen
