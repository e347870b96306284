"""A run that is killed in mid-settlement: after a turn's writeback, and before its debit."""

import os
import signal
import sys

from turnkeep.cli.running.progress import showing_progress
from turnkeep.cli.session import Session
from turnkeep.cli.wiring import Wiring
from turnkeep.core.model.goal import HostChoice
from turnkeep.core.ports.ledger import Debit
from turnkeep.core.turn.host.choosing import AskedHosts
from turnkeep.core.turn.host.work import RunOptions
from turnkeep.core.turn.run import run_goal
from turnkeep.interpreter.live import Interpreter


class _Doomed(Interpreter):
    def debit(self, effect: Debit) -> None:
        os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    wiring = Wiring(os.environ)
    options = RunOptions(hosts=AskedHosts(HostChoice(command=sys.argv[1])))
    session = Session(wiring, wiring.invocation())
    session.interpreter = _Doomed(wiring, "")
    with showing_progress(session):
        session.perform(run_goal(session.caller, options))
