"""Codex."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from turnkeep.adapters.hosts.facts import Driver, HostFacts

if TYPE_CHECKING:
    from turnkeep.adapters.hosts.hooks import Hooks
    from turnkeep.adapters.hosts.setup.project import ProjectSetup


def _driver() -> Driver:
    from turnkeep.adapters.hosts.codex.driver import CodexHost

    return CodexHost


def _hooks() -> Hooks:
    from turnkeep.adapters.hosts.codex.hooks import CodexHooks

    return CodexHooks()


def _setup() -> type[ProjectSetup]:
    from turnkeep.adapters.hosts.codex.setup import CodexSetup

    return CodexSetup


def _variables_of_call(meta: Mapping[str, object]) -> dict[str, str]:
    if "x-codex-turn-metadata" not in meta:
        return {}
    variables = {"sessionId": "CODEX_SESSION_ID", "threadId": "CODEX_THREAD_ID"}
    return {variable: str(meta[key]) for key, variable in variables.items() if key in meta}


HOST = HostFacts(
    "codex",
    "Codex",
    _driver,
    _hooks,
    _setup,
    is_preferred=True,
    # It shows 40,000 bytes, but only 10,000 to a model that it does not know, and a command cannot
    # tell which model is reading.
    output_limit=9_500,
    conversation_variable="CODEX_SESSION_ID",
    subagent_variable="CODEX_THREAD_ID",
    variables_of_call=_variables_of_call,
)
