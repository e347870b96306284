"""The wheel as users get it: installed with its dependencies, and compiled to bytecode."""

import shlex
import subprocess
import sys
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]


def install_wheel(folder):
    """Returns the environment's Python."""
    step(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, CHECKOUT)
    (wheel,) = folder.glob("*.whl")
    pins = ("-c", CHECKOUT / "constraints.txt")
    # pytest is only for the modules in `support`.
    return install_packages(folder / "turnkeep", *pins, f"{wheel}[postgres]", "pytest")


def install_packages(environment, *arguments):
    # Seeding it with pip would bring setuptools, whose start-up hook slows `python -c pass`.
    venv.create(environment, symlinks=True)
    python = environment / "bin" / "python"
    step(sys.executable, "-m", "pip", "--python", python, "install", "--compile", *arguments)
    return python


def step(*command, env=None):
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{done.stdout}{done.stderr}\nThis failed: {shlex.join(map(str, command))}")
    return done.stdout
