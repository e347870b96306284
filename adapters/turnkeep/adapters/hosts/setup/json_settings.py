"""Edits of the hosts' JSON files, and of the hooks in them.

These use `json`, which keeps large numbers exact, shows repeated keys and indents in any way.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, TypeAlias

from turnkeep.adapters.hosts.setup.commands import hook_pin
from turnkeep.adapters.hosts.setup.editing import (
    Settings,
    Unfit,
    edit_at,
    list_at,
    table_at,
)
from turnkeep.core.ports.host_setup import Pin

Events: TypeAlias = Mapping[str, tuple[str | None, int]]
"""Each hook's matcher, and its timeout in seconds."""


def parse(text: str) -> Settings:
    try:
        settings = json.loads(text, object_pairs_hook=_without_repeats) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise Unfit(f"is not valid JSON ({error.msg}, line {error.lineno})") from None
    if not isinstance(settings, dict):
        raise Unfit("does not hold a JSON object")
    return settings


def installed_hooks(text: str) -> dict[str, Pin]:
    """The pin of our hook on each event that has one."""
    hooks = table_at(parse(text), "hooks")
    return {event: pin for event in hooks for _, _, pin in _our_handlers(list_at(hooks, event))}


def set_hooks(settings: Settings, command: str, events: Events) -> None:
    """Leave our hook on these events, and on no other."""
    groups: dict[str, Settings] = {}
    for event, (matcher, timeout) in events.items():
        handlers = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
        groups[event] = {"matcher": matcher, **handlers} if matcher else handlers

    def edit(hooks: Settings) -> None:
        for event in [*hooks, *(event for event in groups if event not in hooks)]:
            set_group = partial(_set_group, wanted=groups.get(event))
            edit_at(hooks, event, list_at(hooks, event), set_group)

    edit_at(settings, "hooks", table_at(settings, "hooks"), edit)


def _set_group(groups: list[Any], wanted: Settings | None) -> None:
    """A host may trust a hook by its position, so ours goes last, or where it was before."""
    place = len(groups)
    for index, position, _ in reversed(list(_our_handlers(groups))):
        del groups[index]["hooks"][position]
        if not groups[index]["hooks"]:
            del groups[index]
            place = index
    if wanted:
        groups.insert(place, wanted)


def _our_handlers(groups: list[Any]) -> Iterator[tuple[int, int, Pin]]:
    for index, group in enumerate(groups):
        if not isinstance(group, dict):
            raise Unfit("has a hook that is not a JSON object")
        for position, handler in enumerate(list_at(group, "hooks")):
            if isinstance(handler, dict) and (pin := hook_pin(handler.get("command"))):
                yield index, position, pin


def _without_repeats(pairs: list[tuple[str, Any]]) -> Settings:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise Unfit(f"has the key `{key}` twice")
    return dict(pairs)


def written_like(original: str, settings: Settings) -> str:
    if settings == parse(original):
        return original
    if not settings:
        return ""
    indent = re.search(r'^([ \t]+)"', original, re.MULTILINE)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False)
    return text if original.endswith("}") else text + "\n"
