"""The part of `doctor` that asks whether each host that is set up runs turnkeep's hooks."""

from turnkeep.adapters.hosts import every_host
from turnkeep.cli.session import Session
from turnkeep.core.admin.setup import hook_health


def hook_faults(session: Session) -> tuple[list[dict[str, str]], list[str]]:
    """The faults as records, and the lines for a person."""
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
