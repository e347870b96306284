"""Claude Code's files in a project."""

import shlex
import sys
from collections.abc import Sequence
from functools import partial

from turnkeep.adapters.hosts.setup.commands import SERVER, agent_program
from turnkeep.adapters.hosts.setup.editing import Settings, set_members, set_server
from turnkeep.adapters.hosts.setup.json_settings import parse, written_like
from turnkeep.adapters.hosts.setup.project import COMMON_EVENTS, RUNS_UNASKED, Edits, ProjectSetup
from turnkeep.core.ports.host_setup import HookFault, Installation, Pin

AGENT_COMMANDS = (
    "next",
    "done",
    "context read",
    "todo add",
    "todo list",
    "todo drop",
    "note",
    "status",
)
"""What an agent may run unasked. None of the person's approvals is among them."""

_SERVERS, _SHARED_SETTINGS = ".mcp.json", ".claude/settings.json"
_EVENTS = {
    # PostToolUse has what the tool returned; PostToolBatch has what the model was shown.
    "PostToolBatch": (None, 30),
    # A subagent's commands bear its parent's session id, so only these give it away.
    "SubagentStart": (None, 30),
    "SubagentStop": (None, 30),
    **COMMON_EVENTS,
}


class ClaudeSetup(ProjectSetup):
    # The personal file, because the hooks name paths of this machine.
    hooks_file = ".claude/settings.local.json"
    events = _EVENTS
    instruction_files = ("CLAUDE.md", ".claude/CLAUDE.md")
    new_instruction_file = "CLAUDE.md"
    # It reads AGENTS.md only while there is no CLAUDE.md, so ours must not hide it.
    new_file_opening = "@AGENTS.md"
    trust_step = (
        "Start `claude` in the project and trust the folder if it asks. "
        "/hooks lists turnkeep's hooks."
    )

    def _settings_edits(self, earlier: Sequence[Pin], wanted: Installation | None) -> Edits:
        return {_SERVERS: partial(_edit_servers, wanted=wanted)}

    def _edit_hooks(
        self, settings: Settings, earlier: Sequence[Pin], wanted: Installation | None
    ) -> None:
        """The permissions are in the same file."""
        super()._edit_hooks(settings, earlier, wanted)
        ours = _rules(["turnkeep", *(shlex.join(pin.prefix) for pin in earlier)], mcp=True)
        rules = _rules(["turnkeep", agent_program(wanted)], wanted.mcp) if wanted else []
        set_members(settings, "permissions", "allow", ours, rules)

    def _grant(self, wanted: Installation) -> str:
        grant = "The agent may now run turnkeep's commands for agents without asking."
        return f"{grant} {RUNS_UNASKED}"

    def _personal_files(self, wanted: Installation) -> list[str]:
        return [self.hooks_file, _SERVERS] if wanted.mcp else [self.hooks_file]

    def _why_skipped(self) -> HookFault | None:
        on_mac = sys.platform == "darwin"
        managed = "/Library/Application Support/ClaudeCode" if on_mac else "/etc/claude-code"
        strongest_first = (
            f"{managed}/managed-settings.json",
            self.hooks_file,
            _SHARED_SETTINGS,
            f"{self._own_folder('CLAUDE_CONFIG_DIR')}/settings.json",
        )
        for name in strongest_first:
            disabled = self._parsed(name, parse).get("disableAllHooks")
            if disabled is True:
                cause = f"Claude Code skips every hook: {self._path(name)} sets `disableAllHooks`."
                return HookFault("hooks_disabled", cause, "Remove that setting.")
            # A project's shared file may turn hooks off, but not on again.
            if disabled is False and name != _SHARED_SETTINGS:
                break
        return None


def _edit_servers(text: str, wanted: Installation | None) -> str:
    settings = parse(text)
    set_server(settings, "mcpServers", wanted)
    return written_like(text, settings)


def _rules(programs: Sequence[str], mcp: bool) -> list[str]:
    rules = [
        f"Bash({p} {command} *)" for p in dict.fromkeys(programs) for command in AGENT_COMMANDS
    ]
    return [*rules, f"mcp__{SERVER}__*"] if mcp else rules
