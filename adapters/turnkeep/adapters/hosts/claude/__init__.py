"""Claude Code."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnkeep.adapters.hosts.facts import Driver, HostFacts

if TYPE_CHECKING:
    from turnkeep.adapters.hosts.hooks import Hooks
    from turnkeep.adapters.hosts.setup.project import ProjectSetup


def _driver() -> Driver:
    from turnkeep.adapters.hosts.claude.driver import ClaudeHost

    return ClaudeHost


def _hooks() -> Hooks:
    from turnkeep.adapters.hosts.claude.hooks import ClaudeHooks

    return ClaudeHooks()


def _setup() -> type[ProjectSetup]:
    from turnkeep.adapters.hosts.claude.setup import ClaudeSetup

    return ClaudeSetup


HOST = HostFacts(
    "claude",
    "Claude Code",
    _driver,
    _hooks,
    _setup,
    own_folders=(".local/bin", ".claude/local"),
    is_preferred=True,
    output_limit=29_000,  # It shows 30,000 characters.
    conversation_variable="CLAUDE_CODE_SESSION_ID",
    marker_variable="CLAUDECODE",
    process_variable="CLAUDE_PID",
)
