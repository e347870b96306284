"""Machines that differ from the one that runs the tests, as far as it can stand in for them."""

import fcntl
import shutil
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from support.command import Project
from turnkeep.adapters import durable
from turnkeep.adapters.stores.sqlite import database, schema
from turnkeep.core.base.problem import Damaged
from turnkeep.core.rules.commits.left_out import SECRET, NewFile, why_left_out

WINDOWS = """
import sys
sys.platform = "win32"
sys.modules.update(fcntl=None, termios=None, pwd=None)
from turnkeep.cli.main import main
main()
"""


@pytest.mark.parametrize(("command", "code"), [("status", 2), ("--help", 2), ("hook", 1)])
def test_native_windows_is_told_to_use_wsl_in_one_line(command, code):
    done = subprocess.run([sys.executable, "-c", WINDOWS, command], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (code, "", 1)
    assert "WSL" in done.stderr


@pytest.mark.parametrize("status", [1, 129])
def test_a_git_that_fails_because_it_is_old_is_named(tmp_path, status):
    project = Project(tmp_path)
    project.apply('objective = "Go"\n[turn]\ncommit = true\n[[outcome]]\nid = "o"\ncheck = "false"')
    (tmp_path / "git").write_text(
        '#!/bin/sh\ncase "$*" in *" version") echo git version 2.17.1;;\n'
        f'*--end-of-options*) exit {status};; *) exec {shutil.which("git")} "$@";; esac'
    )
    (tmp_path / "git").chmod(0o755)
    said = project.run("next", env={"PATH": f"{tmp_path}:{project.env['PATH']}"}, exit=2).stderr
    assert "git is version 2.17.1" in said
    assert "Install git 2.30 or later" in said


def test_no_sqlite_ledger_is_made_on_a_network_file_system(tmp_path, monkeypatch):
    mounts = {"/": "ext4", tmp_path / "share": "nfs4", tmp_path / "share/disk": "xfs"}
    listed = [SimpleNamespace(mountpoint=str(at), fstype=kind) for at, kind in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: listed)
    (tmp_path / "link").symlink_to(tmp_path / "share")
    with pytest.raises(Damaged, match=r"network file system \(nfs4\)") as caught:
        schema.create(tmp_path / "link/state/ledger", [], 1)
    assert "TURNKEEP_HOME" in caught.value.fix
    assert not (tmp_path / "share").exists()
    assert database.problem(tmp_path / "share/old", OSError("locked")).code == "ledger_on_network"
    schema.create(tmp_path / "share/disk/ledger", [], 1)
    with closing(database.connect(tmp_path / "share/disk/ledger")) as connection:
        assert database.pragma(connection, "fullfsync") == 1


def test_doctor_names_a_ledger_that_is_on_a_network_file_system(tmp_path):
    project = Project(tmp_path)
    project.run("init", "Go", "--check", "true")
    (tmp_path / "sitecustomize.py").write_text(
        "import psutil, types\n"
        "share = types.SimpleNamespace(mountpoint='/', fstype='smbfs')\n"
        "psutil.disk_partitions = lambda all: [share]"
    )
    for env, is_named in ({}, False), ({"PYTHONPATH": str(tmp_path)}, True):
        codes = [each["code"] for each in project.json("doctor", env=env)["warnings"]]
        assert ("ledger_on_network" in codes) == is_named


def test_a_published_file_is_flushed_from_the_drives_cache_where_that_is_offered(
    tmp_path, monkeypatch
):
    def flush(_, command):
        asked.append((command, (tmp_path / "file").read_bytes()))
        raise OSError("As a network volume answers.")

    asked = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", flush)
    durable.publish(tmp_path / "file", b"whole")
    assert asked == [(51, b"whole")]


@pytest.mark.parametrize("path", [".ENV", "Keys/ID_RSA", ".AWS/Credentials"])
def test_a_secret_is_left_out_in_any_case(path):
    assert why_left_out(NewFile(path, 1, b"x"), ()) == SECRET


def test_a_goal_is_proved_and_committed_with_every_folder_behind_a_link(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "tmp").symlink_to("private")
    project = Project(tmp_path / "tmp")
    project.env |= {"TMPDIR": str(project.folder), "PWD": str(project.root)}
    project.write("check.sh", "test -f answer")
    project.apply(
        'objective = "Go"\nprotect = ["check.sh"]\n[turn]\ncommit = true\n[proof]\nsetup = "true"\n'
        '[host]\ncommand = "touch answer"\n[[outcome]]\nid = "o"\ncheck = "sh check.sh"'
    )
    project.git("add", "-A")
    project.git("commit", "-qm", "Start")
    project.run("run", "--goal", project.root / "turnkeep.toml", cwd="/")
    assert project.json("status")["state"] == "proved"
    assert "answer" in project.git("ls-tree", "--name-only", "HEAD")
