"""Asking Codex which hooks it runs. Nothing here trusts one: that is the person's step."""

import os
import signal
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import IO, Any, NamedTuple

import orjson

from turnkeep.core.base.problem import HostUnavailable

_LIST_ID = 2


class ListedHook(NamedTuple):
    command: str
    enabled: bool
    trust: str
    """`trusted`, `managed`, `untrusted` or `modified`."""


class HookListing(NamedTuple):
    hooks: tuple[ListedHook, ...]
    warnings: tuple[str, ...]


def list_hooks(root: str, environment: Mapping[str, str], timeout: float = 20.0) -> HookListing:
    """Asks `codex app-server`, because the recipe of Codex's trust hashes is internal."""
    try:
        entry = _ask(root, environment, timeout)["result"]["data"][0]
        hooks = [hook for hook in entry["hooks"] if "command" in hook]
        return HookListing(
            tuple(ListedHook(h["command"], h["enabled"], h["trustStatus"]) for h in hooks),
            tuple(entry.get("warnings", ())),
        )
    except FileNotFoundError:
        raise HostUnavailable(
            "host_missing",
            "Codex is set up for this project, but `codex` is not on the PATH.",
            "Install Codex, or run `turnkeep setup codex --remove`.",
        ) from None
    except (OSError, LookupError, TypeError):
        raise HostUnavailable(
            "hooks_unknown",
            "`codex app-server` did not say which hooks it runs.",
            "Check that `codex` starts and is up to date, and type /hooks there.",
        ) from None


def _ask(root: str, environment: Mapping[str, str], timeout: float) -> Any:
    client = {"clientInfo": {"name": "turnkeep", "version": "1"}}
    requests = [
        {"id": 1, "method": "initialize", "params": client},
        {"id": _LIST_ID, "method": "hooks/list", "params": {"cwds": [root]}},
    ]
    with subprocess.Popen(
        ["codex", "app-server"],
        cwd=root,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as server:
        assert server.stdin
        assert server.stdout
        watchdog = threading.Timer(timeout, _kill_group, [server.pid])
        watchdog.start()
        try:
            # Input stays open until the reply: at its end the server leaves without one.
            server.stdin.write(b"".join(orjson.dumps(request) + b"\n" for request in requests))
            server.stdin.flush()
            reply = _reply(server.stdout)
            server.communicate()
            return reply
        except BaseException:
            _kill_group(server.pid)
            raise
        finally:
            watchdog.cancel()


def _reply(output: IO[bytes]) -> Any:
    for line in output:
        with suppress(orjson.JSONDecodeError):
            message = orjson.loads(line)
            if isinstance(message, dict) and message.get("id") == _LIST_ID:
                return message
    return None


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
