"""`doctor`."""

from turnkeep.cli.session import Session, command
from turnkeep.core.ledger import doctor as audit
from turnkeep.core.problem import Exit
from turnkeep.core.text import counted

_FAULTS_SHOWN = 50


@command("doctor", "turnkeep doctor")
def doctor(session: Session) -> int:
    """Audit the ledger and the captures, and say how to finish open turns."""
    found = session.perform(audit.doctor(session.caller))
    lines = [f"damage: {fault}" for fault in found.damage[:_FAULTS_SHOWN]]
    if found.damage:
        lines.append(f"{counted(len(found.damage), 'fault')} found. Nothing was changed.")
    else:
        lines.append(f"The totals match the records, over {counted(found.turns, 'turn')}.")
    for turn in found.unsettled:
        lines.append(f"Turn {turn['turn']} is unsettled ({turn['state']}). To finish it:")
        lines.append(f"  {turn['finish']}")
    session.emit({"ok": not found.damage} | found._asdict(), "\n".join(lines))
    return Exit.DAMAGED if found.damage else Exit.OK
