"""The merge queue on fakes, with several workers' `done` under way at once."""

from collections import Counter
from datetime import UTC
from heapq import heappop, heappush
from itertools import count, cycle, pairwise
from random import Random

import pytest

from support.goals import goal, honest, rig_of, spent, todo
from support.rig import Rig
from turnkeep.cli.text.status import event_line
from turnkeep.core.base.problem import BadInput, Exit
from turnkeep.core.base.program import expect
from turnkeep.core.model.turns import Claim
from turnkeep.core.ports.clock import Sleep
from turnkeep.core.ports.commits import Committed
from turnkeep.core.ports.shell import EndChecks, RunChecks
from turnkeep.core.rules.commits.merge_queue import COMMIT_SECONDS, SILENCE_SECONDS
from turnkeep.core.turn.done import NamedTurn, done
from turnkeep.core.turn.host.work import RunOptions
from turnkeep.core.turn.workers.running import WorkerOptions, assign_workers, run_worker
from turnkeep.interpreter.live import Interpreter

CHECK_SECONDS = 20


def sound(files):
    return "poison" not in files and not ("oil" in files and "water" in files)


class Crew(Rig):
    """Each worker holds the todo of its number, whose check wants the file of that name."""

    def __init__(self, size, slots=8, seed=0):
        names = [f"w{number}" for number in range(size)]
        checks = {name: lambda files, name=name: name in files and sound(files) for name in names}
        text = goal(
            *(todo(name, check=name, outcome="all") for name in names),
            outcomes=[{"id": "all", "check": "all"}],
            turn={"commit": True, "parallel_checks": slots},
        )
        super().__init__(text, checks | {"all": sound}, {"shared": "start"})
        self.trees = list(self.start_workers(size).items())
        for name, (agent, _) in zip(names, self.trees, strict=True):
            assert self.called_with(root=f"/worktrees/{agent}").next(agent)["todo"] == name
        self.random, self.branch, self.ran = Random(seed), self.world.branches, self.world.shell.ran
        self.most_at_once = 0
        self._checking = {}

    def finish(self, *works, kill=lambda worker, effect: False, apart=1, seconds=()):
        """Each worker that is given work types `done`, in turn. The answers, None if killed."""
        clock, order, answers, due = self.world.clock, count(), [None] * len(works), []
        self._seconds = dict(seconds)
        for worker, work in enumerate(works):
            if work is not None:
                self.trees[worker][1].update({f"w{worker}": "x"} | work)
                command = self._command(worker, kill, answers)
                heappush(due, (clock.awake + worker * apart, next(order), command))
        while due:
            at, _, command = heappop(due)
            clock.advance(at - clock.awake)
            if (rest := next(command, None)) is not None:
                heappush(due, (clock.awake + rest, next(order), command))
        return answers

    def commits(self):
        return [self.branch.snapshots[name] for name in self.branch.history[1:]]

    def _command(self, worker, kill, answers):
        caller = self.caller._replace(agent=self.trees[worker][0])
        steps, answer = done(caller, NamedTurn(), Claim(), {}), None
        interpreter, clock = Interpreter(self.world, caller.goal), self.world.clock
        try:
            while not kill(worker, effect := steps.send(answer)):
                if isinstance(effect, RunChecks):
                    seconds = self._seconds.get(f"w{worker}", CHECK_SECONDS)
                    ends = self._checking.setdefault(worker, clock.awake + seconds)
                    self.most_at_once = max(self.most_at_once, len(self._checking))
                    if clock.awake < ends:
                        answer = None
                        yield 2
                        continue
                if isinstance(effect, RunChecks | EndChecks):
                    self._checking.pop(worker, None)
                asleep = isinstance(effect, Sleep)
                answer = None if asleep else interpreter.perform(effect)
                yield 0.5 if asleep else self.random.random() / 100
        except StopIteration as end:
            answers[worker] = expect(end.value)
        self._checking.pop(worker, None)


def results(answers):
    return [each and (each.result or each.failure["of"]) for each in answers]


def test_finished_turns_are_checked_at_once_and_join_in_order_with_no_check_repeated():
    crew = Crew(4)
    assert results(crew.finish({}, {}, {}, {})) == ["done"] * 4
    assert [sorted(files)[-1] for files in crew.commits()] == ["w0", "w1", "w2", "w3"]
    assert sorted(crew.ran) == ["all", "w0", "w1", "w2", "w3"]
    assert crew.world.clock.awake < 1.5 * CHECK_SECONDS
    assert crew.status()["state"] == "proved"


@pytest.mark.parametrize("slots", [1, 2])
def test_no_more_turns_are_checked_at_once_than_there_are_slots_and_the_wait_is_named(slots):
    crew = Crew(4, slots)
    assert results(crew.finish({}, {}, {}, {})) == ["done"] * 4
    assert crew.most_at_once == slots
    printed = event_line(crew.world.listener.entries[-1], UTC)
    assert "  warning: Workers mostly wait" in printed
    assert "`parallel_checks`" in printed


def test_those_behind_a_failure_are_checked_again_without_it_and_lose_no_attempt():
    crew = Crew(3)
    assert results(crew.finish({"poison": "x"}, {}, {})) == ["w0", "done", "done"]
    assert [event.todo for event in crew.events("attempt_failed")] == ["w0"]
    assert crew.commits()[-1] == {"shared": "start", "w1": "x", "w2": "x"}


def test_they_do_not_wait_for_its_verdict_to_count():
    crew = Crew(3)
    slow = {"w0": 3 * CHECK_SECONDS}
    assert results(crew.finish({}, {"poison": "x"}, {}, seconds=slow)) == ["done", "w1", "done"]
    assert crew.world.clock.awake < 3.5 * CHECK_SECONDS


def test_a_check_on_a_tree_that_cannot_join_is_ended():
    crew = Crew(2)
    crew.finish({"poison": "x"}, {}, apart=CHECK_SECONDS / 2)
    assert crew.ran == ["w0", "w1"]


@pytest.mark.parametrize(
    ("first", "second", "blamed"),
    [({"oil": "x"}, {"water": "x"}, "w1"), ({"shared": "0"}, {"shared": "1"}, "merge:")],
)
def test_a_clash_with_a_turn_ahead_counts_only_once_that_has_joined(first, second, blamed):
    assert results(Crew(3).finish(first, second, {})) == ["done", blamed, "done"]
    assert results(Crew(2).finish(first | {"poison": "x"}, second)) == ["w0", "done"]


def test_nor_does_it_count_when_that_turn_passes_and_its_commit_is_refused():
    crew = Crew(2)
    crew.world.tree.hook = lambda files: "No oil." if "oil" in files else None
    answers = crew.finish({"oil": "x"}, {"water": "x"}, seconds={"w0": 2 * CHECK_SECONDS})
    assert results(answers) == ["commit:", "done"]


def test_a_turn_that_cannot_get_the_work_ahead_waits_for_it_to_join():
    crew = Crew(3)
    merge = crew.branch.catch_up
    crew.branch.catch_up = lambda *asked: ("its tree",) if asked[-1] else merge(*asked)
    assert results(crew.finish({}, {}, {})) == ["done"] * 3


def test_what_a_turn_ahead_proves_must_be_kept_by_those_behind():
    crew = Crew(2)
    crew.drop_todo("w1")
    crew.world.shell.commands["all"] = lambda files: "w1" not in files
    assert results(crew.finish({}, {})) == ["done", "outcome:all"]


def test_what_a_hook_rewrites_ahead_is_checked_behind():
    crew = Crew(2)
    crew.world.tree.hook = lambda files: files.update(oil="x")
    assert results(crew.finish({}, {"water": "x"})) == ["done", "w1"]
    assert all(map(sound, crew.commits()))


def test_a_turn_given_up_after_a_crash_sets_aside_only_its_own_work():
    crew = Crew(2)
    crew.finish({}, {}, kill=lambda _, effect: isinstance(effect, RunChecks))
    agent, files = crew.trees[1]
    assert "w0" in files
    crew.done("abandoned", agent=agent)
    crew.next(agent)
    assert crew.branch.aside == [{"shared": "start", "w1": "x"}]


@pytest.mark.parametrize("victim", [0, 1])
def test_a_kill_at_any_effect_delays_the_others_briefly_and_each_turn_joins_once(victim):
    for fatal in count():
        crew, seen = Crew(3), count()

        def kill(worker, effect, seen=seen, fatal=fatal):
            lasting = effect.changes or type(effect).__name__ == "Atomically"
            return worker == victim and lasting and next(seen) == fatal

        answers = crew.finish({}, {}, {}, kill=kill)
        if answers[victim]:
            break
        assert results(answers).count("done") == 2
        assert crew.world.clock.awake < 2 * CHECK_SECONDS + COMMIT_SECONDS + SILENCE_SECONDS
        assert crew.done(agent=crew.trees[victim][0])["result"] == "done"
        assert [len(files) for files in crew.commits()] == [2, 3, 4]
        assert not crew.events("attempt_failed")
    assert fatal > 20


@pytest.mark.parametrize("seed", range(12))
def test_every_commit_passes_its_checks_and_no_turn_is_lost_or_joins_twice(seed):
    random, size = Random(seed), 5
    crew = Crew(size, random.choice((1, 3, 8)), seed)
    extras = ["poison", "oil", "water", "shared", "shared", None, None]
    works = [{name: str(n)} if (name := random.choice(extras)) else {} for n in range(size)]
    innocent = {f"w{n}" for n, work in enumerate(works) if not work}
    while any(work is not None for work in works):
        answers = crew.finish(
            *works, kill=lambda *_: random.random() < 0.001, apart=random.choice((0, 1, 9))
        )
        for worker, answer in enumerate(answers):
            files = crew.trees[worker][1]
            if answer and answer.failure:  # Its agent takes back all but the work itself.
                files.clear()
                files.update(crew.world.tree.heads[f"/worktrees/{crew.trees[worker][0]}"])
            works[worker] = None if works[worker] is None or (answer and answer.result) else {}

    trees = [crew.branch.snapshots["start"], *crew.commits()]
    assert all(map(sound, trees))
    added = [new.keys() - old.keys() - {"oil", "water"} for old, new in pairwise(trees)]
    assert sorted(map(sorted, added)) == [[f"w{number}"] for number in range(size)]
    blamed = Counter(event.todo for event in crew.events("attempt_failed"))
    assert innocent.isdisjoint(blamed)
    assert set(blamed.values()) <= {1}
    crew.assert_healthy()


@pytest.mark.parametrize("slots", [0, -1, 257])
def test_a_number_of_parallel_checks_that_cannot_be_is_refused(slots):
    with pytest.raises(BadInput, match="parallel_checks"):
        Crew(1, slots)


def run_one_worker(rig, agent):
    (assignment,) = rig.perform(assign_workers(rig.caller, WorkerOptions(1), RunOptions()))
    rig.world.host.agent = agent
    return rig.perform(run_worker(assignment)).exit, spent(rig.status())


def test_commits_that_git_keeps_refusing_stall_the_whole_goal():
    rig = rig_of(goal(*"abcdef", turn={"commit": True}))
    rig.world.tree.hook = lambda _: "No."
    assert run_one_worker(rig, honest) == (Exit.NEEDS_PERSON, 3)
    assert "did not reach the branch" in rig.status()["reason"]


def test_refusals_between_turns_that_join_do_not():
    rig, refusals = (
        rig_of(goal(*"abcd", turn={"commit": True, "attempts": 1})),
        cycle(("No.", None)),
    )
    rig.world.tree.hook = lambda files: None if "app" in files else next(refusals)
    assert run_one_worker(rig, honest) == (Exit.OK, 9)


def test_passes_that_the_branch_keeps_losing_stall_it_too():
    rig = rig_of(goal(turn={"commit": True}))
    rig.world.tree.commit = lambda *_: Committed()  # As for a file that git passes over.
    assert run_one_worker(rig, honest) == (Exit.NEEDS_PERSON, 3)
