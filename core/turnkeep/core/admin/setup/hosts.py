"""What differs between the hosts. Paths are relative to the project's root."""

from collections.abc import Mapping
from typing import NamedTuple

SERVER = "turnkeep"
"""The MCP server's name. Hosts call its tools `mcp__turnkeep__TOOL`."""


class HostLayout(NamedTuple):
    title: str
    hooks_file: str
    events: Mapping[str, tuple[str | None, int]]
    """Each hook's matcher, and its timeout in seconds."""
    instruction_files: tuple[str, ...]
    """The instructions go into the first of these that exists."""
    new_instruction_file: str
    trust_step: str


_COMMON_EVENTS = {
    "SessionStart": (None, 30),
    "PreCompact": (None, 30),
    "Stop": (None, 600),
    "SessionEnd": (None, 3),  # The most that Codex allows.
}

LAYOUTS = {
    "codex": HostLayout(
        title="Codex",
        hooks_file=".codex/hooks.json",
        events={"PostToolUse": (f"^(Bash|mcp__{SERVER}__.*)$", 30), **_COMMON_EVENTS},
        instruction_files=("AGENTS.override.md", "AGENTS.md"),
        new_instruction_file="AGENTS.md",
        trust_step=(
            "Start `codex` in the project and trust the folder. "
            "Then type /hooks, review turnkeep's hooks and trust them."
        ),
    ),
    "claude": HostLayout(
        title="Claude Code",
        # The personal file, because the hooks name paths of this machine.
        hooks_file=".claude/settings.local.json",
        # PostToolUse has what the tool returned; PostToolBatch has what the model was shown.
        events={
            "PostToolBatch": (None, 30),
            # A subagent's commands bear its parent's session id, so only these give it away.
            "SubagentStart": (None, 30),
            "SubagentStop": (None, 30),
            **_COMMON_EVENTS,
        },
        instruction_files=("CLAUDE.md", ".claude/CLAUDE.md"),
        new_instruction_file="CLAUDE.md",
        trust_step=(
            "Start `claude` in the project and trust the folder if it asks. "
            "/hooks lists turnkeep's hooks."
        ),
    ),
}
