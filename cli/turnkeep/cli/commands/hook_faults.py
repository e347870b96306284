"""The part of `doctor` that asks whether each host that is set up runs turnkeep's hooks."""

from turnkeep.adapters.hosts.trust import claude_settings
from turnkeep.cli.session import Session
from turnkeep.core.admin.setup.health import examine
from turnkeep.core.admin.setup.hosts import LAYOUTS


def hook_faults(session: Session) -> tuple[list[dict[str, str]], list[str]]:
    """The faults as records, and the lines for a person."""
    root, wiring = session.caller.root, session.wiring
    ledger = str(wiring.home.path), wiring.store_name
    records, lines = [], []
    for host in LAYOUTS:
        settings = claude_settings(root, wiring.environment)
        pin, faults = session.perform(examine(host, root, settings, ledger))
        records += [{"host": host, **fault._asdict()} for fault in faults]
        lines += [f"warning: {fault.message}\n  {fault.fix}" for fault in faults]
        if pin and not faults:
            lines.append(f"Nothing keeps {LAYOUTS[host].title} from running turnkeep's hooks.")
    return records, lines
