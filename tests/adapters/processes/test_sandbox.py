"""The real sandbox, against files and servers that each test sets up."""

import os
import shlex
import socket
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from support.processes import doomed_python, eventually
from turnkeep.adapters.shell.confinement import macos_profile
from turnkeep.core.ports.shell import RunProbe

CONNECT = """
import socket, sys
with socket.create_server(("127.0.0.1", 0)) as own:
    socket.create_connection(own.getsockname()).close()
    print("own")
if socket.socket().connect_ex(("127.0.0.1", int(sys.argv[1]))) == 0: print("port")
if socket.socket(socket.AF_UNIX).connect_ex(sys.argv[2]) == 0: print("socket")
"""
CALLER = """
import os, pathlib, sys
from turnkeep.adapters.home import Home
from turnkeep.adapters.shell import LocalShell
from turnkeep.core.ports.shell import RunProbe
home, root, command = sys.argv[1:]
LocalShell(Home(pathlib.Path(home)), os.environ).probe(RunProbe(command, root, 60, True))
"""


@pytest.fixture(params=["/tmp", "/var/tmp"])
def tmp_path(request):
    """The sandbox replaces the one, and shows the other."""
    with tempfile.TemporaryDirectory(dir=request.param) as folder:
        yield Path(folder).resolve()


def quoted(path):
    return shlex.quote(str(path))


def git(root, *words):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
    subprocess.run(["git", *identity, *words], cwd=root, check=True, capture_output=True)


def test_a_check_writes_only_in_its_root_and_a_private_folder(bench, tmp_path):
    assert bench.shell().sandbox_fault() is None
    (tmp_path / "mine").write_text("mine")
    command = 'echo x > ../mine; touch ../new; echo y > own; f=$(mktemp) && echo "$f" && exit 7'
    ran = bench.check(command, sandbox=True, joinable=True)
    assert (ran.status, (bench.root / "own").read_text()) == (7, "y\n")
    assert (tmp_path / "mine").read_text() == "mine"
    assert not (tmp_path / "new").exists()
    assert not os.path.exists(ran.tail.splitlines()[-1])


@pytest.mark.parametrize("state", ["home", "it's a tree/state"])
def test_the_state_directory_cannot_be_seen_even_through_a_link(bench, tmp_path, state):
    bench.home = tmp_path / state
    (bench.home / "ledger").mkdir(parents=True)
    (bench.home / "ledger/head").write_text("the books")
    (bench.root / "ledger").symlink_to(bench.home / "ledger")
    (bench.root / "above").symlink_to(tmp_path)
    (bench.root / "loop").symlink_to("loop")
    command = f"cat ledger/head {quoted(bench.home)}/ledger/head above/home/ledger/head; echo ran"
    assert "the books" in bench.check(command).tail
    for ran in (
        bench.check(command, sandbox=True),
        bench.shell().probe(RunProbe(command, str(bench.root), 60, sandbox=True)),
    ):
        assert ran.tail.endswith("ran\n")
        assert "the books" not in ran.tail


def test_a_worktree_in_the_state_directory_reads_git_and_linked_dependencies(bench):
    original = bench.root
    bench.write({"app/code": "", ".gitignore": "deps"})
    git(original, "init")
    git(original, "add", ".")
    git(original, "commit", "-m", "First")
    bench.write({"app/deps/library": "library\n"})
    assert bench.check("touch .git/hooks/pre-commit", sandbox=True).status == 1

    git(original, "worktree", "add", bench.home / "worktrees/goal/1")
    (bench.home / "ledger.sqlite3").touch()
    bench.root = bench.home / "worktrees/goal/1/app"
    (bench.root / "deps").symlink_to(original / "app/deps")
    command = (
        "touch new && git status -s && git log --format=%s && cat deps/library && "
        f"! touch deps/new 2> /dev/null && ls {quoted(bench.home)}"
    )
    assert bench.check(command, sandbox=True).tail == "?? new\nFirst\nlibrary\nworktrees\n"


def test_a_check_reaches_its_own_server_and_none_outside(bench, tmp_path):
    bench.write({"connect.py": CONNECT})
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket(socket.AF_UNIX) as local:
        local.bind(str(tmp_path / "socket"))
        local.listen()
        command = f"python connect.py {server.getsockname()[1]} {tmp_path}/socket"
        assert bench.check(command).tail == "own\nport\nsocket\n"
        assert bench.check(command, sandbox=True).tail == "own\n"


@pytest.mark.parametrize("end", ["exit", "timeout", "the caller's death"])
def test_a_check_leaves_no_orphan(bench, end):
    name = f"stray-{os.urandom(8).hex()}"
    bench.write({name: "touch started; sleep 60; :", "start": f"env -i sh {name} &"})
    started = bench.root / "started"
    command = "sh start; until [ -e started ]; do sleep 0.02; done"

    def strays():
        everyone = psutil.process_iter(["cmdline"])
        return [each for each in everyone if name in " ".join(each.info["cmdline"] or ())]

    if end == "exit":
        assert bench.check(command, sandbox=True).status == 0
    elif end == "timeout":
        assert bench.check(f"{command}; sleep 60", sandbox=True, timeout=0.5).status is None
    else:
        env = os.environ | {"TMPDIR": str(bench.root.parent)}
        with doomed_python(CALLER, bench.home, bench.root, f"{command}; sleep 60", env=env):
            eventually(started.exists)
            assert strays()
    eventually(lambda: not strays())


@pytest.mark.parametrize("broken", [False, True])
def test_without_a_sandbox_the_fix_is_named_and_nothing_runs(bench, tmp_path, broken):
    (programs := tmp_path / "programs").mkdir()
    if broken:
        (programs / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1")
        (programs / "bwrap").chmod(0o755)
    bench.env["PATH"] = str(programs)
    fault = bench.shell().sandbox_fault()
    assert ("No permissions" if broken else "is not on PATH") in fault
    assert fault.count("apt-get install bubblewrap") == 1
    assert bench.check(": > ran", sandbox=True).status == (126 if broken else 127)
    assert not (bench.root / "ran").exists()


def test_the_macos_profile_puts_the_deeper_rule_last_and_quotes_paths():
    places = {Path('/state/a "b"\\'): "write", Path("/state"): "hidden"}
    rules = macos_profile(places, [5432]).splitlines()
    assert {"(deny file-write*)", "(deny network*)"} < set(rules)
    assert rules[-5:] == [
        '(deny network-outbound (remote ip "localhost:5432"))',
        '(deny file-read-data (subpath "/state"))',
        '(deny file-write* network* (subpath "/state"))',
        r'(allow file-read-data (subpath "/state/a \"b\"\\"))',
        r'(allow file-write* network* (subpath "/state/a \"b\"\\"))',
    ]
