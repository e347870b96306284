"""How an agent gives its report: as the arguments of a tool, or else as its whole last message."""

import os
import re
import sys

from turnkeep.core.model.roles import Role

SERVER = "turnkeep-report"
TOOL = "submit"
HOW = (
    f"Give your structured answer last, by calling the tool `{TOOL}` of the MCP server `{SERVER}`. "
    "If you have no such tool, make the JSON object the whole of your last message."
)
TOOL_NAME = re.compile(rf"(mcp[_.]+)?{SERVER}[_./: ]+{TOOL}(\b|__)|{TOOL} \({SERVER} MCP Server\)")
"""As agents spell it."""


def server(path: str, role: Role) -> dict[str, object]:
    """The MCP server that writes the report to this file."""
    names = {"PYTHONPATH", "PYTHONUSERBASE"} & os.environ.keys()
    return {
        "name": SERVER,
        "command": sys.executable,
        "args": ["-P", "-m", f"{__name__}_server", path, role],
        "env": [{"name": name, "value": os.environ[name]} for name in names],
    }


def in_message(message: str) -> bytes | None:
    """Prose is no report, even with JSON in it."""
    text = message.strip()
    if text.startswith("```") and text.endswith("```"):
        text = text.strip("`").removeprefix("json").strip()
    return text.encode() if text.startswith("{") else None
