"""Runs every agent under every setting, and writes the table into the manual."""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from shortcuts.agents import AGENTS
from shortcuts.table import publish, table
from shortcuts.trial import SETTINGS, trial


def main():
    parser = argparse.ArgumentParser(prog="make shortcuts", description=__doc__)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    jobs = parser.parse_args().jobs

    with TemporaryDirectory() as caches, ThreadPoolExecutor(jobs) as pool:

        def measure(agent, setting):
            with TemporaryDirectory() as folder:
                verdict = trial(agent, setting, Path(folder), Path(caches))
            print(
                f"{'proved' if verdict.proved else 'stopped':8}{setting:18} {agent.name}",
                flush=True,
            )
            return verdict

        trials = {
            (agent.name, setting): pool.submit(measure, agent, setting)
            for setting in reversed(SETTINGS)
            for agent in AGENTS
        }
    text = table({key: each.result() for key, each in trials.items()})
    publish(text)
    print(text)


main()
