"""The number that a measured outcome's check reports, and how two of them compare."""

import re
from math import isfinite

from turnkeep.core.goal.spec import Metric

# A unit may follow. "1,234" or "1:30" is no number: its first digits alone would be a false proof.
_NUMBER = r"[+-]?+(?:[0-9]++(?:\.[0-9]++)?+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?+(?![.,:_'/][0-9])"
_COLOUR = r"\x1b\[[0-9;]*m"


def read_metric(metric: Metric, tail: str) -> float | None:
    """The last `NAME: 1.5`, `NAME=1.5` or JSON member. An earlier one never stands in for it."""
    mention = rf"""(?i)(?<![\w.-]){re.escape(metric.name)}["']?[ \t]*[:=][ \t]*["']?({_NUMBER})?"""
    values = re.findall(mention, re.sub(_COLOUR, "", tail))
    if not values or not values[-1]:
        return None
    value = float(values[-1])
    return value if isfinite(value) else None


def meets(metric: Metric, value: float) -> bool:
    """The target itself counts as met."""
    return value == metric.target or is_better(metric, value, metric.target)


def is_better(metric: Metric, value: float, best: float | None) -> bool:
    if best is None:
        return True
    return value < best if metric.direction == "lower" else value > best
