"""The commands that set-up writes into a host's files, and how it knows them again."""

import shlex

from turnkeep.core.ports.host_setup import Installation, Pin

SERVER = "turnkeep"
"""The MCP server's name. Hosts call its tools `mcp__turnkeep__TOOL`."""


def hook_command(pin: Pin, host: str) -> str:
    return shlex.join([*pin.prefix, "hook", "--host", host, *_ledger(pin)])


def server_argv(pin: Pin) -> list[str]:
    return [*pin.prefix, "mcp", *_ledger(pin)]


def agent_program(installation: Installation) -> str:
    return "turnkeep" if installation.on_path else shlex.join(installation.pin.prefix)


def hook_pin(command: object) -> Pin | None:
    """The pin in one of our hooks' commands, however old. None for anyone else's."""
    try:
        words = shlex.split(command) if isinstance(command, str) else []
    except ValueError:
        return None
    match words:
        case [*prefix, "hook", "--host", _, "--home", home, "--store", store] if prefix:
            return Pin(tuple(prefix), home, store)
    return None


def is_our_server(server: object) -> bool:
    match server:
        case {"args": [*_, "mcp", "--home", _, "--store", _]}:
            return True
    return False


def _ledger(pin: Pin) -> list[str]:
    return ["--home", pin.home, "--store", pin.store]
