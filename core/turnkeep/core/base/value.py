"""`attrs.frozen`, at under half the cost of defining a class.

attrs compiles equality, hashing and `repr` for each class. A command defines some seventy classes
as it starts and compares very few values, so here those three are closures instead.
Slots double that cost again, and save no memory on effects, of which few are alive at once.
"""

from operator import attrgetter
from typing import TYPE_CHECKING, Any

import attrs

from turnkeep.core.base.program import Effect

__all__ = ["frozen"]


def _frozen(plain: type) -> type:
    made: Any = attrs.frozen(plain, eq=False, repr=False, slots=not issubclass(plain, Effect))
    names = [field.name for field in attrs.fields(made)]
    contents = attrgetter("__class__", *names)

    def equal(one: object, other: object) -> Any:
        return contents(one) == contents(other) if type(one) is type(other) else NotImplemented

    def show(value: object) -> str:
        fields = ", ".join(f"{name}={getattr(value, name)!r}" for name in names)
        return f"{type(value).__name__}({fields})"

    made.__eq__, made.__repr__ = equal, show
    made.__hash__ = lambda value: hash(contents(value))
    return made  # type: ignore[no-any-return]


if TYPE_CHECKING:
    from attrs import frozen
else:
    frozen = _frozen
