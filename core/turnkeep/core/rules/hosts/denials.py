"""What to tell a person about the calls that a host denied."""

import orjson

from turnkeep.core.model.head import Denial


def allowing_line(denial: Denial) -> str | None:
    if denial["table"] is None:
        return None
    entries = ", ".join(orjson.dumps(call).decode() for call in denial["calls"])
    return f"To allow that, add under {denial['table']}, and apply: allow = [{entries}]"


def denial_words(denial: Denial) -> str:
    """To follow a gate's question."""
    denied = f"The agent was denied: {'; '.join(denial['calls'])}"
    return "".join(f"\n{line}" for line in (denied, allowing_line(denial)) if line)
