"""Codex's files in a project."""

import os
import subprocess
from collections.abc import Sequence
from functools import partial

from turnkeep.adapters.hosts.codex.config import edit_config, writable_roots
from turnkeep.adapters.hosts.codex.trust import list_hooks
from turnkeep.adapters.hosts.setup.commands import SERVER, hook_pin
from turnkeep.adapters.hosts.setup.project import COMMON_EVENTS, RUNS_UNASKED, Edits, ProjectSetup
from turnkeep.core.ports.host_setup import HookFault, Installation, Pin, SetupPlan

_CONFIG = ".codex/config.toml"
_LOGIN_SECONDS = 10
_EVENTS = {"PostToolUse": (f"^(Bash|mcp__{SERVER}__.*)$", 30), **COMMON_EVENTS}


class CodexSetup(ProjectSetup):
    hooks_file = ".codex/hooks.json"
    events = _EVENTS
    instruction_files = ("AGENTS.override.md", "AGENTS.md")
    new_instruction_file = "AGENTS.md"
    trust_step = (
        "Start `codex` in the project and trust the folder. "
        "Then type /hooks, review turnkeep's hooks and trust them."
    )

    def plan(self, installation: Installation, remove: bool) -> SetupPlan:
        on_path = installation.on_path and (remove or self._login_finds(installation.pin.prefix[0]))
        return super().plan(installation._replace(on_path=on_path), remove)

    def _login_finds(self, program: str) -> bool:
        """Codex runs commands in a login shell, which need not have the PATH that we have."""
        kept = ("HOME", "USER", "LOGNAME", "ZDOTDIR")
        environment = {name: self._environment[name] for name in kept if name in self._environment}
        try:
            answer = subprocess.run(
                [self._environment.get("SHELL") or "/bin/sh", "-lc", "command -v turnkeep"],
                env=environment | {"PATH": os.defpath},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_LOGIN_SECONDS,
                check=True,
            )
            return os.path.samefile(answer.stdout.strip().rpartition(b"\n")[2], program)
        except (OSError, ValueError, subprocess.SubprocessError):
            return False

    def _settings_edits(self, earlier: Sequence[Pin], wanted: Installation | None) -> Edits:
        personal = f"{self._own_folder('CODEX_HOME')}/config.toml"
        inherited = self._parsed(personal, partial(writable_roots, path=personal))
        return {_CONFIG: partial(edit_config, earlier=earlier, wanted=wanted, inherited=inherited)}

    def _grant(self, wanted: Installation) -> str:
        grant = f"Commands in Codex's sandbox may now write to {wanted.pin.home}."
        return f"{grant} {RUNS_UNASKED}" if wanted.mcp else grant

    def _personal_files(self, wanted: Installation) -> list[str]:
        return [self.hooks_file, _CONFIG]

    def _why_skipped(self) -> HookFault | None:
        hooks, warnings = list_hooks(self._root, self._environment)
        ours = [hook for hook in hooks if hook_pin(hook.command)]
        if not ours:
            cause = " ".join(warnings) or "The folder is not trusted, or hooks are turned off."
            message = f"Codex does not load turnkeep's hooks. {cause}"
            fix = f"{self.trust_step} `features.hooks` must not be false in its config.toml."
            return HookFault("hooks_not_loaded", message, fix)
        if untrusted := [hook for hook in ours if hook.trust not in ("trusted", "managed")]:
            changed = any(hook.trust == "modified" for hook in untrusted)
            cause = "changed since you trusted them" if changed else "not trusted yet"
            message = f"Codex skips {len(untrusted)} of turnkeep's hooks: {cause}."
            return HookFault("hooks_untrusted", message, self.trust_step)
        if disabled := sum(not hook.enabled for hook in ours):
            message = f"Codex skips {disabled} of turnkeep's hooks: turned off."
            return HookFault("hooks_disabled", message, "Type /hooks in Codex, and turn them on.")
        return None
