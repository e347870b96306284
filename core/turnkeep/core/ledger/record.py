"""Records are frozen values. Each kind is one table, whose columns are its fields."""

from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, TypeVar, Union, get_args, get_origin, is_typeddict

import attrs
from cattrs import Converter

from turnkeep.core.ledger.port import Column, Row, Table
from turnkeep.core.problem import Damaged

_COLUMNS: dict[Any, Column] = {str: "text", int: "integer", float: "real", bool: "boolean"}
_tables: dict[type, Table] = {}

converter = Converter(detailed_validation=False)
converter.register_structure_hook_func(is_typeddict, lambda value, _: value)
converter.register_unstructure_hook_func(is_typeddict, lambda value: value)


class Record:
    __slots__ = ()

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
    row: Row = converter.unstructure(record)
    return row


def from_row(kind: type[R], row: Row) -> R:
    try:
        return converter.structure(row, kind)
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
