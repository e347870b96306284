"""Runs the very commands that a shell would, without starting a process or opening the ledger."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

import click

from turnkeep.adapters.conversations import follow_switches, switched_to
from turnkeep.adapters.home import Home
from turnkeep.adapters.hosts import every_host
from turnkeep.cli.session import Session
from turnkeep.cli.text.command_line import CommandLine
from turnkeep.cli.text.output import error_record, json_line
from turnkeep.cli.wiring import Wiring
from turnkeep.core.base.problem import BadInput, Damaged, Problem
from turnkeep.core.model.caller import Caller


class Printed(NamedTuple):
    text: str
    is_error: bool = False


class Runner:
    """Any thread may use it. Each keeps a wiring of its own."""

    def __init__(
        self,
        commands: click.Command,
        environment: Mapping[str, str],
        store: str | None,
        common: Sequence[str],
    ) -> None:
        """`common` are options for every command."""
        self._commands = commands
        self._environment = environment
        self._store = store
        self._common = common
        self._local = threading.local()
        switching = [host.conversation_variable for host in every_host() if host.process_variable]
        self._followed = [name for name in switching if name and name in environment]
        if self._followed:
            follow_switches(str(Home.of(environment).path), str(os.getppid()))

    def run(self, words: Sequence[str], rest: Sequence[str], reader: Mapping[str, str]) -> Printed:
        """`reader` holds the variables that the host would give a shell command."""
        output: list[bytes] = []
        try:
            with self._wiring() as wiring:
                wiring.environment = {**self._environment, **(reader or self._switch(wiring))}

                def open_session(goal: str | None, agent: str | None, as_json: bool) -> Session:
                    session = _AgentSession(wiring, wiring.invocation(goal, agent), as_json=as_json)
                    session.write = output.append
                    if not as_json:
                        session.warn = lambda text: output.append(f"{text}\n".encode())
                    return session

                arguments = [*words, *self._common, *rest]
                with self._commands.make_context(
                    "turnkeep", arguments, obj=open_session
                ) as context:
                    self._commands.invoke(context)
        except click.UsageError as error:
            return self._refusal(BadInput("bad_usage", error.format_message(), "Correct the call."))
        except Problem as problem:
            return self._refusal(problem.worded(CommandLine()))
        return Printed(b"".join(output).decode())

    def _switch(self, wiring: Wiring) -> dict[str, str]:
        """After /clear or /resume, the conversation in our environment is no longer the one."""
        now = switched_to(str(wiring.home.path), str(os.getppid()))
        return dict.fromkeys(self._followed, now) if now else {}

    @contextmanager
    def _wiring(self) -> Iterator[Wiring]:
        if not hasattr(self._local, "wiring"):
            self._local.wiring = Wiring(self._environment, self._store)
        try:
            yield self._local.wiring
        except Damaged:
            # It may be a lost connection, which a new wiring makes again.
            self._local.__dict__.pop("wiring").close()
            raise

    def _refusal(self, problem: Problem) -> Printed:
        document = error_record(problem)
        text = json_line(document).decode() if "--json" in self._common else f"error: {problem}"
        return Printed(text, is_error=True)


class _AgentSession(Session):
    @cached_property
    def caller(self) -> Caller:
        return super().caller._replace(is_agent=True)
