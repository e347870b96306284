"""`doctor`."""

from turnkeep.adapters.hosts.trust import claude_settings
from turnkeep.cli.session import Session, command
from turnkeep.core.admin import doctor as audit
from turnkeep.core.admin.setup.health import Fault, examine
from turnkeep.core.admin.setup.hosts import LAYOUTS
from turnkeep.core.base.problem import Exit
from turnkeep.core.base.text import counted

_FAULTS_SHOWN = 50


@command("doctor", "turnkeep doctor")
def doctor(session: Session) -> int:
    """Audit the ledger, captures and hooks; say how to finish open turns."""
    found = session.perform(audit.doctor(session.caller))
    lines = [f"damage: {fault}" for fault in found.damage[:_FAULTS_SHOWN]]
    if found.damage:
        lines.append(f"{counted(len(found.damage), 'fault')} found. Nothing was changed.")
    else:
        lines.append(f"The totals match the records, over {counted(found.turns, 'turn')}.")
    for turn in found.unsettled:
        lines.append(f"Turn {turn['turn']} is unsettled ({turn['state']}). To finish it:")
        lines.append(f"  {session.wording(turn['finish'])}")
    hooks = []
    for host, faults in _hook_faults(session).items():
        hooks += [{"host": host, **fault._asdict()} for fault in faults]
        lines += [f"warning: {fault.message}\n  {fault.fix}" for fault in faults]
        if not faults:
            lines.append(f"Nothing keeps {LAYOUTS[host].title} from running turnkeep's hooks.")
    session.emit({"ok": not found.damage, "hooks": hooks} | found._asdict(), "\n".join(lines))
    return Exit.DAMAGED if found.damage else Exit.OK


def _hook_faults(session: Session) -> dict[str, tuple[Fault, ...]]:
    """For each host that is set up."""
    root, wiring = session.caller.root, session.wiring
    settings = claude_settings(root, wiring.environment)
    ledger = str(wiring.home.path), wiring.store_name
    healths = {host: session.perform(examine(host, root, settings, ledger)) for host in LAYOUTS}
    return {host: health.faults for host, health in healths.items() if health.pin or health.faults}
