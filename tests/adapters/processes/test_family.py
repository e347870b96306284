import os
import sys

import psutil
import pytest

from support.processes import eventually, is_alive, pid_in
from turnkeep.adapters.processes import awake, child, family


def test_a_check_that_leaves_nothing_running_needs_no_psutil(bench, monkeypatch):
    def of_this_check():
        """The rest of the machine starts sessions too."""
        leader = bench.root / "leader"
        own = {pid_in(leader)} if leader.exists() else set()
        return own & eventually(family.all_sessions)

    monkeypatch.setattr(child, "all_sessions", of_this_check)
    monkeypatch.setitem(sys.modules, "psutil", None)
    assert bench.check("echo $$ > leader").status == 0


def test_where_sessions_cannot_be_told_a_stray_is_ended_all_the_same(bench, monkeypatch):
    monkeypatch.setattr(child, "all_sessions", lambda: None)
    stray = "setsid sh -c 'echo $$ > pid; exec sleep 60' >/dev/null 2>&1 &"
    assert bench.check(f"{stray} until [ -s pid ]; do sleep 0.01; done").status == 0
    assert not is_alive(pid_in(bench.root / "pid"))


@pytest.mark.parametrize("refusal", [PermissionError, RuntimeError])
def test_where_a_sandbox_hides_the_processes_a_check_works_and_its_group_ends(
    bench, monkeypatch, refusal
):
    def refuse():
        raise refusal

    monkeypatch.setattr(psutil, "pids", refuse)
    monkeypatch.setattr(family, "GRACE_SECONDS", 0.2)
    assert bench.check("sleep 60 & echo $! > pid").status == 0
    eventually(lambda: not is_alive(pid_in(bench.root / "pid")))


def test_a_birth_is_one_processs_own():
    assert family.birth_of(os.getpid()) == family.birth_of(os.getpid()) != family.birth_of(1)
    assert family.birth_of(2**22 + 1) is None


def test_the_machine_is_kept_awake_for_as_long_as_a_program_runs(bench, monkeypatch):
    said, program = bench.root / "said", bench.root / "caffeinate"
    program.write_text(f'#!/bin/sh\necho $$ "$@" > "{said}"; exec sleep 60')
    program.chmod(0o755)
    monkeypatch.setattr(awake, "CAFFEINATE", str(program))
    leader = bench.check("until [ -s said ]; do sleep 0.01; done; echo $$").tail.strip()
    keeper, *arguments = said.read_text().split()
    assert arguments == ["-i", "-w", leader]
    assert not is_alive(int(keeper))
