"""An ACP agent as the host."""

import os
import re
import shlex
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from shutil import which
from typing import Any, ClassVar

from turnkeep.adapters.home import Home
from turnkeep.adapters.hosts.acp import NAME
from turnkeep.adapters.hosts.acp.client import INPUT_FILE, Client, Patience
from turnkeep.adapters.hosts.acp.dialect import Dialect
from turnkeep.adapters.hosts.acp.observer import AcpObserver
from turnkeep.adapters.hosts.agent_host import AgentHost
from turnkeep.adapters.hosts.record import CallRecord
from turnkeep.adapters.processes.output import Output
from turnkeep.core.base.problem import HostUnavailable
from turnkeep.core.ports.host import CallId, HostNews, HostTraits, RunHost

_CANCEL_SECONDS = 3.0


class AcpDriver(AgentHost):
    """What a preset extends."""

    command: str
    """For the shell. The person's arguments follow it."""
    dialect: ClassVar[type[Dialect]] = Dialect
    has_model_option: ClassVar[bool] = False
    """Without one, the model is chosen through the protocol."""
    patience = Patience()

    def __init__(
        self,
        home: Home,
        environment: Mapping[str, str],
        model: str | None = None,
        args: Sequence[str] = (),
    ) -> None:
        super().__init__(home, environment, model if self.has_model_option else None, args)
        self._model_to_ask = None if self.has_model_option else model
        self._clients: dict[tuple[str, CallId], Client] = {}

    def end(self, goal: str, call: CallId) -> HostNews:
        """First ask the agent to stop, so that it leaves a conversation that can go on."""
        if (client := self._clients.pop((goal, call), None)) is None:
            return super().end(goal, call)
        with closing(client.pipe):
            deadline = time.monotonic() + (_CANCEL_SECONDS if client.cancel() else 0)
            while (left := deadline - time.monotonic()) > 0:
                if (news := self.wait(goal, call, left)).ending:
                    return news
            return super().end(goal, call)

    def _memo(self, run: RunHost) -> Mapping[str, Any]:
        return {"resume": run.resume, "began": time.time()}

    def _argv(self, run: RunHost, record: CallRecord) -> Sequence[str]:
        pipe = shlex.quote(os.path.join(record.scratch, INPUT_FILE))
        script = f"exec <{pipe}; {self.command.rstrip()} {shlex.join(self._args)}"
        return ["/bin/sh", "-c", script]

    def _observer(self, record: CallRecord, output: Output) -> AcpObserver:
        return AcpObserver(record, output, self.dialect(record.memo))

    def _first_observer(
        self, goal: str, run: RunHost, record: CallRecord, output: Output
    ) -> Client:
        dialect = self.dialect(record.memo)
        client = Client(record, output, dialect, run, self._model_to_ask, self.patience)
        self._clients[goal, run.call] = client
        return client


class AcpHost(AcpDriver):
    """An agent that we know nothing of. What usage it states is charged, and shown as partial."""

    name = NAME

    def __init__(
        self,
        command: str,
        home: Home,
        environment: Mapping[str, str],
        model: str | None = None,
        args: Sequence[str] = (),
    ) -> None:
        super().__init__(home, environment, model, args)
        self.command = command

    def inspect(self) -> HostTraits:
        """Only a plain command can be looked up before the shell runs it in the project."""
        plain = re.fullmatch(r"\s*((?:/[\w./-]*)?\w[\w.-]*)(\s[^;&|\n]*)?", self.command)
        path = self._environment.get("PATH", os.defpath)
        if plain and plain[1] != "exec" and not which(plain[1], path=path):
            raise HostUnavailable(
                "host_missing",
                f"`{plain[1]}` is not installed.",
                "Check that the agent's command is spelt right, and check your PATH.",
            )
        return HostTraits(self.name, reports_tokens=False, reports_usd=False, structured=True)
