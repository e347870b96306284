"""LoopX, Task Master and the Node that both need, in a throwaway folder."""

import os
import shutil
import sys
from pathlib import Path

from bench.install import install_packages, step

LOOPX, TASK_MASTER, NODE = "2.1.1", "0.43.1", "26.10.0"
_OLDEST_NODE = (22, 22, 3)


def install_node(folder):
    """Leaves `node` and `npm` in `node/bin`."""
    if sys.platform != "linux":
        sys.exit("The peers are measured on Linux only.")
    if shutil.which("micromamba"):
        place = ("--root-prefix", folder / "mamba", "--prefix", folder / "node")
        step("micromamba", "create", "-y", *place, "-c", "conda-forge", f"nodejs={NODE}")
    elif shutil.which("node") and shutil.which("npm") and _node_version() >= _OLDEST_NODE:
        (folder / "node" / "bin").mkdir(parents=True)
        for name in ("node", "npm"):
            (folder / "node" / "bin" / name).symlink_to(Path(shutil.which(name)).resolve())
    else:
        oldest = ".".join(map(str, _OLDEST_NODE))
        sys.exit(f"The peers need Node {oldest} or later. Put it and npm, or micromamba, on PATH.")


def install_loopx(folder):
    install_packages(folder / "loopx", f"loopx=={LOOPX}")


def install_task_master(folder):
    options = ("--ignore-scripts", "--no-audit", "--no-fund", "--prefix", folder / "task-master")
    environment = os.environ | {"PATH": f"{folder}/node/bin:{os.environ['PATH']}"}
    step("npm", "install", *options, f"task-master-ai@{TASK_MASTER}", env=environment)


def _node_version():
    return tuple(map(int, step("node", "-p", "process.versions.node").split(".")))
