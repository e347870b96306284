"""The programs that do the work.

- `command.CommandHost`, `codex.CodexHost` and `claude.ClaudeHost` implement the host's port.
- `installed.installed_hosts` names the agent programs on this machine.
- `transcripts.read_usage` meters a conversation that turnkeep did not start.
- `logs.latest_output` shows a turn's activity to another process.
"""

NAMES = (
    "codex",
    "claude",
)
