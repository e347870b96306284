"""A person's file as text and back as they saved it, and edits of JSON and TOML alike."""

from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from turnkeep.adapters.hosts.setup.commands import SERVER, is_our_server, server_argv
from turnkeep.core.base.problem import BadInput
from turnkeep.core.ports.host_setup import Installation

Settings: TypeAlias = MutableMapping[str, Any]


class Unfit(ValueError):
    """Why a file cannot be edited, as words that follow its name."""


def as_text(content: bytes | None) -> str:
    text = (content or b"").decode("utf-8-sig")
    return text.replace("\r\n", "\n") if _is_crlf(content or b"") else text


def as_saved(text: str, path: str, original: bytes) -> bytes:
    content = (text.replace("\n", "\r\n") if _is_crlf(original) else text).encode()
    # A host may ignore a JSON file that starts with a byte order mark.
    keeps_mark = original.startswith(BOM_UTF8) and not path.endswith(".json")
    return BOM_UTF8 + content if keeps_mark else content


@contextmanager
def faults_of(path: str) -> Iterator[None]:
    """Turn whatever makes a file unfit into a problem that names it."""
    try:
        yield
    except Unfit as fault:
        raise _unfit(path, str(fault)) from None
    except UnicodeError:
        raise _unfit(path, "is not UTF-8 text") from None
    except RecursionError:
        raise _unfit(path, "is nested too deeply") from None


def _unfit(path: str, cause: str) -> BadInput:
    fix = "Correct it and run the command again. Nothing was written."
    return BadInput("bad_host_file", f"{path} {cause}.", fix)


def _is_crlf(content: bytes) -> bool:
    return 0 < content.count(b"\r\n") == content.count(b"\n")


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
        command, *args = server_argv(wanted.pin)
        if present is None:
            servers[SERVER] = {"command": command, "args": args, **extras}
        elif not is_our_server(present):
            raise Unfit(f"already has an MCP server named `{SERVER}` that setup did not add")
        elif [present.get("command"), *present["args"]] != [command, *args]:
            present.update(command=command, args=args)

    edit_at(settings, table, table_at(settings, table), edit)
