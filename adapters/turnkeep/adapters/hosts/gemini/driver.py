"""Gemini CLI as the host. It states usage only when a prompt ends well, so we follow its chats."""

import re
from collections.abc import Mapping
from glob import escape
from pathlib import Path
from typing import Any

from turnkeep.adapters.hosts.acp.dialect import Dialect, split
from turnkeep.adapters.hosts.acp.driver import AcpDriver
from turnkeep.adapters.hosts.acp.failures import Fault
from turnkeep.adapters.hosts.tokens import count
from turnkeep.core.ports.host import RunHost

_RETRY = re.compile(r"\[Retry (\d{1,2})/\d+\] (.*)\. Retrying in \d+s\.\.\.\s*", re.DOTALL)


class _Gemini(Dialect):
    """Its chats leave out the calls that choose a model or compress a conversation."""

    sign_in = "Start `gemini` and sign in, or set a valid GEMINI_API_KEY."
    title_is_command = True
    settings = (".gemini",)

    def read_records(self, session: str) -> None:
        own, subagents = f"session-*-{escape(session[:8])}", f"{escape(session)}/*"
        patterns = [f"tmp/*/chats/{name}.jsonl" for name in (own, subagents)]
        for record in self._new_records(patterns, b'"tokens"'):
            if isinstance(used := record.get("tokens"), dict):
                prompt, output = count(used, "input", "tool"), count(used, "output", "thoughts")
                self._count(str(record.get("id")), split(prompt, count(used, "cached"), output))

    def hear_thought(self, text: str) -> None:
        if retry := _RETRY.fullmatch(text):
            self.faults = [Fault(retry[2])] * int(retry[1])

    def explain(self, fault: Fault) -> Fault:
        """It gives 500 for an error with no status, as that for an unknown model is."""
        unknown = fault.status == 500 and re.search(r"not[ _]found", fault.message, re.IGNORECASE)
        return fault._replace(status=404) if unknown else fault


class GeminiHost(AcpDriver):
    name = "gemini"
    command = "gemini --acp"
    package = "@google/gemini-cli"
    tested_version = "0.72.0"
    reports_usd = False
    has_model_option = True
    dialect = _Gemini

    def _memo(self, run: RunHost) -> Mapping[str, Any]:
        home = self._environment.get("GEMINI_CLI_HOME") or self._environment.get("HOME")
        folder = Path(run.root, home or Path.home(), ".gemini")
        return {**super()._memo(run), "folder": str(folder)}
