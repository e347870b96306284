"""A month on the fake clock, with windows, waits, gates and restarts."""

from random import Random

from support.crashes import unless_crashed
from support.goals import DAY, HOUR, MINUTE, events, goal, honest, rig_of, spent, todo

PARTS, TURNS_A_DAY = 56, 2


class Month:
    """The agent and the person. It keeps its own record of when each todo may be worked on."""

    def __init__(self, rig):
        self.rig, self.clock = rig, rig.world.clock
        self.not_before = {}
        self.probed = None
        rig.world.shell.commands["deployed"] = self.probe

    def agent(self, call):
        number, met = int(call.todo.removeprefix("part-")), self.not_before.get(call.todo)
        stored = {event.todo for kind in ("wait", "gate") for event in events(self.rig, kind)}
        if call.todo in stored:
            assert self.clock.wall >= met, f"A host was called while {call.todo} was held."
        elif number % 7 == 1:
            self.not_before[call.todo] = self.clock.wall + 20 * HOUR
            return {"result": "wait", "until": "20h"}
        elif number % 14 == 3:
            self.not_before[call.todo] = self.probed = self.clock.wall + 6 * HOUR
            return {"result": "wait", "probe": "deployed"}
        elif number % 14 == 5:
            self.not_before[call.todo] = float("inf")
            return {"result": "blocked", "question": "May I?"}
        self.clock.advance(20 * MINUTE)
        return honest(call)

    def probe(self, _):
        return self.clock.wall >= self.probed

    def person_comes_by(self):
        self.clock.advance(DAY)
        for gate in self.rig.status()["gates"]:
            assert gate["question"] == "May I?"
            self.not_before[gate["todo"]] = self.clock.wall
            self.rig.answer(gate["id"], "Yes.")


def test_a_thirty_day_goal_is_proved_with_no_host_call_while_it_waits():
    names = [f"part-{number}" for number in range(PARTS)]
    chain = [todo(name, after=names[:number][-1:]) for number, name in enumerate(names)]
    budget = {"turns": PARTS, "window": {"hours": 24, "turns": TURNS_A_DAY}}
    text = goal(*chain, outcomes=[names[-1]], budget=budget)
    rig = rig_of(text)
    month, chance, began = Month(rig), Random(5), rig.world.clock.wall

    code, restarts = None, 0
    while code != 0:
        at, after = chance.randrange(900), chance.random() < 0.5
        code = unless_crashed(rig, lambda rig: rig.run(month.agent), at, after)
        restarts += code is None
        assert code in (None, 0, 12)
        if code == 12:
            month.person_comes_by()

    status = rig.status()
    assert 30 * DAY <= rig.world.clock.wall - began < 40 * DAY
    assert restarts > 20
    assert (status["state"], spent(status)) == ("proved", PARTS)
    assert (len(events(rig, "wait")), len(events(rig, "answer"))) == (12, 4)
    assert spent(status, "hours") <= len(rig.calls) / 3
    paid = [debit.at for debit in rig.records("debits") if debit.turns]
    assert all(last - first >= DAY for first, last in zip(paid, paid[TURNS_A_DAY:], strict=False))
    rig.assert_healthy()
