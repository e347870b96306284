"""The goal's owner, who answers, pays and changes their mind, and the clock that they reset."""

from simulator.plan import APPROVED, EXAM, GOAL
from simulator.process import Process
from simulator.world import ROOT
from turnkeep.core.admin import steering
from turnkeep.core.admin.approval.applying import apply_file
from turnkeep.core.admin.todos import retry_todo
from turnkeep.core.admin.undo import reported, undo
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.goal import GOAL_FILE

PERSON = Caller(GOAL, "person", ROOT)


def apply(world):
    """Repeated if the plan changed, or an agent tampered, while it ran."""
    while True:
        text, tamperings = world.plan.text(), world.tally["tampering"]
        world.files.update({GOAL_FILE: text, EXAM: APPROVED})
        command = apply_file(PERSON, f"{ROOT}/{GOAL_FILE}")
        approval = yield from Process(world, PERSON).execute(command)
        if approval and (text, tamperings) == (world.plan.text(), world.tally["tampering"]):
            return


def tighten(world, name, delay):
    """Change one check, at a moment chosen to be awkward."""
    yield delay
    world.plan.wanted[name] += 1
    yield from apply(world)


def look_after(world):
    rows = world.auditor.rows
    while True:
        yield world.random.uniform(2, 40)
        for gate in [hold["gate"] for hold in rows["holds"].values() if hold["gate"]]:
            if not (world.storm or world.plan.workers):
                # No turn can commit a file that holds the person's changes, as its failure says.
                world.tree.committed.update(world.files)
            yield from _type(world, steering.answer_gate(PERSON, gate, "Go on."), "gate_closed")
        if rows["goals"]["head"]["paused"]:
            yield from _type(world, steering.set_paused(PERSON, False))
        if _top_up(world.plan, rows, world.random):
            yield from apply(world)


def meddle(world):
    """At the pace of the turns, so that it meets them half done."""
    random, rows = world.random, world.auditor.rows
    while world.storm:
        yield random.expovariate(1 / (8 if rows["leases"] else 60))
        if world.strikes("revision", 0.03):
            world.plan.revise()
            yield from apply(world)
        if world.strikes("pause", 0.01):
            yield from _type(world, steering.set_paused(PERSON, True))
        if world.plan.todos and world.strikes("reopened todo", 0.02):
            command = retry_todo(PERSON, random.choice(list(world.plan.todos)))
            yield from _type(world, command, "unknown_todo")
        if rows["spend_receipts"] and world.strikes("undo", 0.04):
            latest = list(rows["spend_receipts"].values())[-3:]
            yield from _undo(world, random.choice(latest)["turn"])
        if world.strikes("clock jump", 0.03):
            world.clock.wall += random.choice((-1, 1)) * random.choice((5, 400, 90_000))


def _undo(world, turn):
    """Typed again until it answers."""
    refusals = ("undo_overlaps", "turn_open")
    while (answer := (yield from _type(world, undo(PERSON, turn), *refusals))) is None:
        pass
    if answer not in refusals:
        world.tally["undone turn"] += 1
        world.auditor.undone(turn)
        yield from _type(world, reported(turn))


def _top_up(plan, rows, random):
    """By little, so that the agents are often at the limit together."""
    spent = rows["goals"]["head"]["spent"]
    taken = spent.get("turns", 0) + len(rows["leases"])
    if taken >= plan.turns:
        plan.turns = taken + random.randint(1, 15)
    elif plan.tokens and spent.get("tokens", 0) >= plan.tokens:
        plan.tokens = spent["tokens"] + random.randint(100, 1000)
    else:
        return False
    return True


def _type(world, command, *refusals):
    return Process(world, PERSON).execute(command, refusals)
