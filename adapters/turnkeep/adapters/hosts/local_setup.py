"""Setting hosts up on this machine."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from turnkeep.adapters.hosts import every_host
from turnkeep.adapters.hosts.setup.project import ProjectSetup
from turnkeep.core.base.problem import BadInput
from turnkeep.core.ports.host_setup import HookHealth, Installation, SetupPlan
from turnkeep.core.ports.machine import Machine


class LocalHostSetup:
    def __init__(self, machine: Machine, environment: Mapping[str, str]) -> None:
        self._machine = machine
        self._environment = environment

    def plan(self, installation: Installation, remove: bool) -> SetupPlan:
        return self._project(installation.host, installation.root).plan(installation, remove)

    def inspect_hooks(self, host: str, root: str, ledger: tuple[str, str] | None) -> HookHealth:
        return self._project(host, root).inspect_hooks(ledger)

    def make_folder(self, path: str) -> None:
        with _refusal("create", path):
            os.makedirs(path, exist_ok=True)

    def remove_file(self, path: str) -> None:
        with _refusal("remove", path), suppress(FileNotFoundError):
            if os.path.islink(path):
                os.truncate(path, 0)
            else:
                os.unlink(path)

    def remove_empty_folder(self, path: str) -> None:
        with suppress(OSError):
            os.rmdir(path)

    def _project(self, host: str, root: str) -> ProjectSetup:
        setups = {each.name: each.setup for each in every_host() if each.setup}
        if host not in setups:
            fix = f"Use {' or '.join(setups)}."
            raise BadInput("unknown_host", f"There is no set-up for {host!r}.", fix)
        return setups[host]()(host, root, self._machine, self._environment)


@contextmanager
def _refusal(verb: str, path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(
            "file_unwritable",
            f"Could not {verb} {path}: {error.strerror}.",
            "Correct that, and run the command again.",
        ) from None
