"""The templates. Whatever they are given is escaped: none of them marks a value as safe."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import orjson
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from turnkeep.cli.text import status
from turnkeep.cli.text.output import harmless
from turnkeep.cli.web import words
from turnkeep.core.base.documents import JsonObject
from turnkeep.core.base.text import counted, excerpt
from turnkeep.core.base.times import show_duration

_LEADING = ("work", "objective", "decision", "reason", "id", "title", "name", "turn", "todo")


def render(template: str, values: Mapping[str, object]) -> bytes:
    html = _TEMPLATES.get_template(f"{template}.html").render(values)
    return harmless(html).encode(errors="backslashreplace")


@pass_context
def _clock(context: Context, at: float) -> str:
    """With the day, unless it is today."""
    moment, now = (datetime.fromtimestamp(each, context["zone"]) for each in (at, context["now"]))
    if moment.date() == now.date():
        return f"{moment:%H:%M:%S}"
    year = "" if moment.year == now.year else f" {moment.year}"
    return f"{moment:%b} {moment.day}{year}, {moment:%H:%M}"


def _literal(value: Any) -> str:
    return orjson.dumps(value).decode()


def _in_reading_order(document: JsonObject) -> list[tuple[str, Any]]:
    """A capture's members are sorted by name, which would put what it is about last."""

    def rank(member: tuple[str, Any]) -> tuple[int, bool]:
        name, value = member
        return _LEADING.index(name) if name in _LEADING else len(_LEADING), isinstance(value, dict)

    return sorted(document.items(), key=rank)


class _Templates(Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """A document's member wins over a dict's method of that name, and is found faster."""
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


_TEMPLATES = _Templates(
    loader=PackageLoader("turnkeep.cli.web"),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "amount": words.amount,
    "clock": _clock,
    "cost": words.cost,
    "counted": counted,
    "duration": show_duration,
    "excerpt": excerpt,
    "in_reading_order": _in_reading_order,
    "literal": _literal,
    "badge": words.badge,
    "measure": status.measure,
    "number": words.number,
    "output": words.output,
    "patch_lines": words.patch_lines,
    "size": words.size,
}
