"""Edits of the hosts' JSON files: hooks for both, and Claude Code's permissions and MCP servers.

These use `json`, which keeps large numbers exact, shows repeated keys and indents in any way.
"""

import json
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from turnkeep.core.admin.setup.editing import (
    Settings,
    Unfit,
    edit_at,
    list_at,
    set_members,
    set_server,
    table_at,
)
from turnkeep.core.admin.setup.hosts import LAYOUTS, SERVER
from turnkeep.core.admin.setup.installation import Installation, Pin, hook_pin

AGENT_COMMANDS = (
    "next",
    "done",
    "context read",
    "todo add",
    "todo list",
    "todo drop",
    "note",
    "status",
)
"""What an agent may run unasked. None of the person's approvals is among them."""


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


def edit_hooks_file(
    text: str, host: str, earlier: Sequence[Pin], wanted: Installation | None
) -> str:
    settings = parse(text)
    edit_at(settings, "hooks", table_at(settings, "hooks"), partial(_set_hooks, wanted=wanted))
    if host == "claude":
        programs = ["turnkeep", *(shlex.join(pin.prefix) for pin in earlier)]
        ours = _rules(programs, mcp=True)
        rules = _rules(["turnkeep", wanted.agent_program], wanted.mcp) if wanted else []
        set_members(settings, "permissions", "allow", ours, rules)
    return _written_like(text, settings)


def edit_servers_file(text: str, wanted: Installation | None) -> str:
    settings = parse(text)
    set_server(settings, "mcpServers", wanted)
    return _written_like(text, settings)


def _rules(programs: Sequence[str], mcp: bool) -> list[str]:
    rules = [
        f"Bash({p} {command} *)" for p in dict.fromkeys(programs) for command in AGENT_COMMANDS
    ]
    return [*rules, f"mcp__{SERVER}__*"] if mcp else rules


def _set_hooks(hooks: Settings, wanted: Installation | None) -> None:
    groups: dict[str, Settings] = {}
    if wanted:
        command = wanted.pin.hook_command(wanted.host)
        for event, (matcher, timeout) in LAYOUTS[wanted.host].events.items():
            handlers = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
            groups[event] = {"matcher": matcher, **handlers} if matcher else handlers
    for event in [*hooks, *(event for event in groups if event not in hooks)]:
        edit_at(hooks, event, list_at(hooks, event), partial(_set_group, wanted=groups.get(event)))


def _set_group(groups: list[Any], wanted: Settings | None) -> None:
    """Codex trusts a hook by its position, so ours goes last, or where it was before."""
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


def _written_like(original: str, settings: Settings) -> str:
    if settings == parse(original):
        return original
    if not settings:
        return ""
    indent = re.search(r'^([ \t]+)"', original, re.MULTILINE)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False)
    return text if original.endswith("}") else text + "\n"
