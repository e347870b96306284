"""`doctor`."""

from turnkeep.adapters.hosts import every_host
from turnkeep.cli.session import Session, command
from turnkeep.core.admin import doctor as audit
from turnkeep.core.admin.readiness import risks
from turnkeep.core.admin.setup import hook_health
from turnkeep.core.base.problem import Exit
from turnkeep.core.base.text import counted

_FAULTS_SHOWN = 50


@command("doctor", "turnkeep doctor")
def doctor(session: Session) -> int:
    """Audit the ledger and hooks; say what would go wrong in a run."""
    found = session.perform(audit.doctor(session.caller))
    lines = [f"damage: {fault}" for fault in found.damage[:_FAULTS_SHOWN]]
    if found.damage:
        lines.append(f"{counted(len(found.damage), 'fault')} found. Nothing was changed.")
    else:
        lines.append(f"The totals match the records, over {counted(found.turns, 'turn')}.")
    for turn in found.unsettled:
        lines.append(f"Turn {turn['turn']} is unsettled ({turn['state']}). To finish it:")
        lines.append(f"  {session.wording(turn['finish'])}")
    hooks, said = _hook_faults(session)
    lines += said
    warnings = [] if found.damage else session.perform(risks(session.caller))
    if fault := session.wiring.network_fault():
        warnings.append({"code": fault.code, "message": fault.message, "fix": fault.fix})
    lines += [f"warning: {each['message']}\n  {session.wording(each['fix'])}" for each in warnings]
    session.emit(
        {"ok": not found.damage, "hooks": hooks, "warnings": warnings} | found._asdict(),
        "\n".join(lines),
    )
    return Exit.DAMAGED if found.damage else Exit.OK


def _hook_faults(session: Session) -> tuple[list[dict[str, str]], list[str]]:
    """Why a host that is set up would not run its hooks: as records, and as lines for a person."""
    root, wiring = session.caller.root, session.wiring
    ledger = str(wiring.home.path), wiring.store_name
    records, lines = [], []
    for host in (each for each in every_host() if each.setup):
        pin, faults = session.perform(hook_health(host.name, root, ledger))
        records += [{"host": host.name, **fault._asdict()} for fault in faults]
        lines += [f"warning: {fault.message}\n  {fault.fix}" for fault in faults]
        if pin and not faults:
            lines.append(f"Nothing keeps {host.title} from running turnkeep's hooks.")
    return records, lines
