"""Which agent programs this machine has."""

import os
import shutil
from collections.abc import Mapping


def installed_hosts(environment: Mapping[str, str]) -> list[str]:
    path = environment.get("PATH", os.defpath)
    return [name for name in ("codex", "claude") if shutil.which(name, path=path)]
