"""Charging a goal for what a conversation uses while it is engaged, and for nothing else."""

from functools import partial
from typing import NamedTuple, Protocol

from attrs import evolve

from turnkeep.core.budget import meters
from turnkeep.core.budget.charging import charge, read_tab
from turnkeep.core.goal.records import current_revision
from turnkeep.core.inhost.engagement import Engagement, engaged_goals
from turnkeep.core.ledger.books import Books, transact
from turnkeep.core.ledger.effects import ForGoal, Read, Write
from turnkeep.core.program import Effect, Steps, program
from turnkeep.core.run.metering import usage_of
from turnkeep.core.value import frozen
from turnkeep.core.work.host import HostNews, Tokens


class Conversation(NamedTuple):
    """As a host's hook names it."""

    host: str
    id: str
    transcript: str | None


@frozen
class ReadTranscript(Effect[Tokens | None]):
    """All that a conversation and its subagents have used, or None if nothing is recorded."""

    host: str
    path: str


class Transcripts(Protocol):
    def __call__(self, host: str, path: str) -> Tokens | None: ...


@program
def meter(conversation: Conversation) -> Steps[None]:
    yield from meter_goals(conversation, (yield from engaged_goals(conversation.id)))


def meter_goals(conversation: Conversation, goals: dict[str, Engagement]) -> Steps[None]:
    if not goals or conversation.transcript is None:
        return
    if used := (yield from ReadTranscript(conversation.host, conversation.transcript)):
        for goal in goals:
            yield from ForGoal(goal, transact(partial(_charge_growth, conversation.id, used)))


def _charge_growth(conversation: str, used: Tokens, books: Books) -> Steps[None]:
    if (engagement := (yield from Read(Engagement, conversation))) is None:
        return
    # What came before its first turn was spent on something else. Hooks may finish out of order.
    before = engagement.metered or used
    now = Tokens(*map(max, used, before))
    growth = Tokens(*(new - old for new, old in zip(now, before, strict=True)))
    prices = (yield from current_revision(books.head)).terms.host.prices
    source = f"conversation {conversation}"
    so_far = (yield from read_tab(engagement.turn)).sources.get(source, {})
    total = meters.added([so_far, usage_of(HostNews(growth), prices)])
    yield from charge(books, engagement.turn, source, total)
    yield from Write(put=[evolve(engagement, metered=(now.input, now.cached, now.output))])
