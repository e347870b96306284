"""A rig whose `next` and `context read` give what the commands print, and that has hooks."""

import json
import shlex

from support.rig import Rig
from support.workload import goal_file
from turnkeep.cli.text.command_line import CommandLine
from turnkeep.core.delivery import hooks
from turnkeep.core.delivery.pages import ReplyOptions
from turnkeep.core.delivery.reading import Reading, read_context
from turnkeep.core.rules.switches import AskedSwitches
from turnkeep.core.turn.next import Request, deliver_next

READER = "conversation"


class DeliveryRig(Rig):
    def __init__(self, goal=None, checks=None):
        super().__init__(goal or goal_file(), checks)

    def ask(
        self, *, as_json=True, max_bytes=None, have=None, reader=READER, agent="agent", **modes
    ):
        request = Request(
            ReplyOptions(as_json, max_bytes, wording=CommandLine()),
            AskedSwitches(**modes),
            have,
            reader,
        )
        caller = self.caller._replace(agent=agent)
        return self.perform(deliver_next(caller, request)).output.decode()

    def answer_to(self, **options):
        return json.loads(self.ask(**options))

    def delivery(self, **options):
        return self.answer_to(**options)["delivery"]

    def read(self, *, as_json=True, max_bytes=None, agent="agent", **reading):
        caller, options = (
            self.caller._replace(agent=agent),
            ReplyOptions(as_json, max_bytes, wording=CommandLine()),
        )
        return self.perform(read_context(caller, Reading(**reading), options)).decode()

    def follow(self, command):
        """Do what a printed `context read` says."""
        words = shlex.split(command)

        def option(name, kind=str):
            return kind(words[words.index(name) + 1]) if name in words else None

        return self.read(
            as_json="--json" in words,
            max_bytes=option("--max-bytes", int),
            cursor=option("--cursor", int) or 0,
            **{name: option(f"--{name}") for name in ("turn", "digest", "select", "list")},
        )

    def to_the_end(self, output):
        """This output, and those of the reads that it leads to."""
        outputs = [output]
        while "context read" in (command := _onward(outputs[-1])):
            outputs.append(self.follow(command))
        return outputs

    def show(self, *outputs, reader=READER):
        self.perform(hooks.note_shown(reader, outputs))

    def compact(self):
        self.perform(hooks.forget(READER))

    def note_subagent(self, name, *, working):
        self.perform(hooks.note_subagent(READER, name, working=working))

    def brief_for_subagent(self, *outputs):
        return self.perform(hooks.brief_for_subagent(self.caller, READER, outputs, CommandLine()))

    def brief_again(self, reader=READER):
        return self.perform(hooks.brief_again(self.caller, reader, CommandLine()))

    def work(self):
        self.files["work"] = self.files.get("work", "") + "."
        return self.done()


def _onward(output):
    if output.startswith("{"):
        return json.loads(output).get("then", "")
    return output.partition("\n--- Read on: ")[2].partition("\n")[0]
