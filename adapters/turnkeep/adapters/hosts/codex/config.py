"""The edit of a project's Codex configuration: the writable directory and the MCP server."""

import re
import tomllib
from collections.abc import Sequence
from posixpath import dirname, join

from turnkeep.adapters.hosts.setup.commands import SERVER
from turnkeep.adapters.hosts.setup.editing import (
    Settings,
    Unfit,
    list_at,
    set_members,
    set_server,
    table_at,
)
from turnkeep.core.ports.host_setup import Installation, Pin

_SANDBOX, _ROOTS, _SERVERS = "sandbox_workspace_write", "writable_roots", "mcp_servers"
_SERVER_OPTIONS = {
    "default_tools_approval_mode": "approve",
    # Otherwise Codex calls its model before the server is up, and offers none of its tools.
    "required": True,
    # Codex gives a tool a minute, and `done` runs checks, which have their own timeout.
    "tool_timeout_sec": 24 * 60 * 60,
    # Codex hands a server only the variables that are named.
    "env_vars": ["TURNKEEP_AGENT", "TURNKEEP_GOAL", "TURNKEEP_TURN"],
}


def writable_roots(text: str, path: str) -> list[str]:
    """The directories that the configuration at `path` allows, as another file would name them."""
    roots = map(str, _roots(_parse(text)))
    return [root if root.startswith("~") else join(dirname(path), root) for root in roots]


def edit_config(
    text: str, earlier: Sequence[Pin], wanted: Installation | None, inherited: Sequence[str]
) -> str:
    """`inherited` are the person's writable directories, which a list in the project replaces."""
    import tomlkit

    def edit(config: Settings) -> None:
        _set_roots(config, [pin.home for pin in earlier], wanted, inherited)
        set_server(config, _SERVERS, wanted, **_SERVER_OPTIONS)

    before, expected = _parse(text), _parse(text)
    edit(expected)
    if expected == before:
        return text
    source = text
    server = table_at(expected, _SERVERS).get(SERVER)
    inline = re.search(rf"^\s*{_SERVERS}\s*=", text, re.MULTILINE)
    if server and SERVER not in table_at(before, _SERVERS) and not inline:
        # Left to tomlkit, the table could land above keys that would then belong to it.
        table = tomlkit.dumps({_SERVERS: {SERVER: server}})
        source = f"{text.rstrip()}\n\n{table}".lstrip("\n")
    document = tomlkit.parse(source)
    edit(document)
    edited = _with_comments_of(text, tomlkit.dumps(document))
    if _parse(edited) != expected:
        raise Unfit(f"cannot be edited safely unless `{_SANDBOX}` and `{_SERVERS}` are [tables]")
    return edited


def _parse(text: str) -> Settings:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise Unfit(f"is not valid TOML ({error})") from None


def _roots(config: Settings) -> list[str]:
    return list_at(table_at(config, _SANDBOX), _ROOTS)


def _set_roots(
    config: Settings, homes: list[str], wanted: Installation | None, inherited: Sequence[str]
) -> None:
    present = _roots(config)
    if wanted:
        copied = [] if _ROOTS in table_at(config, _SANDBOX) else inherited
        set_members(config, _SANDBOX, _ROOTS, homes, [*dict.fromkeys([*copied, wanted.pin.home])])
    elif any(root in homes for root in present):
        only_copies = all(root in homes or root in inherited for root in present)
        set_members(config, _SANDBOX, _ROOTS, list(present) if only_copies else homes, [])


def _with_comments_of(original: str, edited: str) -> str:
    """tomlkit drops a table with the comments below it, which may be about the next table."""
    kept = set(edited.split("\n"))
    lines = original.split("\n")
    lost = [line for line in lines if line.lstrip().startswith("#") and line not in kept]
    return "".join(f"{part}\n" for part in [edited.rstrip("\n"), *lost] if part)
