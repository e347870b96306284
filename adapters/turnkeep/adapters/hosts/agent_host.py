"""A host that is a program on the PATH, and that prints a JSON event on each line."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from turnkeep.adapters.home import Home
from turnkeep.adapters.hosts.lines import Lines, parsed
from turnkeep.adapters.hosts.process_host import DETAIL_BYTES, INTERRUPTED, ProcessHost, exit_detail
from turnkeep.adapters.hosts.record import CallRecord
from turnkeep.adapters.hosts.tokens import highest, if_metered
from turnkeep.adapters.processes.output import Output
from turnkeep.adapters.shell import LocalShell
from turnkeep.core.base.problem import HostUnavailable
from turnkeep.core.ports.host import Allowance, Ending, EndingKind, HostNews, HostTraits, Tokens
from turnkeep.core.rules.reports import MAX_REPORT_BYTES

SIGNED_OUT_AFTER = 2
"""Refusals of the credentials. One may be an expired token, which the host then renews."""

_VERSION_SECONDS = 30
_MAX_DENIED = 50
_MAX_ALLOWANCES = 50
_DENIED_CHARACTERS = 300
_KILLED = 128


class AgentHost(ProcessHost):
    prints_events = True
    package: ClassVar[str]
    tested_version: ClassVar[str]
    reports_usd: ClassVar[bool]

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

    def _chosen(self, *options: str) -> bool:
        """Whether the person's own arguments give one of these options."""
        return any(argument.partition("=")[0] in options for argument in self._args)

    def _own_folder(self, variable: str, root: str) -> str:
        """Where the host keeps its configuration and transcripts."""
        home = self._environment.get("HOME") or Path.home()
        return str(Path(root, self._environment.get(variable) or Path(home, f".{self.name}")))


class EventObserver(ABC):
    """Starts from the record's news, so that nothing is forgotten when a new process takes over."""

    def __init__(self, record: CallRecord, output: Output) -> None:
        self._news = record.news
        self._output = output
        self._events = Lines()
        self._began = False
        """Whether the host got as far as a conversation."""

    @abstractmethod
    def _take(self, event: Mapping[str, object]) -> None:
        """Events of an unknown type or shape are ignored."""

    @abstractmethod
    def _read_transcript(self) -> None: ...

    @abstractmethod
    def _stated_ending(self) -> Ending | None:
        """How the call ended, by the host's own account."""

    def hear(self, chunk: bytes) -> None:
        for line in self._events.feed(chunk):
            if event := parsed(line):
                self._take(event)
            elif line.strip():
                self._output.write(line + b"\n")

    def hear_errors(self, chunk: bytes) -> None:
        self._output.write(chunk)

    def look(self) -> HostNews:
        self._read_transcript()
        return self._news

    def conclude(self, status: int | None) -> HostNews:
        self.hear(b"\n")
        news = self.look()
        return news._replace(ending=news.ending or self._stated_ending() or self._exit(status))

    def _exit(self, status: int | None) -> Ending:
        if status is None:
            return INTERRUPTED
        if status == 0:
            return Ending("finished")
        if self._began or status > _KILLED:
            return Ending("failed", exit_detail(status, self._output))
        fix = "Check the host's arguments and its own configuration."
        return Ending("unavailable", exit_detail(status, self._output), fix=fix)

    def _say(self, text: str) -> None:
        self._output.write(f"{text.rstrip()}\n".encode())

    def _meter(self, tokens: Tokens, usd: float = 0.0) -> None:
        """Take one source's reading of this call so far."""
        self._news = self._news._replace(
            tokens=if_metered(highest(self._news.tokens or Tokens(), tokens)),
            usd=max(self._news.usd or 0.0, usd) or None,
        )

    def _allow(self, allowances: Iterable[Allowance]) -> None:
        latest = {each.window: each for each in (*self._news.allowances, *allowances)}
        self._news = self._news._replace(allowances=tuple(latest.values())[:_MAX_ALLOWANCES])

    def _deny(self, call: str) -> None:
        call = call[:_DENIED_CHARACTERS]
        if call not in self._news.denied and len(self._news.denied) < _MAX_DENIED:
            self._news = self._news._replace(denied=(*self._news.denied, call))
            self._say(f"Denied: {call}")


def finished(report: bytes | None) -> Ending:
    return Ending("finished", report=report and report[: MAX_REPORT_BYTES + 1])


def failure(
    kind: EndingKind, message: str, fix: str = "", resets_at: float | None = None
) -> Ending:
    return Ending(kind, message[:DETAIL_BYTES], resets_at=resets_at, fix=fix)


def api_failure(status: int | None, message: str, sign_in: str) -> Ending:
    """What the provider's HTTP status means, with any host."""
    match status:
        case 401 | 403:
            return failure("unavailable", message, sign_in)
        case 402:
            return out_of_credit(message)
        case 404:
            return failure("unavailable", message, "Check the model's name, or choose another.")
        case int() if status in (408, 429) or status >= 500:
            return failure("no_capacity", message)
    return failure("failed", message)


def out_of_credit(message: str) -> Ending:
    return failure("quota_exhausted", message, "Add credit to the account, or raise its limit.")
