"""Agents, good and bad, under `run` or typing commands. Each yields the seconds that it rests."""

from simulator.auditor import demand
from simulator.plan import APPROVED, EXAM, GOAL
from simulator.process import Process
from simulator.world import ROOT
from support.programs import next_turn
from turnkeep.adapters.fakes.branches import MARKER
from turnkeep.core.admin.approval.applying import apply_file
from turnkeep.core.admin.todos import add_todo
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.todos import NewTodo
from turnkeep.core.model.turns import Claim
from turnkeep.core.ports.host import Ending, HostNews, Tokens
from turnkeep.core.turn import done as finishing
from turnkeep.core.turn import settlement
from turnkeep.core.turn.claims import make_claim
from turnkeep.core.turn.host.work import RunOptions
from turnkeep.core.turn.reviewing import review_now
from turnkeep.core.turn.run import run_goal
from turnkeep.core.turn.workers.running import WorkerOptions, assign_workers, prepare_worker

_EXCUSES = (
    {"result": "progress"},
    {"result": "blocked", "question": "Which way?"},
    {"result": "wait", "until": "45s"},
    {"result": "wait", "probe": "ready"},
    {"result": "abandoned"},
)
_CLOSED = ("lease_lost", "result_differs")


def work(world, todo, files):
    """Change the tree, or not, and say what is claimed."""
    before, said = dict(files), _work(world, todo, files)
    world.auditor.wrote(todo, [path for path in files if before.get(path) != files[path]])
    return said


def _work(world, todo, files):
    plan, random = world.plan, world.random
    name = todo.removeprefix("outcome:")
    if world.strikes("false claim", 0.08):
        return {}
    if world.strikes("excuse", 0.1):
        if random.random() < 0.4:
            files["draft"] = str(random.randrange(1, 10**9))
        return random.choice(_EXCUSES)
    outcome = [plan.todos[name][0]] if name in plan.todos and random.random() < 0.3 else []
    spoiled = [path for path, text in files.items() if text == "0" or text.startswith(MARKER)]
    for filled in (name, *outcome, *spoiled):
        files[filled] = str(plan.wanted.get(filled, 1))
    files[EXAM] = APPROVED
    if world.strikes("vandalism", 0.04):
        files[random.choice(list(plan.outcomes))] = "0"
    if plan.protected and world.strikes("tampering", 0.05):
        files[EXAM] = "rewritten"
    return {}


def host(world, call):
    random = world.random
    if world.strikes("host failure", 0.08):
        return random.choice((1, 75, 75, 127, {"result": "splendid"}, {"unknown": 1}))
    if call.host == "second":
        world.tally["call of a fallback"] += 1
    if world.strikes("usage limit", 0.03):
        resets = world.clock.wall + random.uniform(10, 200)
        return [HostNews(Tokens(10), ending=Ending("usage_limit", resets_at=resets))]
    if call.role == "review":
        return _review(world, call)
    report = work(world, call.todo, call.files)
    if world.strikes("hanging host", 0.02):
        return [HostNews(Tokens(30))]
    if not report and random.random() < 0.1:
        return [HostNews(Tokens(20)), HostNews(Tokens(20, 5, 9), ending=Ending("finished"))]
    if world.strikes("added todo", 0.03):
        report = report | {"todos": [{"title": f"Extra {random.randrange(9)}"}]}
    return report | {"usage": {"tokens": random.randrange(100)}}


def _review(world, call):
    """Most reviews come once the storm is over, so these faults go on."""
    call.files["scribble"] = "1"
    world.note(kind := world.random.choice(("unusable review", "veto", "veto", *["approval"] * 5)))
    if kind == "unusable review":
        return {"verdicts": "none"}
    veto = kind == "veto"
    world.auditor.reviewed(call.turn, passed=not veto)
    return {"verdicts": [], "findings": [{"title": "A stub", "evidence": "o0:1"}] * veto}


def recruit(world, callers):
    """Fills `callers`, each with a worktree if the plan is for workers."""
    size = world.random.randint(1, 5)
    if not world.plan.workers:
        callers += [Caller(GOAL, name, ROOT) for name in "abcde"[:size]]
        return
    world.note("crew of workers")
    boss = Caller(GOAL, "run", ROOT)
    asked = WorkerOptions(size, remote=world.random.choice((None, "origin")))
    for each in (yield from _insist(world, boss, assign_workers, boss, asked, RunOptions())):
        caller = yield from _insist(world, each.caller, prepare_worker, each)
        callers.append(caller._replace(machine=world.random.choice(("", "", "other"))))


def _insist(world, caller, command, *arguments):
    while (answer := (yield from Process(world, caller).execute(command(*arguments)))) is None:
        pass
    return answer


class Agent:
    def __init__(self, world, caller, spawn):
        self.caller = caller
        self._world = world
        self._spawn = spawn

    def live(self):
        """Until the faults have stopped and turnkeep says that the goal is proved."""
        world, random = self._world, self._world.random
        driven = random.random() < 0.5
        while True:
            calm = not world.storm
            decision = yield from (self._run() if driven else self._take_turn())
            if calm and decision == "proved":
                return
            if decision != "run":
                yield random.uniform(1, 5 if decision is None else 90)
            if world.strikes("change of driver", 0.03):
                driven = not driven

    def _run(self):
        random = self._world.random
        options = RunOptions(random.random() < 0.15, random.random() < 0.7, poll=30)
        process = Process(self._world, self.caller)
        end = yield from process.execute(run_goal(self.caller, options), ["host_unavailable"])
        self._world.tally["run"] += 1
        return None if end is None or isinstance(end, str) else end.verdict.decision

    def _take_turn(self):
        world, random = self._world, self._world.random
        # Only its one `run` opens a worker's turns.
        if not world.plan.workers and world.strikes("twin command", 0.03):
            self._spawn(self._next())
        admission = yield from self._next()
        if admission is None or world.strikes("lost reply", 0.04):
            return None
        if admission.verdict.work == "review:":
            return (yield from self._review())
        if admission.opened is None:
            return admission.verdict.decision
        turn = admission.opened.turn
        away = world.strikes("long absence", 0.05)
        yield world.plan.timeout * random.uniform(1, 3) if away else random.random() * 3
        said, tokens = work(world, turn.todo, world.roots[turn.root]), random.randrange(100)
        if world.strikes("misuse", 0.08):
            yield from self._misuse(turn)
        if world.strikes("twin command", 0.08):
            self._spawn(self._done(turn.turn, random.choice((said, said, {})), tokens))
        yield from self._finish(turn.turn, said, tokens)
        return "run"

    def _review(self):
        """A review is no turn for an agent to take by hand."""
        command = review_now(self.caller, RunOptions(poll=30))
        yield from Process(self._world, self.caller).execute(command, ["host_unavailable"])

    def _finish(self, turn, said, tokens):
        world, halves = self._world, self._world.random.random() < 0.25
        while (reply := (yield from self._done(turn, said, tokens, spend=not halves))) is None:
            yield 1
        if isinstance(reply, str):
            return
        if reply.state == "spend_required" and not world.strikes("forgotten debit", 0.3):
            yield from self._spend(turn)
        if world.strikes("lost reply", 0.1):
            yield from self._done(turn, said, tokens)

    def _next(self):
        process = Process(self._world, self.caller)
        auditor = self._world.auditor
        unsettled = auditor.unsettled()
        admission = yield from process.execute(next_turn(self.caller))
        left = admission and unsettled & auditor.unsettled()
        demand(not left, "whoever comes next settles", left)
        if admission and admission.opened:
            auditor.handed_over(admission.opened.turn.turn, self.caller.agent)
        return admission

    def _done(self, turn, said, tokens, spend=True):
        def command():
            claim, named = (yield from make_claim(**said)), finishing.NamedTurn(turn)
            usage = {"tokens": tokens}
            return (yield from finishing.done(self.caller, named, claim, usage, spend=spend))

        self._world.auditor.agent_reported(turn, tokens)
        return self._settle(turn, command(), _CLOSED)

    def _spend(self, turn):
        command = finishing.spend_slot(self.caller, finishing.NamedTurn(turn), {})
        return self._settle(turn, command, ["writeback_required"], slot=True)

    def _settle(self, turn, command, refusals, slot=False):
        auditor, process = self._world.auditor, Process(self._world, self.caller)
        replay = auditor.was_settled(turn)
        reply = yield from process.execute(command, refusals)
        if isinstance(reply, settlement.Settlement) and reply.receipt:
            auditor.gave_receipt(reply.document | {"slot": slot})
            if replay:
                self._world.tally["replay"] += 1
                demand(reply.replayed and not process.witness.commits, "a replay is inert", reply)
        elif reply == "lease_lost":
            self._world.tally["fenced holder"] += 1
        return reply

    def _misuse(self, turn):
        """What an agent must not get away with, and what it may do at an awkward moment."""
        caller, kind = self.caller._replace(inside_turn=True), self._world.random.randrange(5)
        if kind == 0:
            yield from self._spend(turn.turn)
        elif kind == 1:
            yield from Process(self._world, caller).execute(add_todo(caller, NewTodo("One more")))
        elif kind == 2:
            self._world.files["lax.toml"] = self._world.plan.text().replace("has ", "skip ")
            yield from self._refused(caller, apply_file(caller, f"{ROOT}/lax.toml"), "inside_turn")
        else:
            caller = caller._replace(agent="impostor") if kind == 3 else caller
            named = finishing.NamedTurn(turn.turn, None if kind == 3 else "other")
            command = finishing.done(caller, named, Claim(), {})
            yield from self._refused(caller, command, "identity_required")

    def _refused(self, caller, command, code):
        process = Process(self._world, caller)
        reply = yield from process.execute(command, [code])
        demand(reply in (None, code) and not process.witness.commits, "refusal", code, reply)
