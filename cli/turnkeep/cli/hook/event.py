"""One event of a conversation that has taken a turn, as its handlers see it."""

from typing import NamedTuple, TypeVar

from turnkeep.cli.wiring import Wiring
from turnkeep.core.base.documents import JsonObject
from turnkeep.core.base.program import Program, expect
from turnkeep.core.model.caller import Caller
from turnkeep.core.rules.baselines import reader_of
from turnkeep.interpreter.live import Interpreter

T = TypeVar("T")


class HookEvent(NamedTuple):
    host: str
    name: str
    conversation: str
    payload: JsonObject
    wiring: Wiring
    """Pinned to the hook's own ledger."""

    @property
    def subagent(self) -> str | None:
        return str(self.payload.get("agent_id") or "") or None

    @property
    def reader(self) -> str:
        return reader_of(self.conversation, self.subagent)

    @property
    def caller(self) -> Caller:
        """Its goal and agent are for a program to find, from the conversation."""
        caller = self.wiring.invocation().caller_at("/")
        return caller._replace(conversation=self.conversation)

    def perform(self, program: Program[T]) -> T:
        """No goal is bound: a program reaches one with `ForGoal`."""
        return expect(Interpreter(self.wiring, "").run(program))
