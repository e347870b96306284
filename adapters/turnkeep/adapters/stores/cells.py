"""Rows as cells of their columns' types, so that every store gives back the very same values."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import orjson

from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.record import Column, Row, Table


def _text(value: str) -> str:
    if not value.isascii():
        value.encode()  # Refuses a lone surrogate, which is how Python carries invalid UTF-8.
    return value


def _integer(value: int) -> int:
    if not -(2**63) <= value < 2**63:
        raise ValueError("the number is too large")
    return value


def _real(value: float) -> float:
    if not math.isfinite(value):
        raise ValueError("the number is not finite")
    return value + 0.0  # SQLite keeps neither an int nor the sign of a zero in such a column.


_WRITERS: Mapping[Column, Callable[[Any], Any]] = {
    "text": _text,
    "integer": _integer,
    "real": _real,
    "boolean": bool,
    "json": lambda value: orjson.dumps(value).decode(),
}
_READERS: Mapping[Column, Callable[[Any], Any]] = {"boolean": bool, "json": orjson.loads}


def cells_of(table: Table, key: str, row: Row) -> list[Any]:
    """The key, then a cell for each column."""
    name = "key"
    try:
        cells: list[Any] = [_text(key)]
        for name, kind in table.columns.items():
            value = row[name]
            cells.append(None if value is None else _WRITERS[kind](value))
    except (ValueError, OverflowError, orjson.JSONEncodeError) as error:
        raise BadInput(
            "value_not_storable",
            f"The value of {name} in {table.name} cannot be stored: {error}.",
            "Nothing was written. Use valid UTF-8 text, and finite numbers that fit in 64 bits.",
        ) from error
    return cells


def row_of(table: Table, cells: Sequence[Any]) -> Row:
    """The reverse of `cells_of`."""
    return {
        name: _READERS[kind](cell) if cell is not None and kind in _READERS else cell
        for (name, kind), cell in zip(table.columns.items(), cells[1:], strict=True)
    }


def as_stored(table: Table, rows: Mapping[str, Row]) -> dict[str, Row]:
    """The rows as a database would return them."""
    return {key: row_of(table, cells_of(table, key, rows[key])) for key in sorted(rows)}
