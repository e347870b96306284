"""Records are frozen values. Each kind is one table, whose columns are its fields."""

from collections.abc import Mapping
from functools import cache
from itertools import count
from types import NoneType, UnionType
from typing import (
    Any,
    ClassVar,
    Literal,
    NamedTuple,
    TypeAlias,
    TypeVar,
    Union,
    get_args,
    get_origin,
    is_typeddict,
)

import attrs
from cattrs import BaseConverter, Converter

from turnkeep.core.base.problem import Damaged

_WORTH_COMPILING = 500

Row: TypeAlias = dict[str, Any]

Column: TypeAlias = Literal["text", "integer", "real", "boolean", "json"]


class Table(NamedTuple):
    name: str
    columns: Mapping[str, Column]
    """Every row has exactly these, and any may be None. `goal` and `key` are the store's own."""
    append_only: bool = False
    """Whether putting a key that exists is refused: the last defence against a second debit."""


_COLUMNS: dict[Any, Column] = {str: "text", int: "integer", float: "real", bool: "boolean"}
_tables: dict[type, Table] = {}


def _for_records(made: BaseConverter) -> BaseConverter:
    """Typed dictionaries pass as they are, and tuples become lists, as they do in JSON."""
    made.register_structure_hook_func(is_typeddict, lambda value, _: value)
    made.register_unstructure_hook_func(is_typeddict, lambda value: value)
    made.register_unstructure_hook_func(
        lambda kind: tuple in (kind, get_origin(kind)),
        lambda items: [made.unstructure(item) for item in items],
    )
    return made


converter = _for_records(BaseConverter(detailed_validation=False))
_compiling = cache(lambda: _for_records(Converter(detailed_validation=False)))
_conversions = count()


def _converter() -> BaseConverter:
    """Both give the same answers. One compiles each class first, which only a long job repays."""
    return converter if next(_conversions) < _WORTH_COMPILING else _compiling()


class Record:
    table: ClassVar[str]
    append_only: ClassVar[bool] = False

    @property
    def key(self) -> str:
        raise NotImplementedError


R = TypeVar("R", bound=Record)


def ordinal(number: int) -> str:
    """A key that sorts as its number does."""
    return f"{number:012d}"


def table_of(kind: Any) -> Table:
    if kind not in _tables:
        columns = {field.name: _column(field.type) for field in attrs.fields(kind)}
        _tables[kind] = Table(kind.table, columns, kind.append_only)
    return _tables[kind]


def to_row(record: Record) -> Row:
    row: Row = _converter().unstructure(record)
    return row


def from_row(kind: type[R], row: Row) -> R:
    try:
        return _converter().structure(row, kind)
    except Exception as error:  # Without detailed validation, cattrs raises whatever it meets.
        raise Damaged(
            "damaged_record",
            f"A record in the ledger's {kind.table} cannot be read: {error!r}.",
            "Restore the state directory from a backup, or import an export into a new one.",
        ) from error


def _column(annotation: Any) -> Column:
    if get_origin(annotation) in (Union, UnionType):
        (annotation,) = set(get_args(annotation)) - {NoneType}
    return "text" if get_origin(annotation) is Literal else _COLUMNS.get(annotation, "json")
