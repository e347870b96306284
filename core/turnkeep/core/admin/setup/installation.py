"""What is to be installed, and the commands that it is made of."""

import re
import shlex
from typing import NamedTuple

from turnkeep.core.admin.setup.hosts import LAYOUTS
from turnkeep.core.base.problem import BadInput

_PASSWORD = re.compile(r"://[^:/]*:.*@|[?&](\w*password|oauth_client_secret)=", re.IGNORECASE)


class Pin(NamedTuple):
    """One copy of turnkeep and one ledger, named so that no directory or variable matters."""

    prefix: tuple[str, ...]
    """The command that starts turnkeep. Its first word is an absolute path."""
    home: str
    store: str

    def hook_command(self, host: str) -> str:
        return shlex.join([*self.prefix, "hook", "--host", host, *self._ledger])

    @property
    def server_argv(self) -> list[str]:
        return [*self.prefix, "mcp", *self._ledger]

    @property
    def _ledger(self) -> list[str]:
        return ["--home", self.home, "--store", self.store]


class Installation(NamedTuple):
    host: str
    root: str
    """The project's folder."""
    pin: Pin
    mcp: bool = False
    on_path: bool = True
    """Whether a bare `turnkeep` starts this copy. Otherwise the agent is told the pin's prefix."""
    agent_options: tuple[str, ...] = ()
    """What the agent must add to `next` and `done` to reach the pinned ledger."""
    codex_config: str | None = None
    """The path of the person's own `config.toml`, which is only read."""

    @property
    def agent_program(self) -> str:
        return "turnkeep" if self.on_path else shlex.join(self.pin.prefix)


def validate(installation: Installation) -> None:
    host, root, pin = installation.host, installation.root, installation.pin
    if host not in LAYOUTS:
        raise BadInput("unknown_host", f"There is no set-up for {host!r}.", "Use codex or claude.")
    for path in (root, pin.prefix[0], pin.home):
        if not path.startswith("/"):
            raise BadInput(
                "relative_path",
                f"A hook would not find {path!r} from another directory.",
                "Give an absolute path.",
            )
    if any(map(_PASSWORD.search, [pin.store, *installation.agent_options])):
        raise BadInput(
            "password_in_store",
            "The store's address holds a password, which would be written into the host's files.",
            "Put the password in ~/.pgpass, and give the address without it.",
        )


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
