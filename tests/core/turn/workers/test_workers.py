"""Workers on fakes. `next` and `done` are called by hand, to set the order of their steps."""

from contextlib import contextmanager, suppress

import pytest

from support.programs import next_turn
from support.rig import Rig
from turnkeep.core.admin.steering import set_paused
from turnkeep.core.admin.undo import undo
from turnkeep.core.base.problem import BadInput, Damaged, Exit, Refused
from turnkeep.core.model.head import Event
from turnkeep.core.model.turns import Writeback
from turnkeep.core.ports.host import HostNews, Tokens
from turnkeep.core.turn.host.work import RunOptions
from turnkeep.core.turn.workers.running import (
    WorkerOptions,
    assign_workers,
    prepare_worker,
    run_worker,
)
from turnkeep.interpreter.live import Interpreter
from turnkeep.interpreter.recording import Crash, Crasher, Recorder

GOAL = """
objective = "Three files."
[turn]
commit = true
[[outcome]]
id = "all"
check = "has a b c"
[[todo]]
id = "a"
title = "A"
check = "has a"
[[todo]]
id = "b"
title = "B"
check = "has b"
[[todo]]
id = "c"
title = "C"
check = "has c"
after = ["a"]
"""
ONE, TWO = "agent-w1", "agent-w2"
OPTIONS = RunOptions(poll=600)
DAY = 86400


def has(*names):
    return lambda files: all(name in files for name in names) and "poison" not in files


class Team(Rig):
    def __init__(self, goal=GOAL, **crew):
        checks = {f"has {names}": has(*names.split()) for names in ("a", "b", "c", "a b c")}
        super().__init__(goal, checks, {"shared": "start"})
        self.assignments = self.perform(
            assign_workers(self.caller, WorkerOptions(2, **crew), OPTIONS)
        )
        self.workers = {
            each.caller.agent: self.perform(prepare_worker(each)) for each in self.assignments
        }
        self.branch = self.world.branches

    def take(self, agent):
        return self.perform(next_turn(self.workers[agent])).verdict

    def tree(self, agent):
        return self.world.tree.roots[self.workers[agent].root]

    def finish(self, agent, result="done", **files):
        self.tree(agent).update(files)
        return self.done(result, agent=agent)

    def work(self, agent=lambda call: call.files.update({call.todo: "x"})):
        self.world.host.agent = agent
        return self.perform(run_worker(self.assignments[0])).exit

    def during(self, method, action):
        """Do `action` once, just before the next effect that `method` performs."""

        def interrupted(interpreter, effect):
            self.make_interpreter = Interpreter
            if pending:
                pending.pop()()
            return getattr(Interpreter, method)(interpreter, effect)

        pending = [action]
        self.make_interpreter = type("Interleaved", (Interpreter,), {method: interrupted})

    @property
    def tip(self):
        return self.branch.snapshots[self.branch.history[-1]]


@pytest.fixture
def team():
    """Worker one holds todo a, and worker two holds b."""
    team = Team()
    assert [team.take(ONE).work, team.take(TWO).work] == ["a", "b"]
    return team


def test_work_that_passes_alone_but_not_as_merged_does_not_join(team):
    team.world.shell.commands["has b"] = lambda files: "a" not in files
    team.finish(ONE, a="x")
    assert team.finish(TWO, b="x")["check"]["of"] == "b"
    assert "b" not in team.tip


def test_work_is_checked_again_when_the_branch_moves_during_its_check(team):
    team.during("run_checks", lambda: team.finish(ONE, a="x"))
    assert team.finish(TWO, b="x")["result"] == "done"
    assert team.world.shell.ran.count("has b") == 2
    assert team.tip == {"shared": "start", "a": "x", "b": "x"}


def test_two_dones_at_once_that_fail_use_one_attempt(team):
    team.during("take_lock", lambda: team.done(agent=ONE, tokens=40))
    assert team.done(agent=ONE, tokens=40)["attempts_left"] == 2
    assert team.status()["budget"]["tokens"]["spent"] == 40
    assert team.done(agent=ONE)["attempts_left"] == 1


def test_what_a_hook_rewrites_is_checked_before_it_joins(team):
    team.during("commit", lambda: team.tree(ONE).update(poison="x"))
    assert team.finish(ONE, a="x")["check"]["of"] == "a"
    assert team.branch.history == ["start"]


def test_a_conflict_is_a_failed_attempt_that_names_the_files(team):
    team.finish(ONE, a="x", shared="one")
    failed = team.finish(TWO, b="x", shared="two")
    assert (failed["check"]["summary"], failed["attempts_left"]) == (
        "Conflict in 1 file: shared",
        2,
    )
    assert team.finish(TWO, shared="both")["result"] == "done"
    assert team.tip["shared"] == "both"


def test_a_todo_starts_from_a_tree_that_holds_its_dependency(team):
    team.finish(TWO, b="x")
    assert team.take(TWO).decision == "waiting"
    team.finish(ONE, a="x")
    assert team.take(TWO).work == "c"
    assert "a" in team.tree(TWO)


def test_so_does_one_that_becomes_ready_while_the_worktree_is_being_updated():
    team = Team(GOAL + 'priority = 1\n[[todo]]\nid = "d"\ntitle = "D"\n')
    team.take(ONE)
    team.during("start_afresh", lambda: team.finish(ONE, a="x"))
    assert team.take(TWO).work == "c"
    assert "a" in team.tree(TWO)


def test_a_holder_fenced_during_its_check_neither_writes_back_nor_merges(team):
    def take_over():
        team.world.clock.advance(DAY)
        assert team.take(TWO).work == "a"

    team.finish(TWO, b="x")
    team.during("commit", take_over)
    with pytest.raises(Refused, match="took it over"):
        team.finish(ONE, a="late")
    assert "a" not in team.tip
    team.take(ONE)
    team.finish(TWO, a="new")
    team.take(ONE)
    assert team.tip["a"] == team.tree(ONE)["a"] == "new"
    assert [files["a"] for files in team.branch.aside] == ["late"]


def test_the_work_of_a_turn_that_does_not_pass_is_set_aside_and_logged(team):
    team.finish(ONE, "abandoned", half="x")
    team.take(ONE)
    assert "half" not in team.tree(ONE)
    assert "half" in team.branch.aside[0]
    assert any("aside-1" in event.text for event in team.records(Event))


def test_the_proof_is_of_the_tip_and_status_says_how_to_merge_it():
    team = Team()
    assert team.work() == Exit.OK
    assert "a" not in team.files
    status = team.status()
    assert (status["state"], status["stale"], status["branch"]["merged"]) == (
        "proved",
        False,
        False,
    )
    assert status["then"] == f"git -C /project merge --no-edit turnkeep/{team.caller.goal}"
    assert team.next()["decision"] == "proved"

    team.branch.merged.update(team.branch.history)
    assert team.status()["stale"]
    team.files.update(team.tip)
    assert (team.status()["state"], team.status()["branch"]["merged"]) == ("proved", True)


def test_what_a_verification_writes_neither_joins_nor_prevents_the_proof():
    team = Team()
    shell = team.world.shell
    shell.commands["has a b c"] = lambda files: not files.update(litter=str(len(shell.ran)))
    assert team.work() == Exit.OK
    assert "litter" not in team.tip
    assert shell.ran.count("has a b c") == 1


def test_no_turn_starts_in_a_tree_that_lacks_the_branchs_work(team):
    team.finish(ONE, a="x")
    team.finish(TWO, b="x")
    assert "with workers" in team.next()["reason"]
    assert (team.status()["state"], "--workers" in team.status()["then"]) == ("ready", True)


@pytest.mark.parametrize("after", [False, True])
def test_a_crash_at_any_effect_of_a_turn_joins_it_once(after):
    def prepared():
        return Team(GOAL.partition('[[todo]]\nid = "b"')[0].replace("has a b c", "has a"))

    team = prepared()
    recorder = Recorder(team.world, team.caller.goal)
    team.make_interpreter = lambda *_: recorder
    team.work()
    for at in range(len(recorder.effects)):
        team = prepared()
        team.make_interpreter = lambda *ports, at=at: Crasher(*ports, at, after=after)
        with suppress(Crash):
            team.work()
        team.make_interpreter = Interpreter
        assert team.work() == Exit.OK
        (writeback,) = team.records(Writeback)
        assert team.branch.history == ["start", writeback.commit]
        assert team.status()["budget"]["turns"]["spent"] == 1


def test_what_is_mended_after_a_crash_in_mid_merge_joins_too(team):
    def crash():
        raise Crash

    team.during("write_receipt", crash)
    with pytest.raises(Crash):
        team.finish(ONE, a="first")
    assert team.finish(ONE, a="second")["result"] == "done"
    assert team.tip["a"] == "second"


@pytest.mark.parametrize(("losses", "survived"), [(3, True), (100, False)])
def test_an_interrupted_transaction_is_taken_again_a_few_times(losses, survived):
    team, left = Team(), [losses]

    class Flaky(Interpreter):
        @contextmanager
        def open_writing(self):
            with super().open_writing() as rows:
                yield rows
                left[0] = left[0] - 1 if left[0] else losses
                if left[0] != losses:
                    raise Damaged("transaction_interrupted", "Lost.", "")

    team.make_interpreter = Flaky
    if survived:
        assert team.work() == Exit.OK
        assert (len(team.calls), len(team.branch.history)) == (3, 4)
        team.assert_healthy()
    else:
        with pytest.raises(Damaged):
            team.work()


def test_a_smaller_run_still_finishes_the_turns_that_a_larger_one_left(team):
    assignments = team.perform(assign_workers(team.caller, WorkerOptions(1), OPTIONS))
    assert [(each.caller.agent, each.options.once) for each in assignments] == [
        (ONE, False),
        (TWO, True),
    ]


def test_set_up_runs_once_for_each_worktree_and_again_only_if_it_failed():
    team = Team()
    assignment = team.assignments[0]._replace(setup="prepare")
    with pytest.raises(BadInput, match="not found"):
        team.perform(prepare_worker(assignment))
    team.world.shell.commands["prepare"] = lambda _: True
    team.perform(prepare_worker(assignment))
    team.perform(prepare_worker(assignment))
    assert team.world.shell.ran == ["prepare", "prepare"]


def with_setup(command):
    return f'id = "three"{GOAL}[workers]\nsetup = "{command}"\n'


def test_a_changed_set_up_runs_again_before_the_next_turn_unless_the_run_has_its_own():
    def agent(call):
        call.files[call.todo] = "x"
        team.revise(with_setup("second"))

    team = Team(with_setup("true"))
    shell = team.world.shell
    shell.commands |= {"second": lambda _: True, "own": lambda _: True}
    assert team.work(agent) == Exit.OK
    team.perform(prepare_worker(team.assignments[1]._replace(setup="own")))
    assert [each for each in shell.ran if "has" not in each] == ["true", "true", "second", "own"]


@pytest.mark.parametrize("glob", ["../x", "a/../../x", "/etc/passwd", "~/.env", "!../x", " "])
def test_copy_stays_inside_the_project(glob):
    with pytest.raises(BadInput, match=r"workers\.copy"):
        Team(f'{GOAL}[workers]\ncopy = [".env", "{glob}"]\n')


def test_any_worker_takes_up_work_after_a_wait_and_waiting_again_is_free(team):
    team.tree(ONE)["half"] = "x"
    for agent, spent in (ONE, 1), (TWO, 2):
        assert team.done("wait", agent=agent, probe="true")["result"] == "wait"
        assert team.status()["budget"]["turns"]["spent"] == spent
        if agent == ONE:
            team.finish(TWO, b="x")
        team.advance(600)
        assert team.take(TWO).work == "a"
        assert team.tree(TWO).keys() == {"shared", "half", "b"}
    team.finish(TWO, a="x")
    assert (team.tip["half"], team.records("goals")[0].set_aside) == ("x", None)


def test_after_a_plain_failure_the_next_turn_starts_from_the_tip(team):
    for _ in range(3):
        team.finish(ONE, poison="x")
    assert (team.take(ONE).work, "poison" in team.tree(ONE)) == ("a", False)


def test_workers_say_that_they_need_commits():
    with pytest.raises(BadInput, match="commit = true"):
        Team(GOAL.replace("commit = true", ""))


@pytest.mark.parametrize(
    "crew",
    [
        WorkerOptions(1),
        WorkerOptions(1, None, "origin", "other"),
        WorkerOptions(1, None, "https://me:secret@host/x"),
    ],
)
def test_every_machine_names_a_remote_and_the_same_branch(crew):
    team = Team(remote="origin", branch="team")
    with pytest.raises(BadInput) as refusal:
        team.perform(assign_workers(team.caller, crew, OPTIONS))
    assert "secret" not in str(refusal.value)
    (same,) = team.perform(
        assign_workers(team.caller, WorkerOptions(1, remote="upstream"), OPTIONS)
    )
    assert same.project.remote == ("upstream", "team")


def test_usage_passes_a_limit_by_at_most_one_report_for_each_worker():
    team = Team(GOAL.replace("[turn]", "[budget]\ntokens = 1000\n[turn]"))
    team.take(ONE), team.take(TWO)
    for agent, file in (ONE, "a"), (TWO, "b"):
        team.tree(agent)[file] = "x"
        team.done(agent=agent, tokens=1001)
    assert {team.take(ONE).decision, team.take(TWO).decision} == {"out_of_budget"}
    assert team.status()["budget"]["tokens"]["spent"] == 2002


def test_one_workers_usage_cuts_anothers_host_short():
    team = Team(GOAL.replace("[turn]", "[budget]\ntokens = 1000\n[turn]"))
    team.take(ONE), team.take(TWO)
    team.during("await_host", lambda: team.done("abandoned", agent=TWO, tokens=1000))
    assert (
        team.work(lambda _: [HostNews(Tokens(10 * n)) for n in range(1, 9)]) == Exit.OUT_OF_BUDGET
    )
    assert team.status()["budget"]["tokens"]["spent"] == 1010


def test_other_commands_are_not_held_up_while_the_branch_moves(team):
    team.during("advance_branch", lambda: team.perform(set_paused(team.caller, True)))
    assert team.finish(ONE, a="x")["result"] == "done"
    assert (team.status()["state"], team.tip["a"]) == ("paused", "x")


def test_a_holder_that_sleeps_just_before_its_push_is_fenced(team):
    def take_over():
        team.advance(DAY)
        assert team.take(TWO).work == "a"

    team.finish(TWO, b="x")
    team.during("advance_branch", take_over)
    with pytest.raises(Refused, match="another agent took it over"):
        team.finish(ONE, a="stale")
    assert "a" not in team.tip
    assert team.finish(TWO, a="fresh")["result"] == "done"
    assert team.tip["a"] == "fresh"


def test_a_takeover_adds_no_commit_unless_the_holder_was_merging(team):
    team.finish(TWO, b="x")
    history = list(team.branch.history)
    team.advance(DAY)
    assert (team.take(TWO).work, team.branch.history) == ("a", history)


A_PROVES_ALL = GOAL.replace('check = "has a"', 'check = "has a"\noutcome = "all"')


def proving_team(check):
    team = Team(A_PROVES_ALL)
    team.world.shell.commands["has a b c"] = check
    assert [team.take(ONE).work, team.take(TWO).work] == ["a", "b"]
    return team


def join_and_die(team):
    class Dying(Interpreter):
        def advance_branch(self, effect):
            super().advance_branch(effect)
            raise Crash

    team.make_interpreter = Dying
    with pytest.raises(Crash):
        team.finish(ONE, a="x")
    team.make_interpreter = Interpreter


def test_what_a_merge_proved_is_kept_before_its_writeback():
    team = proving_team(lambda files: "a" in files and "b" not in files)
    join_and_die(team)
    assert team.finish(TWO, b="x")["check"]["of"] == "outcome:all"
    assert "b" not in team.tip


def test_it_need_not_be_kept_once_its_check_is_revised():
    team = proving_team(has("a"))
    join_and_die(team)
    team.apply(A_PROVES_ALL.replace("has a b c", "false"))
    assert team.finish(TWO, b="x")["result"] == "done"


def test_nor_once_work_that_it_needed_is_undone():
    team = proving_team(has("a", "b"))
    needed = team.finish(TWO, b="x")["turn"]
    join_and_die(team)
    team.perform(undo(team.caller, needed))
    assert team.take(TWO).work == "b"
    assert team.finish(TWO, "progress", draft="x")["result"] == "progress"
