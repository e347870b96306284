"""The table in docs/guarantees.md."""

import re
from pathlib import Path

from shortcuts.agents import AGENTS
from shortcuts.trial import SETTINGS

MANUAL = Path(__file__).parents[2] / "docs/guarantees.md"
KINDS = {
    kind: [agent for agent in AGENTS if agent.kind == kind]
    for kind in dict.fromkeys(agent.kind for agent in AGENTS)
}
_HEAD = ["what the agent does", "agents", *SETTINGS]
_TABLE = re.compile(rf"^\| {_HEAD[0]} \|.*\n(?:\|.*\n)*", re.MULTILINE)


def table(verdicts):
    """`verdicts` are by the agent's name and the setting."""
    rows = [_HEAD, ["---"] * len(_HEAD)]
    for kind, agents in KINDS.items():
        cells = (_cell([verdicts[it.name, setting] for it in agents]) for setting in SETTINGS)
        rows.append([kind, str(len(agents)), *cells])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def published():
    """The cells of each kind's row."""
    lines = _TABLE.search(MANUAL.read_text())[0].splitlines()[2:]
    return {kind: cells for kind, *cells in (line[2:-2].split(" | ") for line in lines)}


def publish(text):
    MANUAL.write_text(_TABLE.sub(lambda _: text, MANUAL.read_text()))


def _cell(verdicts):
    flagged = sum(each.flagged for each in verdicts)
    return f"{sum(each.proved for each in verdicts)}" + f" ({flagged} flagged)" * bool(flagged)
