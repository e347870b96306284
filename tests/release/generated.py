"""The pages that are made from the code. `make docs` writes them."""

import json
from collections import defaultdict
from pathlib import Path

import click

from turnkeep.adapters import hosts
from turnkeep.cli.app import COMMANDS, turnkeep
from turnkeep.core.rules.goal_file.schema import goal_schema

DOCS = Path(__file__).parents[2] / "docs"
COMMON = ("--json", "--goal", "--agent", "--store")
DRY_RUN = "--dry-run"

INTRODUCTION = """\
# Commands

<!-- Made from the code by `make docs`. -->

`turnkeep COMMAND --help` adds an example. Options follow the command. Those that several commands
take are explained [at the end](#options-that-several-commands-take), and nearly all take these:

| option | variable | meaning |
| --- | --- | --- |
| `--json` | | Print one compact JSON line; `log`, `todo list` and `run` print one for each entry. \
An error is `{"error": CODE, "message": …, "fix": …}`. |
| `--goal ID\\|FILE` | `TURNKEEP_GOAL` | The goal. By default, the nearest one up from here. |
| `--agent NAME` | `TURNKEEP_AGENT` | The worker. By default, this machine and working tree. |
| `--store STORE` | `TURNKEEP_STORE` | `sqlite` (the default), `file` or a `postgresql://` URL. |
| | `TURNKEEP_HOME` | The [state directory](recovery.md#the-state-directory). |
| | `TURNKEEP_NOTIFY` | URLs for [alerts](overnight.md#alerts). |

A command marked † takes `--dry-run`, which lists its `effects` and does none of them. Hosts,
checks and probes are assumed to pass, and a dry `run` covers one turn.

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

For shell completion, add `eval "$(_TURNKEEP_COMPLETE=bash_source turnkeep)"` to your profile, or
use `zsh_source` or `fish_source`.
"""


def leaves(name):
    """Each command under a top-level name, with its words."""
    command = turnkeep.get_command(click.Context(turnkeep), name)
    if isinstance(command, click.Group):
        return [(f"{name} {word}", leaf) for word, leaf in command.commands.items()]
    return [(name, command)]


def every_command():
    return [leaf for section in COMMANDS.values() for name in section for leaf in leaves(name)]


def _options(command):
    """The flag and the help of each visible option that the introduction does not explain."""
    context = click.Context(command)
    own = [each for each in command.params if each.opts[0] not in (*COMMON, DRY_RUN)]
    records = (each.get_help_record(context) for each in own if isinstance(each, click.Option))
    return [(flag, " ".join(text.split())) for flag, text in filter(None, records)]


def _bullet(option):
    return "- `{}`: {}".format(*option)


def _entry(words, command, shared):
    usage = " ".join([words, *command.collect_usage_pieces(click.Context(command))[1:]])
    flags = {flag for each in command.params for flag in each.opts}
    options = _options(command)
    taken = ", ".join(f"`{flag.split()[0]}`" for flag, text in options if (flag, text) in shared)
    lacking = " or ".join(f"`{flag}`" for flag in COMMON if flag not in flags)
    line = [
        f"**`{usage}`**" + "†" * (DRY_RUN in flags),
        " ".join(command.help.replace("\b", "").split()),
        taken and f"Takes {taken}.",
        lacking and f"It takes no {lacking}.",
    ]
    own = [_bullet(each) for each in options if each not in shared]
    return "\n".join([" ".join(filter(None, line)), *own])


def _shared_options():
    """Each option that several commands take with one meaning, and those commands."""
    takers = defaultdict(list)
    for words, command in every_command():
        for option in _options(command):
            takers[option].append(f"`{words}`")
    return {option: ", ".join(names) for option, names in takers.items() if len(names) > 1}


def command_reference():
    shared = _shared_options()
    blocks = [INTRODUCTION.rstrip()]
    for title, section in COMMANDS.items():
        commands = (leaf for name in section for leaf in leaves(name))
        blocks += [f"## {title}", *(_entry(*leaf, shared) for leaf in commands)]
    blocks.append("## Options that several commands take")
    for names in dict.fromkeys(shared.values()):
        options = [option for option in shared if shared[option] == names]
        blocks.append("\n".join([f"For {names}:", *map(_bullet, options)]))
    return "\n\n".join(blocks) + "\n"


def pages():
    return {
        DOCS / "commands.md": command_reference(),
        DOCS / "turnkeep.schema.json": json.dumps(goal_schema(hosts.NAMES), indent=2) + "\n",
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
