"""TOML's values as a `GoalFile`, with nothing coerced and each mistake named by its key."""

from collections.abc import Callable, Iterator
from functools import cache
from math import isfinite
from types import GenericAlias
from typing import Any, Literal, NamedTuple, get_args, get_origin

from attrs import Attribute, fields, fields_dict, has
from cattrs import BaseValidationError, Converter, ForbiddenExtraKeysError
from cattrs.errors import AttributeValidationNote, IterableValidationNote
from cattrs.gen import make_dict_structure_fn, override

from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.times import parse_duration
from turnkeep.core.model.goal import (
    Budget,
    Fallback,
    HostChoice,
    Outcome,
    PlannedTodo,
    ProofRules,
    ReviewRules,
    Seconds,
    TurnRules,
)
from turnkeep.core.model.ids import derived_id
from turnkeep.core.rules.goal_file.keys import FORMS, ID_FROM, NO_NUL, NOT_BLANK, RANGES, GoalFile

Hook = Callable[[Any, Any], Any]

_LARGEST_INTEGER = 2**63 - 1
_TABLES = {
    GoalFile: "above the first table",
    Budget: "under [budget]",
    TurnRules: "under [turn]",
    ProofRules: "under [proof]",
    Fallback: "under a [[fallback]]",
    HostChoice: "under [host]",
    ReviewRules: "under [review]",
    Outcome: "under an [[outcome]]",
    PlannedTodo: "under a [[todo]]",
}


class _Wrong(Exception):
    """Its text completes "KEY must be ..."."""


class _Mistake(NamedTuple):
    key: str
    error: BaseException


def structure(table: dict[str, Any]) -> GoalFile:
    try:
        return _converter().structure(table, GoalFile)
    except BaseValidationError as errors:
        # A misspelt key also shows up as a missing one, and the spelling is the cause.
        mistakes = _mistakes(errors, "")
        first = min(mistakes, key=lambda it: not isinstance(it.error, ForbiddenExtraKeysError))
        raise _explain(*first) from None


@cache
def _converter() -> Converter:
    converter = Converter()
    converter.register_structure_hook(str, _exactly(str, "text in quotes"))
    converter.register_structure_hook(bool, _exactly(bool, "true or false"))
    converter.register_structure_hook(int, _integer)
    converter.register_structure_hook(float, _number)
    converter.register_structure_hook(Seconds, _seconds)
    converter.register_structure_hook_func(_is_a(Literal), _choice)
    converter.register_structure_hook_factory(
        _is_a(tuple), lambda kind: _list_hook(kind, converter)
    )
    converter.register_structure_hook_factory(has, _table_hook)
    return converter


def _is_a(origin: object) -> Callable[[Any], bool]:
    return lambda kind: get_origin(kind) is origin


def _exactly(kind: type, wanted: str) -> Hook:
    def hook(value: Any, _: Any) -> Any:
        if type(value) is not kind:
            raise _instead(wanted, value)
        return value

    return hook


def _integer(value: Any, _: Any) -> int:
    if type(value) is not int:
        raise _instead("a whole number", value)
    if abs(value) > _LARGEST_INTEGER:
        raise _Wrong("a whole number that fits in 64 bits")
    return value


def _number(value: Any, kind: Any) -> float:
    if type(value) is int:
        return float(_integer(value, kind))
    if type(value) is not float or not isfinite(value):
        raise _instead("a finite number", value)
    return value


def _seconds(value: Any, _: Any) -> float:
    wrong = _instead('a duration of up to 100 years with its unit, such as "90s" or "2h"', value)
    if not isinstance(value, str):
        raise wrong
    try:
        return parse_duration(value)
    except BadInput:
        raise wrong from None


def _choice(value: Any, kind: Any) -> str:
    if not isinstance(value, str) or value.lower() not in get_args(kind):
        raise _instead(" or ".join(f'"{choice}"' for choice in get_args(kind)), value)
    return value.lower()


def _list_hook(kind: Any, converter: Converter) -> Hook:
    item = get_args(kind)[0]
    wanted = "a list of tables, each with [[two brackets]]" if has(item) else 'a list, as in ["a"]'
    require_list = _exactly(list, wanted)
    as_list = GenericAlias(list, item)
    items = converter.get_structure_hook(as_list)
    return lambda value, _: tuple(items(require_list(value, kind), as_list))


def _table_hook(cls: Any, converter: Converter) -> Hook:
    overrides: dict[str, Any] = {
        field.name: override(struct_hook=_key_hook(cls, field, converter)) for field in fields(cls)
    }
    build = make_dict_structure_fn(cls, converter, _cattrs_forbid_extra_keys=True, **overrides)
    require_table = _exactly(dict, "a table")

    def hook(value: Any, _: Any) -> Any:
        table = require_table(value, cls)
        if cls in ID_FROM and "id" not in table:
            basis = next((table[key] for key in ID_FROM[cls] if table.get(key)), "")
            table = table | {"id": derived_id(basis if isinstance(basis, str) else "")}
        return build(table, cls)

    return hook


def _key_hook(cls: type, field: "Attribute[Any]", converter: Converter) -> Hook:
    typed = converter.get_structure_hook(field.type)
    allowed = RANGES.get(cls, {}).get(field.name)
    not_blank = field.name in NOT_BLANK.get(cls, ())
    no_nul = field.name in NO_NUL.get(cls, ())
    form = FORMS.get(cls, {}).get(field.name)

    def hook(written: Any, _: Any) -> Any:
        value = typed(written, field.type)
        if allowed and not allowed.holds(value):
            raise _instead(str(allowed), written)
        texts = value if isinstance(value, tuple) else (value,)
        if not_blank and not all(text.strip() for text in texts):
            raise _Wrong("filled in, not empty")
        if no_nul and any("\0" in text for text in texts):
            raise _Wrong("free of NUL characters")
        if form and (odd := [text for text in texts if not form[0](text)]):
            raise _instead(form[1], odd[0])
        return value

    return hook


def _instead(wanted: str, value: Any) -> _Wrong:
    match value:
        case bool():
            shown = str(value).lower()
        case int() if abs(value) > _LARGEST_INTEGER:
            shown = "a huge number"
        case str():
            shown = f"the text {value[:60]!r}"
        case list():
            shown = "a list"
        case dict():
            shown = "a table"
        case _:
            shown = str(value)
    return _Wrong(f"{wanted}, not {shown}")


def _mistakes(error: BaseException, key: str) -> Iterator[_Mistake]:
    for note in getattr(error, "__notes__", ()):
        if isinstance(note, AttributeValidationNote):
            key = f"{key}.{note.name}".lstrip(".")
        elif isinstance(note, IterableValidationNote):
            key = f"{key}[{int(note.index) + 1}]"
    if isinstance(error, BaseValidationError):
        for inner in error.exceptions:
            yield from _mistakes(inner, key)
    else:
        yield _Mistake(key, error)


def _explain(key: str, error: BaseException) -> BaseException:
    match error:
        case ForbiddenExtraKeysError():
            name = min(error.extra_fields)
            unknown = f"{key}.{name[:100]}".lstrip(".")
            return BadInput(
                "unknown_key",
                f"The goal file has an unknown key, {unknown!r}.",
                _suggestion(name, error.cl),
            )
        case KeyError():
            where = "an [[outcome]] table with a check" if key == "outcome" else "it"
            return BadInput("missing_key", f"The goal file lacks {key}.", f"Add {where}.")
        case _Wrong():
            return BadInput(
                "invalid_value", f"In the goal file, {key} must be {error}.", "Correct that value."
            )
    return error


def _suggestion(name: str, cls: Any) -> str:
    from difflib import get_close_matches

    known = list(fields_dict(cls))
    close = get_close_matches(name.lower()[:100], known, n=1)
    hints = [f"Did you mean {close[0]!r}?"] if close else []
    if homes := [where for table, where in _TABLES.items() if name in fields_dict(table)]:
        hints.append(f"{name!r} belongs {' or '.join(homes)}.")
    return " ".join(hints) or f"The keys there are {', '.join(known)}."
