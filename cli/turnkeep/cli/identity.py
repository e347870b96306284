"""Who gave a command, as far as its options, its environment and its machine tell."""

import os
import sys
from hashlib import sha256
from pathlib import Path

from turnkeep.cli.wiring import DEFAULT_STORE, Wiring
from turnkeep.core.caller import Caller
from turnkeep.core.goal.names import require_agent_name
from turnkeep.core.problem import BadInput

_CONVERSATION_VARIABLES = ("CODEX_SESSION_ID", "CLAUDE_CODE_SESSION_ID")


class Identity:
    def __init__(self, wiring: Wiring, agent: str | None) -> None:
        self._wiring = wiring
        self.agent = (
            agent if agent is not None else wiring.environment.get("TURNKEEP_AGENT") or None
        )
        """None unless it was named."""
        # A local ledger has one machine, whatever the network calls it today.
        self.machine = os.uname().nodename if wiring.is_shared else ""

    def newcomer(self, root: Path, goal: str = "") -> Caller:
        """The caller of a goal that need not be on the ledger yet."""
        if str(root).encode(errors="replace").decode() != str(root):
            raise BadInput("bad_path", f"The path {root} is not valid UTF-8.", "Rename the folder.")
        environment, store = self._wiring.environment, self._wiring.store_name
        name = os.uname().nodename
        place = sha256(os.fsencode(f"{name}:{root}")).hexdigest()[:6]
        return Caller(
            goal,
            f"{name.partition('.')[0][:12]}-{place}"
            if self.agent is None
            else require_agent_name(self.agent),
            str(root),
            self.machine,
            next(filter(None, map(environment.get, _CONVERSATION_VARIABLES)), None),
            bool(environment.get("TURNKEEP_TURN")),
            _program(environment.get("PATH", "")),
            None if store == DEFAULT_STORE and "TURNKEEP_STORE" not in environment else store,
        )


def _program(search_path: str) -> tuple[str, ...]:
    """How this caller can start turnkeep."""
    if any(os.path.isfile(f"{folder}/turnkeep") for folder in search_path.split(os.pathsep)):
        return ("turnkeep",)
    if os.path.basename(sys.argv[0]) == "turnkeep":
        return (os.path.abspath(sys.argv[0]),)
    return (sys.executable, "-m", "turnkeep.cli")
