"""A payload that passed the gate: its host reads it, the core decides, and its host answers."""

import os
from contextlib import closing

from turnkeep.adapters.conversations import want_second_look
from turnkeep.adapters.hosts import NAMES, host_named
from turnkeep.adapters.hosts.hooks import Hooks
from turnkeep.adapters.hosts.lines import parsed
from turnkeep.cli.text.output import json_line, write
from turnkeep.cli.wiring import Wiring
from turnkeep.core.base.documents import JsonObject
from turnkeep.core.base.program import expect
from turnkeep.core.turn.inside_host import on_event
from turnkeep.interpreter.live import Interpreter


def dispatch(host: str | None, home: str, store: str | None, content: bytes) -> None:
    if (payload := parsed(content)) is None or not (sender := _sender(host, payload)):
        return
    host, hooks = sender
    if not (event := hooks.event(host, payload)):
        return
    with closing(Wiring({**os.environ, "TURNKEEP_HOME": home}, store)) as wiring:
        caller = wiring.invocation()._replace(agent=None).caller_at("/")
        program = on_event(caller, event, wiring.command_line())
        answer = expect(Interpreter(wiring, "").run(program))
    if event.kind == "tools_used":
        want_second_look(str(wiring.home.path), event.conversation.id, answer.wants_next_tools)
    if reply := hooks.reply(payload, answer):
        write(json_line(reply))


def _sender(named: str | None, payload: JsonObject) -> tuple[str, Hooks] | None:
    for host in map(host_named, [named] if named else NAMES):
        if (hooks := host.hooks and host.hooks()) and (named or hooks.may_have_sent(payload)):
            return host.name, hooks
    return None
