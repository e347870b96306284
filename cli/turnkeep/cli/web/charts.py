"""Series as places on a chart, in percent from its top left corner."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from turnkeep.cli.web import words
from turnkeep.core.admin.views.series import Point
from turnkeep.core.model.decision import StatedMetric
from turnkeep.core.model.status import Status

_MOST_TELLING_METERS = ("usd", "tokens", "turns")
_NEAR = 4
"""A limit is drawn once it is within this many spans of the line, which it would else flatten."""


class Dot(NamedTuple):
    x: float
    y: float
    label: str


class Chart(NamedTuple):
    id: str
    title: str
    summary: str
    dots: list[Dot]
    ticks: list[Dot]
    mark: Dot | None
    """The limit or the target."""
    began: float
    ended: float
    filled: bool


def of_goal(
    status: Status, spend: Mapping[str, list[Point]], metrics: Mapping[str, list[Point]]
) -> list[Chart]:
    found = [
        _metric(outcome["id"], outcome["metric"], metrics[outcome["id"]])
        for outcome in status["outcomes"]
        if outcome["id"] in metrics and outcome["metric"]
    ]
    if meter := next((name for name in _MOST_TELLING_METERS if name in spend), None):
        found.insert(0, _spend(meter, spend[meter], status["budget"][meter]["limit"]))
    return found


def _spend(meter: str, points: Sequence[Point], limit: float | None) -> Chart:
    low, high = points[0].value, points[-1].value
    near = limit is not None and limit - low <= (high - low) * _NEAR
    summary = f"{words.usage({meter: high})} so far"
    mark = ("limit", limit) if near and limit is not None else None
    return _chart(
        "spend", "Spend", summary, points, mark, lambda v: words.amount(v, meter)
    )._replace(filled=True)


def _metric(outcome: str, metric: StatedMetric, points: Sequence[Point]) -> Chart:
    summary = f"latest {words.number(points[-1].value)}, {metric['direction']} is better"
    mark = ("target", metric["target"])
    return _chart(f"metric-{outcome}", metric["name"], summary, points, mark, words.number)


def _chart(
    name: str,
    title: str,
    summary: str,
    points: Sequence[Point],
    mark: tuple[str, float] | None,
    show: Callable[[float], str],
) -> Chart:
    values = [point.value for point in points] + ([mark[1]] if mark else [])
    low, high, began, ended = min(values), max(values), points[0].at, points[-1].at

    def place(at: float, value: float, label: str) -> Dot:
        return Dot(_percent(at, began, ended), round(100 - _percent(value, low, high), 2), label)

    return Chart(
        name,
        title,
        summary,
        [place(at, value, f"{turn or 'start'}: {show(value)}") for at, value, turn in points],
        [place(began, value, show(value)) for value in dict.fromkeys((high, low))],
        mark and place(ended, mark[1], f"{mark[0]} {show(mark[1])}"),
        began,
        ended,
        filled=False,
    )


def _percent(value: float, low: float, high: float) -> float:
    # Halved first, since the span of two finite numbers need not be finite.
    span = high / 2 - low / 2
    return round((value / 2 - low / 2) / span * 100, 2) if span else 50.0
