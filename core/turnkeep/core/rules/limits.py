"""The limits that a person may ask for."""

from collections.abc import Mapping
from typing import Any

from turnkeep.core.base.problem import BadInput
from turnkeep.core.rules.budget import METERS, NO_USAGE, Meter

_LARGEST = 10**15


def possible_limits(
    asked: Mapping[str, float], usage: Mapping[str, int] = NO_USAGE
) -> dict[str, Any]:
    """By meter, as the fields of a `Budget`."""
    return {it.name: _limit(it, asked[it.name], usage) for it in METERS if it.name in asked}


def _limit(meter: Meter, asked: float, usage: Mapping[str, int]) -> float:
    whole = meter.units_in_one == 1
    if not 0 <= asked <= _LARGEST or (whole and asked != int(asked)):
        fix = f"Give a {'whole ' if whole else ''}number from 0 to {_LARGEST:,}."
        raise BadInput("bad_limit", f"That is not a possible limit of {meter.name}.", fix)
    if meter.units(asked) < (spent := usage.get(meter.unit, 0)):
        raise BadInput(
            "limit_below_spent",
            f"A limit of {asked:,.15g} is below the {meter.amount(spent):,} {meter.name} spent.",
            "A limit is for the goal's whole life. Give one that includes what is spent.",
        )
    return int(asked) if whole else float(asked)
