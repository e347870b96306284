"""What the edits of the hosts' JSON and TOML settings have in common."""

from collections.abc import Callable, Collection, MutableMapping, Sequence
from typing import Any, TypeAlias

from turnkeep.core.admin.setup.hosts import SERVER
from turnkeep.core.admin.setup.installation import Installation, is_our_server

Settings: TypeAlias = MutableMapping[str, Any]


class Unfit(ValueError):
    """Why a file cannot be edited, as words that follow its name."""


def table_at(parent: Settings, key: str) -> Settings:
    """An empty table, which is not added, stands for a missing one."""
    table = parent.get(key, {})
    if not isinstance(table, dict):
        raise Unfit(f"has a `{key}` that does not hold keys and values")
    return table


def list_at(parent: Settings, key: str) -> list[Any]:
    items = parent.get(key, [])
    if not isinstance(items, list):
        raise Unfit(f"has a `{key}` that is not a list")
    return items


def edit_at(parent: Settings, key: str, part: Any, edit: Callable[[Any], None]) -> None:
    """Edit `part`, the table or list at `key`. It is added once filled, and dropped if emptied."""
    had_content = bool(part)
    edit(part)
    if part and key not in parent:
        parent[key] = part
    elif had_content and not part:
        del parent[key]


def set_members(
    settings: Settings, table: str, key: str, ours: Collection[str], wanted: Sequence[str]
) -> None:
    """Of the items that are `ours` in the list at `table.key`, leave only those that are wanted."""

    def edit_items(items: list[Any]) -> None:
        for index in reversed(range(len(items))):
            if items[index] in ours and items[index] not in wanted:
                del items[index]
        items.extend([item for item in wanted if item not in items])

    def edit_table(part: Settings) -> None:
        edit_at(part, key, list_at(part, key), edit_items)

    edit_at(settings, table, table_at(settings, table), edit_table)


def set_server(settings: Settings, table: str, wanted: Installation | None, **extras: Any) -> None:
    """Register or drop our MCP server. What the person has added to its entry stays with it."""

    def edit(servers: Settings) -> None:
        present = servers.get(SERVER)
        if wanted is None or not wanted.mcp:
            if is_our_server(present):
                del servers[SERVER]
            return
        command, *args = wanted.pin.server_argv
        if present is None:
            servers[SERVER] = {"command": command, "args": args, **extras}
        elif not is_our_server(present):
            raise Unfit(f"already has an MCP server named `{SERVER}` that setup did not add")
        elif [present.get("command"), *present["args"]] != [command, *args]:
            present.update(command=command, args=args)

    edit_at(settings, table, table_at(settings, table), edit)
