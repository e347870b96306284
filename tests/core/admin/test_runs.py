"""Starting and stopping a run, and what `status` says of one that is gone."""

import pytest

from support.goals import HOUR, goal, honest, refused, rig_of, take_turn
from turnkeep.core.admin.runs import begin_review, begin_run, finish_run, start_run, stop_runs
from turnkeep.core.admin.status import status
from turnkeep.core.model.run_process import RunExit
from turnkeep.core.turn.alerts.stopping import record_stop
from turnkeep.core.turn.host.work import RunOptions
from turnkeep.core.turn.run import run_goal


class Killed(BaseException):
    pass


def in_a_turn(**options):
    """A run that is alive, and whose host is at work."""

    def cut_off(_):
        raise Killed

    rig = rig_of(goal("one", "app"))
    rig.perform(begin_run(rig.caller, options))
    with pytest.raises(Killed):
        rig.run(cut_off)
    return rig


def kill(rig):
    rig.world.runs.interrupt("demo", rig.caller.agent)


def seen(rig):
    return tuple(map(rig.status().get, ("state", "running", "interrupted")))


def test_a_turn_is_interrupted_as_soon_as_its_run_is_gone():
    rig = in_a_turn(model="large")
    assert seen(rig) == ("working", True, False)
    kill(rig)
    assert seen(rig) == ("ready", False, True)
    assert rig.perform(status(rig.caller))["then"].options["model"] == "large"
    assert rig.run(honest) == 0
    assert seen(rig) == ("proved", False, False)


def test_a_turn_that_an_agent_took_with_next_needs_no_run():
    rig = in_a_turn()
    kill(rig)
    rig.next()
    assert seen(rig) == ("working", False, False)


def test_another_machines_run_is_gone_only_once_its_lease_expires():
    rig = in_a_turn()
    rig.world.runs.processes.clear()
    assert seen(rig) == ("working", False, False)
    rig.world.clock.sleep(2 * HOUR)
    assert seen(rig) == ("ready", False, True)


@pytest.mark.parametrize("go_on", [take_turn, lambda rig: rig.perform(begin_run(rig.caller, {}))])
def test_the_reason_for_a_stop_is_given_until_the_work_goes_on(go_on):
    rig = rig_of(goal("one", "app", notify="true"))
    rig.perform(record_stop(rig.caller, 6, "It is signed out.", "Sign in."))
    assert (rig.status()["reason"], rig.status()["stopped"]["exit"]) == ("It is signed out.", 6)
    assert [each["event"] for each in rig.world.shell.inputs] == ["stopped"]
    go_on(rig)
    assert rig.status()["stopped"] is None


@pytest.mark.parametrize(
    ("owner", "event"), [("person", "stopped"), ("agent", "gate")], ids=["no gate", "a gate"]
)
def test_a_run_that_ends_for_want_of_a_person_sends_one_event(owner, event):
    rig = rig_of(goal({"title": "Sign it", "owner": owner}, notify="true"))
    rig.world.host.agent = lambda _: {"result": "blocked", "question": "Why?"}
    rig.perform(finish_run(rig.caller, {}, rig.perform(run_goal(rig.caller, RunOptions()))))
    assert [each["event"] for each in rig.world.shell.inputs] == [event]


def test_one_run_is_started_and_stopped_and_no_more():
    rig = rig_of(goal("app"))
    assert rig.perform(start_run(rig.caller)).ended is None
    with refused("already_running", 4):
        rig.perform(start_run(rig.caller))
    assert len(rig.world.runs.started) == len(rig.perform(stop_runs(rig.caller))) == 1
    with refused("not_running", 4):
        rig.perform(stop_runs(rig.caller))


def test_stop_ends_the_host_that_a_killed_run_left_behind():
    rig = in_a_turn()
    kill(rig)
    assert rig.records("agents")[0].host_call
    assert rig.perform(stop_runs(rig.caller))
    assert rig.records("agents")[0].host_call is None


def test_a_review_is_stopped_and_leaves_what_is_known_of_the_last_run():
    rig = in_a_turn(model="large")
    kill(rig)
    rig.perform(begin_review(rig.caller))
    assert [run.alive for run in rig.perform(stop_runs(rig.caller))] == [True]
    assert seen(rig) == ("ready", False, True)
    assert rig.perform(status(rig.caller))["then"].options["model"] == "large"


def test_a_failure_at_once_is_raised_and_an_orderly_end_is_not():
    rig = rig_of(goal("app"))
    rig.world.runs.exit = RunExit(12, "It needs you.")
    assert rig.perform(start_run(rig.caller)).ended.status == 12
    rig.world.runs.exit = RunExit(6, "It is signed out.")
    with refused("run_failed", 6) as caught:
        rig.perform(start_run(rig.caller))
    assert "signed out" in caught.value.message


@pytest.mark.parametrize("act", [start_run, stop_runs])
def test_neither_is_for_an_agent_and_a_dry_run_does_neither(act):
    rig = in_a_turn() if act is stop_runs else rig_of(goal("app"))
    before = dict(rig.world.runs.processes)
    with refused("inside_turn", 4):
        rig.perform(act(rig.inside_turn().caller))
    rig.dry_run().perform(act(rig.caller))
    assert rig.world.runs.processes == before
