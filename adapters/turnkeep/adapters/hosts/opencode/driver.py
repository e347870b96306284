"""OpenCode as the host. It states the last model call's usage alone, so we follow its database.

Its JSON mode has every call, but cannot ask for permission.
"""

import os
import re
import sqlite3
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import orjson

from turnkeep.adapters.hosts.acp.dialect import Dialect
from turnkeep.adapters.hosts.acp.driver import AcpDriver
from turnkeep.adapters.hosts.acp.failures import Fault
from turnkeep.adapters.hosts.lines import parsed
from turnkeep.adapters.hosts.tokens import count, is_amount
from turnkeep.core.ports.host import RunHost, Tokens

_MESSAGES = """
    WITH RECURSIVE family(id) AS (
        SELECT :session UNION SELECT session.id FROM session JOIN family ON parent_id = family.id
    )
    SELECT id, session_id, CAST(data AS BLOB) FROM message
    WHERE session_id IN family AND time_created >= :began ORDER BY time_created
"""
_FAILED_CALL = re.compile(
    r'timestamp=\S+ level=ERROR \S+ message="stream error" .*? small=false .*?error\.error="(.*)"'
)
# It prints one at each edit, having called a method that we never offered.
_STACK_TRACE = re.compile(
    r"\d+ \| |RequestError: Method not found| code: -32601,| data: undefined,| +at .*/\$bunfs/"
)
_ASKED_ABOUT = ("bash", "edit", "webfetch", "websearch")


class _OpenCode(Dialect):
    sign_in = "Sign in with `opencode auth login`, or set a valid API key."
    settings = (".opencode", "opencode.json", "opencode.jsonc")
    records_every_call = True
    _status: int | None = None

    def read_records(self, session: str) -> None:
        address = f"{Path(self.memo['database']).absolute().as_uri()}?mode=ro"
        values = {"session": session, "began": int(self.memo["began"] * 1000)}
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, 0.2, uri=True)) as database:
            rows = database.execute(_MESSAGES, values).fetchall()
            self.usd = sum(self._take(key, parsed(data), of == session) for key, of, data in rows)

    def _take(self, key: str, message: Mapping[str, Any] | None, is_own: bool) -> float:
        match message:
            case {"error": {"data": {"statusCode": int(status)}}} if is_own:
                self._status = status
            case {"summary": True} if is_own:
                self.compacted = True
        match message:
            case {"tokens": {"cache": dict(cache)} as used, "cost": usd} if is_amount(usd):
                given = count(used, "input") + count(cache, "write")
                output = count(used, "output", "reasoning")
                self._count(key, Tokens(given, count(cache, "read"), output))
                # It writes a call's usage once the tools that the call asked for have run.
                self.unrecorded = key not in self.calls and not (self.faults or self._status)
                return usd
        return 0.0

    def hear_error_line(self, line: str) -> str:
        if failed := _FAILED_CALL.match(line):
            self.faults.append(Fault(failed[1].removeprefix("AI_APICallError: ")))
            return failed[1]
        return "" if _STACK_TRACE.match(line) else line

    def explain(self, fault: Fault) -> Fault:
        return fault._replace(status=fault.status or self._status)


class OpenCodeHost(AcpDriver):
    name = "opencode"
    command = "opencode acp --print-logs --log-level ERROR"
    package = "opencode-ai"
    tested_version = "1.19.5"
    reports_usd = True
    dialect = _OpenCode

    def _memo(self, run: RunHost) -> Mapping[str, Any]:
        variable = self._environment.get
        data = variable("XDG_DATA_HOME") or Path(variable("HOME") or Path.home(), ".local/share")
        database = Path(run.root, data, "opencode", variable("OPENCODE_DB") or "opencode.db")
        return {**super()._memo(run), "database": str(database)}

    def _own_variables(self, root: str) -> Mapping[str, str]:
        """Make it ask, save where the person has a rule. The call for a title is in no record."""
        rules = self._configuration(root).get("permission") or {}
        own = parsed(self._environment.get("OPENCODE_PERMISSION", "").encode()) or {}
        defaults = {
            "OPENCODE_CONFIG_CONTENT": '{"agent": {"title": {"disable": true}}}',
            "OPENCODE_SERVER_PASSWORD": os.urandom(16).hex(),  # It also listens on loopback.
        }
        unset = {name: value for name, value in defaults.items() if name not in self._environment}
        return unset | {"OPENCODE_PERMISSION": orjson.dumps(own | _asking(rules)).decode()}

    def _configuration(self, root: str) -> Mapping[str, Any]:
        """It holds keys, so it goes to no log."""
        with suppress(subprocess.SubprocessError), tempfile.TemporaryFile() as file:
            subprocess.run(
                ["opencode", "debug", "config"],
                cwd=root,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.DEVNULL,
                timeout=60,
            )
            file.seek(0)
            return parsed(file.read()) or {}
        return {}


def _asking(rules: Mapping[str, Any]) -> dict[str, object]:
    """The last rule to match decides. A key of our own keeps the person's patterns after ours."""
    # A subagent's request for permission never reaches us, and it would wait for ever.
    added: dict[str, object] = {} if "task" in rules else {"task": "deny"}
    for tool in () if "*" in rules else _ASKED_ABOUT:
        if isinstance(own := rules.get(tool, {}), dict) and "*" not in own:
            added[f"{tool}*"] = {"*": "ask", **own}
    return added
