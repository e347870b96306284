"""Real ledgers for the page's tests, made in this process because that is quick."""

from contextlib import closing

from support.programs import next_turn
from turnkeep.cli.session import Session
from turnkeep.cli.wiring import Wiring
from turnkeep.core.admin import steering
from turnkeep.core.admin.approval.applying import apply_file
from turnkeep.core.admin.status import status
from turnkeep.core.admin.views import history
from turnkeep.core.base.program import expect
from turnkeep.core.turn import done as finishing
from turnkeep.core.turn.claims import make_claim
from turnkeep.interpreter.live import Interpreter

GOAL = """
id = "{id}"
objective = "Reports can be exported."
[[outcome]]
id = "export"
check = "test -f writer"
[[todo]]
id = "writer"
title = "Write the writer"
[[todo]]
id = "manual"
title = "Write the manual"
"""


class Ledger:
    def __init__(self, project, goal, text=GOAL):
        self._project, self._goal, self.path = project, goal, f"/goals/{goal}"
        project.write("turnkeep.toml", text.replace("{id}", goal))
        with closing(Wiring(project.env)) as wiring:
            caller = wiring.invocation().caller_at(str(project.root))
            expect(Interpreter(wiring, "").run(apply_file(caller, f"{project.root}/turnkeep.toml")))

    def perform(self, program, agent=None):
        """`program` is given the caller."""
        with closing(Wiring(self._project.env)) as wiring:
            asked = wiring.invocation(self._goal, agent)._replace(folder=str(self._project.root))
            session = Session(wiring, asked)
            return session.perform(program(session.caller))

    def status(self):
        return self.perform(status)

    def note(self, text):
        self.perform(lambda caller: steering.add_note(caller, text))

    def answer(self, gate, text):
        self.perform(lambda caller: steering.answer_gate(caller, gate, text))

    def logged(self, kind):
        events = self.perform(lambda _: history.latest_events())
        return [event.text for event in events if event.event == kind]

    def begin(self, agent=None):
        return self.perform(next_turn, agent).opened.turn.turn

    def finish(self, result="done", question=None, until=None, probe=None, note="", usage=None):
        def finish(caller):
            claim = yield from make_claim(result, note, question, until, probe)
            return (yield from finishing.done(caller, finishing.NamedTurn(), claim, usage or {}))

        self.perform(finish)

    def take_turn(self, *claim, shell=None, **more):
        """`shell` is the agent's work."""
        turn = self.begin()
        if shell:
            self._project.shell(shell, cwd=self._project.root)
        self.finish(*claim, **more)
        return turn

    def path_of(self, turn):
        return f"{self.path}/turns/{turn}"

    def ask(self, question):
        self.take_turn("blocked", question)
