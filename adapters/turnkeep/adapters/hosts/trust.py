"""Where to learn whether a host runs a hook. Nothing here trusts one: that is the person's step."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import orjson

from turnkeep.core.base.problem import HostUnavailable
from turnkeep.core.ports.host_setup import HookListing, ListedHook

_LIST_ID = 2


def codex_config(environment: Mapping[str, str]) -> str:
    """The person's own configuration, which holds what they trust."""
    folder = environment.get("CODEX_HOME") or f"{_home(environment)}/.codex"
    return f"{folder}/config.toml"


def claude_settings(root: str, environment: Mapping[str, str]) -> list[str]:
    """The files that Claude Code takes its settings from in `root`, the strongest first."""
    on_mac = sys.platform == "darwin"
    managed = "/Library/Application Support/ClaudeCode" if on_mac else "/etc/claude-code"
    personal = environment.get("CLAUDE_CONFIG_DIR") or f"{_home(environment)}/.claude"
    return [
        f"{managed}/managed-settings.json",
        f"{root}/.claude/settings.local.json",
        f"{root}/.claude/settings.json",
        f"{personal}/settings.json",
    ]


class CodexTrust:
    """Asks `codex app-server`, because the recipe of Codex's trust hashes is internal."""

    def __init__(self, environment: Mapping[str, str], timeout: float = 20.0) -> None:
        self._environment = environment
        self._timeout = timeout

    def codex_hooks(self, root: str) -> HookListing:
        try:
            entry = self._ask(root)["result"]["data"][0]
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

    def _ask(self, root: str) -> Any:
        client = {"clientInfo": {"name": "turnkeep", "version": "1"}}
        requests = [
            {"id": 1, "method": "initialize", "params": client},
            {"id": _LIST_ID, "method": "hooks/list", "params": {"cwds": [root]}},
        ]
        with subprocess.Popen(
            ["codex", "app-server"],
            cwd=root,
            env=self._environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as server:
            assert server.stdin
            assert server.stdout
            watchdog = threading.Timer(self._timeout, _kill_group, [server.pid])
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


def _home(environment: Mapping[str, str]) -> str:
    return environment.get("HOME") or str(Path.home())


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
