import ast
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from simulator import auditor
from simulator.scenario import SeedFailed, simulate

SEEDS = range(74)
FAULTS = {
    *("crash", "crash in a transaction", "failed effect", "stall", "clock jump", "revision"),
    *("revised check", "merge with turns ahead", "checks called off", "undone turn"),
    *("usage limit", "call of a fallback", "veto", "unusable review"),
    *("lost reply", "twin command", "replay", "forgotten debit", "agent that never returns"),
    *("false claim", "vandalism", "tampering", "misuse", "host failure", "hanging host"),
    *("fenced holder", "flaky check", "pause", "reopened todo", "added todo", "crew of workers"),
}
RESULTS = {"done", "progress", "blocked", "wait", "abandoned", "failed", "taken_over", "released"}


def test_the_ledger_balances_through_every_kind_of_fault():
    tally = sum(map(simulate, SEEDS), Counter())
    assert (FAULTS | {f"result {result}" for result in RESULTS}) - set(tally) == set()


def test_a_seed_replays_effect_for_effect_in_another_process():
    here = []
    simulate(3, here.append)
    there = subprocess.check_output(
        [sys.executable, "-m", "simulator", "3"],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"PYTHONHASHSEED": "7"},
        encoding="utf-8",
    )
    assert len(here) > 500
    assert there.splitlines()[:-1] == here


def test_a_failure_names_the_command_that_replays_it():
    def violate(_):
        raise auditor.Violation("budget", "3 turns of 2")

    with pytest.raises(SeedFailed, match=r"budget: 3 turns of 2\n.* -m simulator 5$"):
        simulate(5, violate)


def test_the_auditor_shares_no_code_with_turnkeep():
    nodes = list(ast.walk(ast.parse(Path(auditor.__file__).read_text())))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {each.name for node in nodes if isinstance(node, ast.Import) for each in node.names}
    assert modules <= sys.stdlib_module_names
