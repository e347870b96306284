"""One seed: a goal, a storm of faults, then a calm in which the goal must finish."""

from collections import Counter
from functools import partial
from heapq import heappop, heappush
from itertools import count

from simulator import agents, person
from simulator.auditor import Violation, demand
from simulator.plan import GOAL
from simulator.process import Process
from simulator.world import World, passes, raw_rows
from turnkeep.core.admin.doctor import doctor
from turnkeep.core.turn.run import end_host

_STORM_STEPS = 2500
_CALM_STEPS = 60_000
_EFFECT_SECONDS = 0.1


class SeedFailed(Exception):
    pass


class Scheduler:
    """Each step takes a random time, which decides who goes next."""

    def __init__(self, world):
        self._world = world
        self._queue = []
        self._order = count()
        self.ended = set()

    def spawn(self, actor):
        self._queue_up(actor, 0)
        return actor

    def step(self):
        clock = self._world.clock
        due, _, actor = heappop(self._queue)
        clock.advance(max(0.0, due - clock.awake))
        try:
            self._queue_up(actor, next(actor))
        except StopIteration:
            self.ended.add(actor)

    def finish(self, *actors):
        for _ in range(_CALM_STEPS):
            if self.ended.issuperset(actors):
                return
            self.step()
        raise Violation("finishes", f"still going {_CALM_STEPS} steps after the faults stopped")

    def _queue_up(self, actor, rest):
        world = self._world
        due = world.clock.awake + rest + world.random.random() ** 3 * _EFFECT_SECONDS * 4
        heappush(self._queue, (due, next(self._order), actor))


def simulate(seed, trace=None):
    """Gives a tally of the turns, their results and the faults."""
    try:
        return _simulate(World(seed, trace))
    except (Violation, Exception) as error:
        rule = error if isinstance(error, Violation) else f"no traceback: {error!r}"
        replay = f"cd tests && ../.venv/bin/python -m simulator {seed}"
        raise SeedFailed(f"Seed {seed} broke the rule {rule}\nReplay it: {replay}") from error


def _simulate(world):
    world.host.agent = partial(agents.host, world)
    scheduler = Scheduler(world)
    scheduler.finish(scheduler.spawn(person.apply(world)))
    callers = []
    scheduler.finish(scheduler.spawn(agents.recruit(world, callers)))
    crew = [agents.Agent(world, caller, scheduler.spawn) for caller in callers]
    lives = [scheduler.spawn(agent.live()) for agent in crew]
    scheduler.spawn(person.look_after(world))
    meddlers = [scheduler.spawn(person.meddle(world))]
    world.on_check = partial(_second_thoughts, world, scheduler, meddlers)
    _weather_the_storm(world, scheduler)

    world.storm = 0
    for life in lives[world.random.randint(1, len(lives)) :]:
        world.note("agent that never returns")
        life.close()
    scheduler.finish(*meddlers, *lives)
    world.files["o0"] = "0"  # A proof must not outlive the tree that it was made on.
    scheduler.finish(scheduler.spawn(crew[0].live()))
    for agent in crew:
        command = Process(world, agent.caller).execute(end_host(agent.caller))
        scheduler.finish(scheduler.spawn(command))
    scheduler.finish(scheduler.spawn(_close_the_books(world)))

    rows = world.auditor.rows
    results = Counter(f"result {each['result']}" for each in rows["writebacks"].values())
    return world.tally + results + Counter(seeds=1, turns=len(rows["debits"]))


def _second_thoughts(world, scheduler, meddlers, name):
    """The check that has just begun is revised while it runs, or just after its verdict."""
    if world.strikes("revised check", 0.08 if name in world.plan.outcomes else 0.01):
        during = world.random.random() < 0.6
        world.clock.sleep(5 * during)
        meddlers.append(scheduler.spawn(person.tighten(world, name, 0 if during else 3)))


def _weather_the_storm(world, scheduler):
    """It ends a little after the goal is first proved, since nothing more would be learnt."""
    rows, steps = world.auditor.rows, _STORM_STEPS
    while steps > 0:
        scheduler.step()
        head = rows["goals"]["head"]
        proved = not head["todos"].get("open") and (head["verification"] or {}).get("passed")
        steps -= 40 if proved else 1


def _close_the_books(world):
    rows = raw_rows(world.store, GOAL)
    world.auditor.close(rows)
    branch = world.branches
    files = branch.snapshots[branch.history[-1]] if branch.history else world.files
    demand("scribble" not in files, "a reviewer changes nothing", files)
    for outcome in world.plan.outcomes:
        demand(passes(world.plan.check(outcome), files), "proof", outcome, "fails at the end")
    demand(all(todo["state"] != "open" for todo in rows["todos"].values()), "proof", "open todos")
    diagnosis = yield from Process(world, person.PERSON).execute(doctor(person.PERSON))
    demand(not diagnosis.damage, "no false alarm", diagnosis.damage)
