"""Runs that are only a list."""

from itertools import count

from turnkeep.core.base.commands import Command
from turnkeep.core.model.run_process import RunExit, RunProcess
from turnkeep.core.ports.runs import EnrolRun


class FakeRuns:
    def __init__(self) -> None:
        self.processes: dict[tuple[str, str], RunProcess] = {}
        self.started: list[Command] = []
        self.exit: RunExit | None = None
        """How a run that is started ends at once."""
        self._pids = count(100)

    def enrol(self, goal: str, run: EnrolRun) -> None:
        process = RunProcess(run.agent, next(self._pids), True, run.options, None, run.finished)
        self.processes[goal, run.agent] = process

    def of_goal(self, goal: str) -> list[RunProcess]:
        return [run for (its_goal, _), run in self.processes.items() if its_goal == goal]

    def start(self, goal: str, run: Command, root: str) -> int:
        self.started.append(run)
        agent = str(run.options.get("agent", "agent"))
        self.processes[goal, agent] = RunProcess(agent, next(self._pids), not self.exit, {})
        return self.processes[goal, agent].pid

    def poll(self, pid: int) -> RunExit | None:
        return self.exit

    def interrupt(self, goal: str, agent: str) -> bool:
        run = self.processes[goal, agent]
        self.processes[goal, agent] = run._replace(alive=False)
        return run.alive

    def close(self) -> None:
        pass
