"""The pages that are made from the code. `make docs` writes them."""

import json
from pathlib import Path

import click

from turnkeep.adapters import hosts
from turnkeep.cli.app import COMMANDS, turnkeep
from turnkeep.core.rules.goal_file.schema import goal_schema

DOCS = Path(__file__).parents[2] / "docs"
COMMON = ("--json", "--goal", "--agent", "--store")

INTRODUCTION = """\
# Commands

<!-- Made from the code by `make docs`. -->

Options follow the command. Unless it says otherwise below, each takes these:

| option | variable | meaning |
| --- | --- | --- |
| `--json` | | Print one compact JSON line; `log`, `todo list` and `run` print one for each entry. \
An error is `{"error": CODE, "message": …, "fix": …}`. |
| `--goal ID\\|FILE` | `TURNKEEP_GOAL` | The goal. By default, the nearest one up from here. |
| `--agent NAME` | `TURNKEEP_AGENT` | The worker. By default, this machine and working tree. |
| `--store STORE` | `TURNKEEP_STORE` | `sqlite` (the default), `file` or a `postgresql://` URL. |
| | `TURNKEEP_HOME` | The [state directory](storage.md). |
| | `TURNKEEP_NOTIFY` | URLs for [alerts](overnight.md#alerts). |

`--dry-run` runs the same program and lists its `effects`, but creates nothing. Hosts, checks and
probes are assumed to pass, and a dry `run` covers one turn.

| exit | meaning |
| --- | --- |
| 0 | Fine. From `next`: go. From `run`: proved, or with `--once`, a turn that did not fail. |
| 1 | A bug in turnkeep. |
| 2 | Bad usage or input. |
| 3 | A check failed. |
| 4 | Refused: the wrong turn, todo, agent or order, a lost lease, or a bad signature. |
| 5 | Stored data is missing or damaged, or cannot be written. |
| 6 | The host cannot run: it is missing, or not signed in. |
| 10 | Nothing to do: the goal is proved. |
| 11 | Waiting, or paused. |
| 12 | A person is needed. |
| 13 | The budget is spent. |
"""


def leaves(name):
    """Each command under a top-level name, with its words."""
    command = turnkeep.get_command(click.Context(turnkeep), name)
    if isinstance(command, click.Group):
        return [(f"{name} {word}", leaf) for word, leaf in command.commands.items()]
    return [(name, command)]


def every_command():
    return [leaf for section in COMMANDS.values() for name in section for leaf in leaves(name)]


def _row(*cells):
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _entry(words, command):
    context = click.Context(command)
    usage = " ".join(["turnkeep", words, *command.collect_usage_pieces(context)[1:]])
    options = [each for each in command.params if isinstance(each, click.Option)]
    help_text = command.help.replace("\b\n", "").strip()
    records = [each.get_help_record(context) for each in options if each.opts[0] not in COMMON]
    rows = [_row(f"`{flag}`", text) for flag, text in filter(None, records)]
    lacking = [flag for flag in COMMON if all(flag not in each.opts for each in options)]
    blocks = [
        f"### `{usage}`",
        "\n".join(line.strip() for line in help_text.splitlines()),
        f"It takes no {' or '.join(f'`{flag}`' for flag in lacking)}." if lacking else "",
        "\n".join(["| option | meaning |", "| --- | --- |", *rows]) if rows else "",
        f"```sh\n{command.epilog.splitlines()[-1].strip()}\n```",
    ]
    return "\n\n".join(filter(None, blocks))


def command_reference():
    blocks = [INTRODUCTION.rstrip()]
    for title, section in COMMANDS.items():
        blocks += [f"## {title}", *(_entry(*leaf) for name in section for leaf in leaves(name))]
    return "\n\n".join(blocks) + "\n"


def pages():
    return {
        DOCS / "commands.md": command_reference(),
        DOCS / "turnkeep.schema.json": json.dumps(goal_schema(hosts.NAMES), indent=2) + "\n",
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
