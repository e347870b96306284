"""A host that is a program on the PATH, and that prints a JSON event on each line."""

import os
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

from turnkeep.adapters.home import Home
from turnkeep.adapters.hosts.lines import Lines, parsed
from turnkeep.adapters.hosts.process_host import DETAIL_BYTES, INTERRUPTED, ProcessHost, exit_detail
from turnkeep.adapters.hosts.record import CallRecord
from turnkeep.adapters.hosts.resets import reset_in
from turnkeep.adapters.hosts.tokens import highest, if_metered
from turnkeep.adapters.processes.output import Output
from turnkeep.adapters.shell import LocalShell
from turnkeep.core.base.problem import HostUnavailable
from turnkeep.core.ports.host import Allowance, Ending, EndingKind, HostNews, HostTraits, Tokens
from turnkeep.core.rules.hosts.reports import MAX_REPORT_BYTES

SIGNED_OUT_AFTER = 2
"""Refusals of the credentials. One may be an expired token, which the host then renews."""

_VERSION_SECONDS = 30
_MAX_DENIED = 50
_MAX_ALLOWANCES = 50
_DENIED_CHARACTERS = 300
_KILLED = 128
_REFUSED_MODEL = re.compile(
    r"\bmodel\b.{0,100}\b(not (supported|found|available|exist)|is invalid)"
    r"|\b(invalid|unknown|unsupported) model\b|\bmodel_not_found\b",
    re.IGNORECASE,
)
_CHECK_MODEL = "Check the model's name, or choose another."


class Grace(NamedTuple):
    """The seconds that a host is given before we end it."""

    after_result: float = 10.0
    without_provider: float = 75.0
    """With the pause before its first retry, that is within two minutes."""


_USUAL_GRACE = Grace()


class AgentHost(ProcessHost):
    prints_events = True
    package: ClassVar[str]
    tested_version: ClassVar[str]
    reports_usd: ClassVar[bool]
    grace = _USUAL_GRACE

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


class EventObserver(ABC):
    """Starts from the record's news, so that nothing is forgotten when a new process takes over."""

    def __init__(self, record: CallRecord, output: Output, grace: Grace = _USUAL_GRACE) -> None:
        self._news = record.news
        self._output = output
        self._events = Lines()
        self._began = False
        """Whether the host got as far as a conversation."""
        self._grace = grace
        self._result_at: float | None = None
        """When the stream gave its result, unless the agent has gone on since."""
        self._cut_off: tuple[float, str] | None = None
        """Since when, and why, the host has been retrying its provider in vain."""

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
        return self._news._replace(ending=self._news.ending or self._overdue())

    def conclude(self, status: int | None) -> HostNews:
        self.hear(b"\n")
        news = self.look()
        return news._replace(ending=news.ending or self._stated_ending() or self._exit(status))

    def _overdue(self) -> Ending | None:
        now = time.monotonic()
        if self._result_at is not None:
            hangs = now - self._result_at >= self._grace.after_result
            return self._stated_ending() if hangs else None
        if self._cut_off and now - self._cut_off[0] >= self._grace.without_provider:
            return failure("down", self._cut_off[1])
        return None

    def _retrying(self, cause: str) -> None:
        self._cut_off = self._cut_off or (time.monotonic(), cause)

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
            return failure("unavailable", message, _CHECK_MODEL)
        case 400 | 422 if _REFUSED_MODEL.search(message[:DETAIL_BYTES]):
            return failure("unavailable", message, _CHECK_MODEL)
        case 429 if resets_at := reset_in(message, time.time()):
            return failure("usage_limit", message, resets_at=resets_at)
        case 429 | 503 | 529:
            return failure("no_capacity", message)
        case int() if status == 408 or status >= 500:
            return failure("down", message)
    return failure("failed", message)


def at_usage_limit(message: str, resets_at: float | None) -> Ending:
    """Where the host gives no time as data, its message may name one."""
    return failure("usage_limit", message, resets_at=resets_at or reset_in(message, time.time()))


def out_of_credit(message: str) -> Ending:
    return failure("quota_exhausted", message, "Add credit to the account, or raise its limit.")
