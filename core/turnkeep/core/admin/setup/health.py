"""Whether a host runs the hooks that were installed. Hosts skip hooks without a word."""

from collections.abc import Sequence
from posixpath import join
from typing import NamedTuple

from turnkeep.core.admin.setup import files
from turnkeep.core.admin.setup.hosts import LAYOUTS
from turnkeep.core.admin.setup.installation import Pin, hook_pin
from turnkeep.core.admin.setup.json_settings import installed_hooks, parse
from turnkeep.core.base.problem import BadInput, HostUnavailable
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ports.host_setup import IsProgram, ListCodexHooks


class Fault(NamedTuple):
    code: str
    message: str
    fix: str


class Health(NamedTuple):
    pin: Pin | None
    """What the hooks are pinned to. None when the host is not set up, which is no fault."""
    faults: tuple[Fault, ...] = ()


@program
def examine(
    host: str, root: str, claude_settings: Sequence[str], ledger: tuple[str, str] | None = None
) -> Steps[Health]:
    """`claude_settings` are the paths of the files that Claude Code obeys, the strongest first.

    `ledger` is the state directory and the store that hold the goal.
    """
    layout = LAYOUTS[host]
    path = join(root, layout.hooks_file)
    pin, faults = None, []
    try:
        content = yield from files.read(path)
        with files.faults_of(path):
            hooks = installed_hooks(files.as_text(content))
        if not hooks:
            return Health(None)
        pin = next(iter(hooks.values()))
        again = f"Run `turnkeep setup {host}` again."
        if missing := [event for event in layout.events if event not in hooks]:
            message = f"{path} lacks turnkeep's hook on {', '.join(missing)}."
            faults.append(Fault("hook_missing", message, again))
        if not (yield from IsProgram(pin.prefix[0])):
            message = f"The hooks start {pin.prefix[0]}, which is no longer a program."
            faults.append(Fault("hook_program_missing", message, again))
        if ledger not in (None, (pin.home, pin.store)):
            message = f"The hooks watch another ledger: {pin.store} in {pin.home}."
            faults.append(Fault("hook_other_ledger", message, again))
        skipping = _codex_skips(root) if host == "codex" else _claude_skips(root, claude_settings)
        if fault := (yield from skipping):
            faults.append(fault)
    except (BadInput, HostUnavailable) as problem:
        faults.append(Fault(problem.code, problem.message, problem.fix))
    return Health(pin, tuple(faults))


def _codex_skips(root: str) -> Steps[Fault | None]:
    listing = yield from ListCodexHooks(root)
    ours = [hook for hook in listing.hooks if hook_pin(hook.command)]
    trust_step = LAYOUTS["codex"].trust_step
    if not ours:
        cause = " ".join(listing.warnings) or "The folder is not trusted, or hooks are turned off."
        fix = f"{trust_step} `features.hooks` must not be false in its config.toml."
        return Fault("hooks_not_loaded", f"Codex does not load turnkeep's hooks. {cause}", fix)
    if untrusted := [hook for hook in ours if hook.trust not in ("trusted", "managed")]:
        changed = any(hook.trust == "modified" for hook in untrusted)
        cause = "changed since you trusted them" if changed else "not trusted yet"
        message = f"Codex skips {len(untrusted)} of turnkeep's hooks: {cause}."
        return Fault("hooks_untrusted", message, trust_step)
    if disabled := sum(not hook.enabled for hook in ours):
        message = f"Codex skips {disabled} of turnkeep's hooks: turned off."
        return Fault("hooks_disabled", message, "Type /hooks in Codex, and turn them on.")
    return None


def _claude_skips(root: str, paths: Sequence[str]) -> Steps[Fault | None]:
    for path in paths:
        content = yield from files.read(path)
        with files.faults_of(path):
            disabled = parse(files.as_text(content)).get("disableAllHooks")
        if disabled is True:
            message = f"Claude Code skips every hook: {path} sets `disableAllHooks`."
            return Fault("hooks_disabled", message, "Remove that setting.")
        # A project's shared file may turn hooks off, but not on again.
        if disabled is False and path != join(root, ".claude/settings.json"):
            break
    return None
