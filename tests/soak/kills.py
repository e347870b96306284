"""SIGKILL for `run`, `next` and `done`, and then only the same command again."""

import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from random import Random

from soak.trial import RUN, STORES, TOKENS, trial_on
from support.processes import eventually

_TODOS = 30


def soak(sizes):
    random, kills = Random(sizes.seed), Counter()
    for store in STORES:
        killer = _Killer(random, -(-sizes.kills // len(STORES)))
        while killer.kills.total() < killer.quota:
            with trial_on(store, _TODOS, _TODOS) as trial:
                while killer.take_a_turn(trial):
                    pass
                trial.finish(trial.start(*RUN), 0)
                trial.audit_no_waste()
            print(
                f"kills: {store}: {killer.kills.total()} of {killer.quota}, {killer.late} after "
                "the command had written; nothing lost, and no second debit"
            )
        kills += killer.kills
    print(f"kills: {kills.total():,} in all: {dict(kills)}")


class _Killer:
    def __init__(self, random, quota):
        self.quota = quota
        self.kills = Counter()
        self.late = 0
        self._random = random
        self._seconds = {}
        """How long each command took when it last ran to its end."""

    def take_a_turn(self, trial):
        """Whether there are more kills to make, and more turns to make them in."""
        if self.kills.total() >= self.quota:
            return False
        if self._random.random() < 0.7:
            return self._kill_run(trial)
        opened = self._until_it_answers(trial, "next")
        if opened["decision"] != "run":
            return False
        trial.project.write(opened["todo"], "")
        self._until_it_answers(trial, "done", "--turn", opened["turn"], "--tokens", TOKENS)
        return True

    def _kill_run(self, trial):
        before, process = trial.rows(), trial.start(*RUN)
        eventually(lambda: process.output.stat().st_size or process.poll() is not None, 300)
        return self._killed(trial, process, "run", self._random.uniform(0, 0.08), before)

    def _until_it_answers(self, trial, *command):
        """Most of a command's life is spent importing, so the kill aims at its end."""
        name = command[0]
        while True:
            before, began, process = trial.rows(), time.monotonic(), trial.start(*command)
            spared = self.kills.total() >= self.quota or self._random.random() < 0.3
            delay = self._seconds.get(name, 300) * self._random.uniform(0.75, 1)
            if not self._killed(trial, process, name, 300 if spared else delay, before):
                self._seconds[name] = time.monotonic() - began
                return trial.replies(process)[-1]

    def _killed(self, trial, process, name, delay, before):
        with suppress(subprocess.TimeoutExpired):
            process.wait(delay)
        process.kill()
        trial.finish(process, 0, 10, -signal.SIGKILL)
        if killed := process.returncode == -signal.SIGKILL:
            self.kills[name] += 1
            self.late += trial.rows() != before
        return killed
