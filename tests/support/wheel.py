"""turnkeep as users get it: the wheel, installed in a virtual environment outside the checkout.

def test_something(tmp_path, wheel_bin):
    project = Project(tmp_path, bin=wheel_bin)
"""

import fcntl
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

CHECKOUT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def wheel_bin(tmp_path_factory, worker_id):
    """The environment's `bin` folder. The first worker to ask makes it for all."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "wheel"
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "ready").exists():
            _install(folder)
            (folder / "ready").touch()
    return folder / "venv" / "bin"


def _install(folder):
    _python("build", "--wheel", "--no-isolation", "--outdir", folder, CHECKOUT)
    (wheel,) = folder.glob("*.whl")
    environment = folder / "venv"
    venv.create(environment, clear=True, symlinks=True)
    _python("pip", "--python", environment / "bin" / "python", "install", "--no-deps", wheel)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": environment}))
    (installed,) = metadata.distributions(path=[str(packages)])
    _link_requirements(installed, {""}, packages, set())


def _link_requirements(distribution, extras, packages, seen):
    """Borrow our own copies, which is quick. An import that the wheel does not declare fails."""
    for needed in map(Requirement, distribution.requires or ()):
        applies = not needed.marker or any(needed.marker.evaluate({"extra": e}) for e in extras)
        if not applies or str(needed) in seen:
            continue
        seen.add(str(needed))
        ours = metadata.distribution(needed.name)
        assert needed.specifier.contains(ours.version), f"{needed} is not {ours.version}"
        for name in {file.parts[0] for file in ours.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(ours.locate_file(name))
        _link_requirements(ours, {"", *needed.extras}, packages, seen)


def _python(module, *arguments):
    done = subprocess.run(
        [sys.executable, "-m", module, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
