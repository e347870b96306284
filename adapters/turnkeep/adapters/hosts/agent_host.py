"""A host that is a program on the PATH, and that prints a JSON event on each line."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from turnkeep.adapters.home import Home
from turnkeep.adapters.hosts.event_observer import Grace
from turnkeep.adapters.hosts.process_host import DETAIL_BYTES, ProcessHost
from turnkeep.adapters.shell import LocalShell
from turnkeep.core.base.problem import HostUnavailable
from turnkeep.core.ports.host import HostTraits

_VERSION_SECONDS = 30


class AgentHost(ProcessHost):
    prints_events = True
    package: ClassVar[str]
    tested_version: ClassVar[str]
    reports_usd: ClassVar[bool]
    grace = Grace()

    def __init__(
        self,
        home: Home,
        environment: Mapping[str, str],
        model: str | None = None,
        args: Sequence[str] = (),
    ) -> None:
        super().__init__(home, environment)
        self._args = [*(["--model", model] if model else []), *args]

    def inspect(self) -> HostTraits:
        shell = LocalShell(self._home, self._environment)
        answer = shell.run(f"{self.name} --version", os.curdir, _VERSION_SECONDS)
        if answer.status != 0:
            cause = answer.tail.strip()[-DETAIL_BYTES:] or "it gave no answer"
            raise HostUnavailable(
                "host_missing",
                f"`{self.name}` is not installed, or does not start ({cause}).",
                f"Install it with `npm install -g {self.package}`, and check your PATH.",
            )
        warnings = []
        versions = re.findall(r"\d+\.\d+\.\d+[\w.+-]*", answer.tail)
        if self.tested_version not in versions:
            warnings.append(
                f"{self.name} {versions[-1] if versions else 'of an unknown version'} is untested: "
                f"turnkeep was tested with {self.tested_version}."
            )
        return HostTraits(
            self.name,
            reports_tokens=True,
            reports_usd=self.reports_usd,
            structured=True,
            warnings=tuple(warnings),
        )

    def _require_status(self, command: str, fix: str) -> None:
        """What it prints may describe a credential, so only its exit status is used."""
        shell = LocalShell(self._home, self._environment)
        if shell.run(f"{command} >/dev/null 2>&1", os.curdir, _VERSION_SECONDS).status == 1:
            raise HostUnavailable("host_signed_out", f"`{command}` says it is not signed in.", fix)

    def _chosen(self, *options: str) -> bool:
        """Whether the person's own arguments give one of these options."""
        return any(argument.partition("=")[0] in options for argument in self._args)

    def _own_folder(self, variable: str, root: str) -> str:
        """Where the host keeps its configuration and transcripts."""
        home = self._environment.get("HOME") or Path.home()
        return str(Path(root, self._environment.get(variable) or Path(home, f".{self.name}")))
