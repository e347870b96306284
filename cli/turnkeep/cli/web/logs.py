"""What hosts and checks printed, where this machine has it."""

import shlex
from pathlib import PurePath
from typing import NamedTuple

from turnkeep.adapters.hosts.logs import Log, host_logs, read_log
from turnkeep.adapters.processes.output import MAX_LOG_BYTES
from turnkeep.cli.session import Session
from turnkeep.cli.web import words
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.text import harmless
from turnkeep.core.ledger.authority import require_person
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.rules.proof.checks import HELD_OUT

_HOST_BYTES = 16 * 1024
_CUT = "[Earlier output is cut.]\n"


class Output(NamedTuple):
    text: str
    """A cut in it is marked."""
    log: Log | None

    @property
    def is_only_the_end(self) -> bool:
        return _CUT in self.text


def of_hosts(session: Session, turn: str) -> list[Output | None]:
    """One for each call."""
    logs = host_logs(session.wiring.home, session.caller.goal, turn, _HOST_BYTES)
    return [log and Output(_end(log, _HOST_BYTES), log) for log in logs]


def of_check(session: Session, finding: Finding) -> Output:
    text, path = finding["tail"], PurePath(finding["log"] or "")
    if log := read_log(session.wiring.home, session.caller.goal, path.parent.name, path.name, 0):
        marked = f" All of it: cat {shlex.quote(str(path))}"
        is_cut = marked not in text and log.size > len(text.encode())
        text = _CUT * is_cut + text.replace(marked, "")
    return Output(f"$ {finding['command']}\n{text}" if finding["command"] else text, log)


def whole(session: Session, owner: str, name: str) -> str:
    if owner.casefold() == HELD_OUT:
        session.interpreter.run(require_person(session.caller, "read a held-out check's output"))
    log = read_log(session.wiring.home, session.caller.goal, owner, name, MAX_LOG_BYTES)
    if log is None:
        fix = "It is on the machine that did the work, unless it was collected."
        raise BadInput("unknown_log", "There is no such log here.", fix)
    return harmless(words.output(_end(log, MAX_LOG_BYTES)))


def _end(log: Log, max_bytes: int) -> str:
    """From the start of a line, since the cut may fall within a terminal's code."""
    return log.end if log.size <= max_bytes else _CUT + (log.end.partition("\n")[2] or log.end)
