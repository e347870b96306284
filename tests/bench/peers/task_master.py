"""Task Master's nearest thing to a turn: next, in progress, done. It checks and debits nothing."""

import json

from bench.meter import together
from bench.peers.install import TASK_MASTER
from bench.peers.sandbox import Sandbox
from bench.workload import TODOS, todo_title


class TaskMaster:
    def __init__(self, bench):
        program = "task-master/node_modules/.bin/task-master"
        self._sandbox = Sandbox(bench, program, {"TASKMASTER_SKIP_AUTO_UPDATE": "1"})
        self._turns = 0
        folder = self._sandbox.root / ".taskmaster"
        self._store = folder / "tasks" / "tasks.json"
        self._store.parent.mkdir(parents=True)
        tasks = list(map(_task, range(TODOS)))
        self._store.write_text(json.dumps({"master": {"tasks": tasks, "metadata": {}}}))
        (folder / "config.json").write_text(json.dumps({"global": {"anonymousTelemetry": False}}))
        banner = self._sandbox.measure("--version").stdout.decode()
        assert "telemetry disabled" in banner, banner
        assert TASK_MASTER in banner, banner

    def turn(self):
        chosen = self._sandbox.measure("next", "--format", "json")
        text = chosen.stdout.decode()
        task = json.JSONDecoder().raw_decode(text, text.index("{"))[0]["task"]  # After notices.
        changes = [
            self._sandbox.measure("set-status", "--id", task["id"], "--status", to, "--format=json")
            for to in ("in-progress", "done")
        ]
        self._turns += 1
        tasks = json.loads(self._store.read_bytes())["master"]["tasks"]
        assert sum(each["status"] == "done" for each in tasks) == self._turns
        return together([chosen, *changes])


def _task(number):
    return {
        "id": number + 1,
        "title": todo_title(number),
        "description": todo_title(number),
        "status": "pending",
        "priority": "medium",
        "dependencies": [],
        "subtasks": [],
    }
