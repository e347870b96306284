"""Our side of one call: open the session, give the prompt, and answer what the agent asks."""

import os
import shlex
import sys
import time
from collections.abc import Generator, Mapping
from importlib.metadata import version
from typing import Any, NamedTuple, TypeAlias

from turnkeep.adapters.hosts.acp import report
from turnkeep.adapters.hosts.acp.dialect import Dialect
from turnkeep.adapters.hosts.acp.failures import SIGN_IN_REQUIRED, Fault, ending_of, fault_of
from turnkeep.adapters.hosts.acp.observer import AcpObserver
from turnkeep.adapters.hosts.acp.pipe import Pipe
from turnkeep.adapters.hosts.acp.tool_calls import resolved
from turnkeep.adapters.hosts.endings import CHECK_MODEL
from turnkeep.adapters.hosts.process_host import INTERRUPTED, RESULT_FILE
from turnkeep.adapters.hosts.record import CallRecord
from turnkeep.adapters.processes.output import Output
from turnkeep.core.ports.host import Ending, HostNews, RunHost
from turnkeep.core.rules.hosts.permissions import Policy, refusal

PROTOCOL = 1
INPUT_FILE = "input"

_FAULTS_IN_A_ROW = 3
"""Agents try a failed model call again for minutes, in which another host could work."""
_MAX_NUDGES = 10
_NUDGE = (
    "That call was denied by a fixed policy, and no person is watching. Go on without it; "
    "if you cannot, answer `blocked` and say what you need."
)
_NO_SUCH_METHOD = {"code": -32601, "message": "Method not found"}

_Json: TypeAlias = dict[str, Any]
_Exchange: TypeAlias = Generator[tuple[str, _Json], _Json, Ending | None]
"""Yields a method with its parameters, and is sent the whole response."""


class Patience(NamedTuple):
    """The seconds of silence that an agent is given."""

    to_open: float = 120.0
    after_report: float = 60.0


class Client(AcpObserver):
    def __init__(
        self,
        record: CallRecord,
        output: Output,
        dialect: Dialect,
        run: RunHost,
        model: str | None,
        patience: Patience,
    ) -> None:
        super().__init__(record, output, dialect)
        self._run, self._model, self._patience = run, model, patience
        root = os.path.realpath(run.root)
        capture = run.capture and resolved(root, run.capture)
        allow = (*run.allow, *_own_commands(run.capture))
        self._policy = Policy(root, capture, run.checks, allow, dialect.settings)
        self._session = ""
        self._cancelled = False
        self._just_denied = False
        self._heard_at = time.monotonic()
        self._asked = 0
        self.pipe = Pipe(os.path.join(record.scratch, INPUT_FILE))
        self._exchange = self._converse()
        self._ask(*next(self._exchange))

    def cancel(self) -> bool:
        """Whether there was a prompt to cancel."""
        if not self._began or self._news.ending:
            return False
        self._cancelled = True
        self.pipe.send(method="session/cancel", params={"sessionId": self._session})
        return True

    def look(self) -> HostNews:
        self.pipe.flush()
        super().look()
        silent = time.monotonic() - self._heard_at
        if len(faults := self._dialect.faults) >= _FAULTS_IN_A_ROW:
            ending = self._failure(faults[-1])
            self._end(ending._replace(kind="no_capacity") if ending.kind == "failed" else ending)
        elif not self._began and silent > self._patience.to_open:
            detail = f"The agent opened no session in {self._patience.to_open:g} seconds."
            fix = "Check that the command starts an ACP agent, which needs no terminal."
            self._end(Ending("unavailable", f"{detail}\n{self._output.tail(500)}".strip(), fix=fix))
        elif silent > self._patience.after_report and (given := self._submitted()):
            self._end(Ending("finished", report=given))
        return self._news

    def _converse(self) -> _Exchange:
        client = {"name": "turnkeep", "version": version("turnkeep")}
        hello = {"protocolVersion": PROTOCOL, "clientCapabilities": {}, "clientInfo": client}
        if "error" in (answer := (yield "initialize", hello)):
            return self._refused(answer)
        if (theirs := _at(answer, "result", "protocolVersion")) != PROTOCOL:
            detail = f"The agent speaks version {theirs!s:.20} of ACP, and turnkeep {PROTOCOL}."
            return Ending("unavailable", detail, fix="Use a release of the agent that speaks ours.")
        ending = yield from self._open(_at(answer, "result", "agentCapabilities"))
        return ending or (yield from self._prompt())

    def _open(self, abilities: object) -> _Exchange:
        server = report.server(os.path.join(self._scratch, RESULT_FILE), self._run.role)
        place = {"cwd": self._policy.root, "mcpServers": [server]}
        if not self._resumed:
            answer = yield "session/new", place
        elif _at(abilities, "sessionCapabilities", "resume") is not None:
            answer = yield "session/resume", {**place, "sessionId": self._resumed}
        elif _at(abilities, "loadSession"):
            answer = yield "session/load", {**place, "sessionId": self._resumed}
        else:
            return Ending("conversation_lost", "The agent cannot continue a conversation.")
        if "error" in answer:
            if self._resumed and _at(answer, "error", "code") != SIGN_IN_REQUIRED:
                return Ending("conversation_lost", fault_of(answer["error"]).message)
            return self._refused(answer)
        session = self._resumed or _at(answer, "result", "sessionId")
        if not (session and isinstance(session, str)):
            return Ending("unavailable", "The agent named no session.", fix="Update the agent.")
        self._session = session
        return (yield from self._configure(answer.get("result")))

    def _configure(self, opened: object) -> _Exchange:
        session = {"sessionId": self._session}
        if mode := self._dialect.mode_instead_of(str(_at(opened, "modes", "currentModeId"))):
            answer = yield "session/set_mode", {**session, "modeId": mode}
            if "error" in answer:
                return self._refused(answer)
        if not self._model:
            return None
        if option := _first(_at(opened, "configOptions"), "category", "model"):
            choice = {"configId": option.get("id"), "value": self._model}
            answer = yield "session/set_config_option", session | choice
        else:
            answer = yield "session/set_model", {**session, "modelId": self._model}
        if "error" in answer:
            cause = fault_of(answer["error"]).message
            detail = f"The agent refused the model {self._model}: {cause}"
            return Ending("unavailable", detail, fix=CHECK_MODEL)
        return None

    def _prompt(self) -> _Exchange:
        """Some agents stop at a denial, as if a person were about to say what to do instead."""
        self._began = True
        self._news = self._news._replace(conversation=self._session)
        text = f"{self._run.prompt}\n\n{report.HOW}"
        if self._run.capture:
            text += f"\n$TURNKEEP_CAPTURE is {self._run.capture}"
        for _ in range(_MAX_NUDGES + 1):
            self._message, self._just_denied = "", False
            prompt = [{"type": "text", "text": text.encode(errors="replace").decode()}]
            answer = yield "session/prompt", {"sessionId": self._session, "prompt": prompt}
            self._take_usage(_at(answer, "result", "usage"))
            if ending := self._ending(answer):
                return ending
            text = _NUDGE
        return Ending("failed", f"The agent stopped after a denial {_MAX_NUDGES + 1} times.")

    def _ending(self, answer: _Json) -> Ending | None:
        reason = _at(answer, "result", "stopReason")
        if self._cancelled and reason != "end_turn":
            return INTERRUPTED
        if "error" in answer:
            self._read_transcript()
            return self._failure(self._dialect.explain(fault_of(answer["error"])))
        if given := self._submitted():
            return Ending("finished", report=given)
        if self._cancelled:  # Some agents call that the end of a turn.
            return INTERRUPTED
        if self._just_denied and not self._message.strip():
            return None
        if reason == "end_turn":
            return Ending("finished", report=report.in_message(self._message))
        if reason == "max_tokens":
            return Ending("context_overflow", "The agent reached its model's limit of tokens.")
        return Ending("failed", f"The agent stopped early: {reason!s:.40}.")

    def _failure(self, fault: Fault) -> Ending:
        """A report stands, even if the model could not be reached for its last words."""
        if given := self._submitted():
            return Ending("finished", report=given)
        return ending_of(fault, self._dialect.sign_in)

    def _refused(self, answer: _Json) -> Ending:
        """No work was done, so it is never the work that failed."""
        ending = self._failure(fault_of(answer["error"]))
        if ending.kind == "failed":
            return Ending("unavailable", ending.detail, fix="Check the agent's own configuration.")
        return ending

    def _ask(self, method: str, params: _Json) -> None:
        self._asked += 1
        self.pipe.send(id=self._asked, method=method, params=params)

    def _take(self, event: Mapping[str, object]) -> None:
        self._heard_at = time.monotonic()
        is_response = "result" in event or "error" in event
        match event:
            case {"method": "session/request_permission", "id": key, "params": dict(params)}:
                self.pipe.send(id=key, result={"outcome": self._permission(params)})
            case {"method": _, "id": key}:
                self.pipe.send(id=key, error=_NO_SUCH_METHOD)
            case {"method": _} if self._began:  # Before that, a loaded session is being replayed.
                super()._take(event)
            case {"id": self._asked} if is_response and not self._news.ending:
                try:
                    self._ask(*self._exchange.send({k: v for k, v in event.items() if v}))
                except StopIteration as over:
                    self._end(over.value)

    def _permission(self, params: _Json) -> _Json:
        """Never `always`: the agent would remember it, and stop asking."""
        if self._cancelled or self._news.ending:
            return {"outcome": "cancelled"}
        fields = params.get("toolCall")
        call = self._tool_call(fields if isinstance(fields, dict) else {})
        asked = call.asked(self._policy.root, title_is_command=self._dialect.title_is_command)
        denied = None if call.is_report else refusal(self._policy, asked)
        if denied is None:
            self._announce(call, asked.command or asked.title)
        else:
            self._message, self._just_denied, call.shown = "", True, True
            self._deny(denied)
        kind = "allow_once" if denied is None else "reject_once"
        if option := _first(params.get("options"), "kind", kind):
            return {"outcome": "selected", "optionId": option.get("optionId")}
        return {"outcome": "cancelled"}


def _own_commands(capture: str) -> list[str]:
    """What the prompt tells the agent to run, however this program is spelt there."""
    programs = [["turnkeep"], [sys.executable, "-P", "-m", "turnkeep.cli"]]
    if os.path.basename(sys.argv[0]) == "turnkeep":
        programs.append([os.path.abspath(sys.argv[0])])
    files = "$TURNKEEP_CAPTURE", '"$TURNKEEP_CAPTURE"', shlex.quote(capture)
    readers = [f"{shlex.join(program)} context read *" for program in programs]
    return [*readers, *(f"cat {file}" for file in files)]


def _at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _first(items: object, key: str, value: str) -> _Json | None:
    found = (each for each in items if _at(each, key) == value) if isinstance(items, list) else ()
    return next(iter(found), None)
