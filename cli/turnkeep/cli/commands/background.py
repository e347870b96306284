"""`run --detach`, `stop` and `log --follow`."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from turnkeep.cli.session import Session, command
from turnkeep.core.admin.runs import list_runs, start_run, stop_runs
from turnkeep.core.base.commands import phrase
from turnkeep.core.rules.liveness import resume_command

_NOT_PASSED_ON = ("detach", "dry_run", "as_json", "goal", "store")
_POLL = 0.2


def detach(session: Session, given: Mapping[str, Any]) -> int:
    caller = session.caller
    options = {name: it for name, it in given.items() if it and name not in _NOT_PASSED_ON}
    pid, log, ended = session.perform(start_run(caller, options))
    follow, stop = caller.command("log", follow=True), caller.command("stop")
    document = {"event": "detached", "pid": pid, "log": log, "running": ended is None}
    if ended is None:
        text = phrase("Running in the background.\nWatch: {}\nStop:  {}", follow, stop)
        session.emit({**document, "follow": follow, "stop": stop}, text)
    else:
        said = f"The run has already ended.\n{ended.output}"
        session.emit({**document, "exit": ended.status, "output": ended.output}, said)
    return 0


@command("stop", "turnkeep stop", writes=True)
def stop(session: Session) -> None:
    """End the goal's run on this machine. The same run resumes it."""
    caller = session.caller
    runs = session.perform(stop_runs(caller, session.invocation.agent))
    then = resume_command(caller, runs, runs[0].agent)
    stopped = [{"agent": run.agent, "pid": run.pid} for run in runs]
    session.emit({"stopped": stopped, "then": then}, phrase("Stopped. To carry on: {}", then))


def follow(session: Session, print_new_events: Callable[[], None]) -> None:
    """Until no run is alive: the output of the latest if it was detached, or else the events."""
    runs = session.on_goal(list_runs())
    log = max(reversed(runs), key=lambda run: run.alive).log if runs else None
    if log is None or session.as_json or not Path(log).is_file():
        return _while_running(session, print_new_events)
    with open(log, "rb") as output:
        return _while_running(session, lambda: session.write(output.read()))


def _while_running(session: Session, show: Callable[[], None]) -> None:
    while any(run.alive for run in session.on_goal(list_runs())):
        show()
        time.sleep(_POLL)
    show()
    session.warn("No run of this goal is alive on this machine.")
