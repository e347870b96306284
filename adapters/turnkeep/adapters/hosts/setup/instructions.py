"""The marked block that tells an agent how to work with turnkeep."""

import re
import shlex

from turnkeep.adapters.hosts.setup.commands import agent_program
from turnkeep.adapters.hosts.setup.editing import Unfit
from turnkeep.core.ports.host_setup import Installation


def edit_instructions(text: str, host: str, wanted: Installation | None, opening: str = "") -> str:
    """Each host has its own block, because several may read one file.

    `opening` starts the block where the file holds nothing else.
    """
    begin, end = f"<!-- turnkeep setup {host}: begin -->", f"<!-- turnkeep setup {host}: end -->"
    block = f"{begin}\n{_instructions(wanted)}\n{end}" if wanted else ""
    if block and opening and not edit_instructions(text, host, None).strip():
        block = block.replace("\n", f"\n{opening}\n\n", 1)
    marks = list(re.finditer(f"^({begin}|{end})(?=[ \t\r]*$)", text, re.MULTILINE))
    if not marks:
        return _appended(text, block) if block else text
    if [mark[0] for mark in marks] != [begin, end]:
        raise Unfit(f"must have one line `{begin}` and then one line `{end}`, or neither")
    above, below = text[: marks[0].start()], text[marks[1].end() :]
    if block:
        return above + block + below
    if not above:
        return below.lstrip("\r\n")
    return above.removesuffix("\n\n") + below


def _appended(text: str, block: str) -> str:
    """The file's own ending goes below the block, so that removal restores it exactly."""
    body = text.rstrip("\n")
    return f"{body}\n\n{block}{text[len(body) :]}" if body else f"{block}\n"


def _instructions(installation: Installation) -> str:
    program = agent_program(installation)

    def command(*words: str) -> str:
        return f"`{program} {shlex.join([*words, *installation.agent_options])}`"

    blocked = command("done", "--result", "blocked", "--question", "TEXT")
    lines = [
        "## Working on the goal with turnkeep",
        "",
        "When you are asked to work on this project's goal, and have not been handed a turn:",
        "",
        f"1. Run {command('next')} by itself, and read all that it prints.",
        "2. Do that one piece of work.",
        f"3. Run {command('done')}. It runs the checks: if one fails, fix the cause and run it",
        "   again. If it is cut short, run it again too.",
        "4. Repeat until `next` has no turn to give, and tell the person why.",
        "",
        f"If only a person can help: {blocked}.",
        "Leave `turnkeep.toml` and protected files as they are.",
    ]
    if installation.mcp:
        lines.append("The `turnkeep` MCP server has these commands as tools: prefer those.")
    return "\n".join(lines)
