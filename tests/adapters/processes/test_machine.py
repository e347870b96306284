import os
import stat
from datetime import datetime

import pytest

from support.processes import doomed_python, eventually
from turnkeep.adapters.clock import SystemClock
from turnkeep.adapters.home import Home
from turnkeep.adapters.machine import LocalMachine
from turnkeep.core.base.problem import BadInput


@pytest.fixture
def machine(tmp_path):
    machine = LocalMachine(Home(tmp_path / "home"))
    yield machine
    machine.close()


def mode_of(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def refusal(action, *arguments):
    with pytest.raises(BadInput) as caught:
        action(*arguments)
    return caught.value


def test_a_file_is_read_up_to_its_limit_and_refused_past_it(machine, tmp_path):
    file = tmp_path / "plan"
    assert machine.read_file(str(file), 4) is None
    file.write_bytes(b"four")
    assert machine.read_file(str(file), 4) == b"four"
    assert "limit of 3 bytes" in refusal(machine.read_file, str(file), 3).message


def test_an_endless_file_and_a_folder_are_refused(machine, tmp_path):
    assert "limit of 1 MiB" in refusal(machine.read_file, "/dev/zero", 2**20).message
    assert refusal(machine.read_file, str(tmp_path), 10).code == "file_unreadable"


def test_a_new_file_never_overwrites_one(machine, tmp_path):
    file, usual = tmp_path / "goal", tmp_path / "usual"
    usual.touch()
    machine.write_file(str(file), b"first", replace=False)
    assert refusal(machine.write_file, str(file), b"second", False).code == "file_exists"
    assert (file.read_bytes(), mode_of(file)) == (b"first", mode_of(usual))
    assert refusal(machine.write_file, f"{tmp_path}/no/goal", b"", False).code == "file_unwritable"


def test_replacing_a_file_keeps_its_link_and_its_mode(machine, tmp_path):
    file, link = tmp_path / "goal", tmp_path / "link"
    file.touch(0o640)
    link.symlink_to(file)
    machine.write_file(str(link), b"new", replace=True)
    assert (file.read_bytes(), mode_of(file), link.is_symlink()) == (b"new", 0o640, True)


def test_private_copies_never_collide_nor_follow_a_link(machine, tmp_path):
    folder = tmp_path / "new" / "copies"
    copies = {machine.write_private_copy(str(folder), "decision", b"{}") for _ in range(2)}
    assert [mode_of(path) for path in (folder, *copies)] == [0o700, 0o600, 0o600]
    (tmp_path / "link").symlink_to(folder)
    problem = refusal(machine.write_private_copy, str(tmp_path / "link"), "decision", b"{}")
    assert "symbolic link" in problem.message


def test_an_agent_has_one_live_run_until_its_process_dies(machine, tmp_path):
    holder = """
import pathlib, sys, time
from turnkeep.adapters.home import Home
from turnkeep.adapters.machine import LocalMachine
folder = pathlib.Path(sys.argv[1])
assert LocalMachine(Home(folder / "home")).take_run_lock("goal", "box:/a/b")
(folder / "taken").touch()
time.sleep(60)
"""
    with doomed_python(holder, tmp_path):
        eventually((tmp_path / "taken").exists)
        assert not machine.take_run_lock("goal", "box:/a/b")
        assert machine.take_run_lock("goal", "another")
        assert machine.take_run_lock("another", "box:/a/b")
    assert machine.take_run_lock("goal", "box:/a/b")


def test_closing_releases_the_run_lock(machine, tmp_path):
    first = LocalMachine(Home(tmp_path / "home"))
    assert first.take_run_lock("goal", "agent")
    first.close()
    assert machine.take_run_lock("goal", "agent")


def test_random_hex_has_the_digits_asked_for(machine):
    assert [len(machine.random_hex(digits)) for digits in (1, 4, 7)] == [1, 4, 7]
    assert int(machine.random_hex(32), 16) != int(machine.random_hex(32), 16)


def test_the_clock_sleeps_and_knows_the_local_zone():
    clock = SystemClock()
    before = clock.now()
    clock.sleep(-1)
    clock.sleep(0.01)
    assert clock.now().awake >= before.awake + 0.01
    local = datetime.fromtimestamp(before.wall, clock.zone())
    assert local.replace(tzinfo=None) == datetime.fromtimestamp(before.wall)
