"""A host that is out passes its turn to the next, and the books stay exact."""

from collections import Counter

import pytest

from support.crashes import crashes, lasting
from support.goals import DAY, HOUR, MINUTE, goal, honest, refused, rig_of, spent, todo
from support.host_news import ended, working
from turnkeep.cli.text.status import spending_lines
from turnkeep.core.admin.readiness import host_faults
from turnkeep.core.ports.host import Allowance
from turnkeep.core.turn.host.choosing import AskedHosts
from turnkeep.interpreter.live import Interpreter

CODEX = {"name": "codex", "prices": {"input": 1, "output": 1}}
CLAUDE = {"name": "claude", "prices": {"input": 5, "output": 5}}


def pair(*todos, fallback=(CLAUDE,), **keys):
    return rig_of(goal(*todos, host=CODEX, fallback=list(fallback), **keys))


def finishing(call, tokens=1000):
    honest(call)
    return [ended("finished", tokens, conversation=f"{call.host}'s")]


def codex_ends(how, **ending):
    return lambda call: [ended(how, **ending)] if call.host == "codex" else finishing(call)


def hosts(rig):
    return [call.host for call in rig.calls]


def shares(rig):
    return {each["host"]: each["spent"] for each in rig.status()["hosts"]}


def limited_in_mid_work(rig):
    def agent(call):
        if call.host != "codex":
            return finishing(call, 3000)
        call.files["draft"] = "half"
        resets = rig.world.clock.wall + 5 * HOUR
        return [
            working(500, conversation="codex's"),
            ended("usage_limit", 2000, conversation="codex's", resets_at=resets),
        ]

    return agent


def test_the_next_host_takes_the_same_turn_with_the_whole_brief_and_the_work_so_far():
    rig = pair("app")
    assert rig.run(limited_in_mid_work(rig)) == 0
    first, second = rig.calls
    assert (second.turn, second.host, second.resume) == (first.turn, "claude", None)
    assert "The app works." in second.prompt
    assert "draft (added)" in second.prompt
    assert (spent(rig.status()), spent(rig.status(), "usd"), rig.world.clock.awake) == (1, 0.017, 0)
    assert shares(rig) == {
        "codex": {"turns": 1, "tokens": 2000, "usd": 0.002},
        "claude": {"turns": 1, "tokens": 3000, "usd": 0.015},
    }
    assert rig.turn_history(first.turn)["hosts"] == shares(rig)
    assert [event.text for event in rig.events("host")][-1] == "claude takes the turn over."
    assert rig.events("host_usage")[0].text == "codex used 2,000 tokens, 0.00 usd."
    assert "by claude: 1 turn, 3,000 tokens, 0.01 usd" in spending_lines(rig.status(), str)
    rig.assert_healthy()


def test_a_kill_at_every_effect_of_a_hand_over_leaves_one_debit_and_each_hosts_own_cost():
    def drive(rig):
        assert rig.run(limited_in_mid_work(rig)) == 0

    for rig, where in crashes(lambda: pair("app"), drive, lasting):
        drive(rig)
        assert [debit.turns for debit in rig.records("debits")] == [1], where
        assert hosts(rig) == sorted(hosts(rig), reverse=True), where
        heard = Counter()
        for call, news in zip(rig.calls, rig.world.host._latest.values(), strict=True):
            heard[call.host] += sum(news.tokens or ())
            assert call.host == "codex" or "draft (added)" in call.prompt, where
            assert call.resume in (None, f"{call.host}'s"), where
        assert {host: it["tokens"] for host, it in shares(rig).items()} == heard, where
        assert spent(rig.status(), "usd") == (heard["codex"] + 5 * heard["claude"]) / 1e6, where
        rig.assert_healthy()


def test_the_first_host_is_back_at_the_first_turn_after_its_wait_and_not_in_mid_turn():
    rig = pair("a", "b", "c", "app", turn={"timeout": "9h"})
    resets = rig.world.clock.wall + 3 * HOUR

    def agent(call):
        if len(rig.calls) == 1:
            return [ended("usage_limit", resets_at=resets)]
        rig.advance(2 * HOUR)
        return [ended("finished")] if len(rig.calls) == 3 else finishing(call)

    assert rig.run(agent) == 0
    assert hosts(rig) == ["codex", "claude", "claude", "claude", "codex", "codex"]


def test_a_known_reset_outlasts_the_run_that_heard_of_it():
    rig = pair("a", "app")
    agent = codex_ends("usage_limit", resets_at=rig.world.clock.wall + HOUR)
    assert (rig.run(agent, once=True), rig.run(agent)) == (0, 0)
    assert hosts(rig) == ["codex", "claude", "claude"]


@pytest.mark.parametrize(
    ("how", "occasion", "alone"),
    [
        ("usage_limit", "limit", 11),
        ("no_capacity", "limit", 11),
        ("quota_exhausted", "limit", 12),
        ("down", "down", 11),
        ("failed", "down", 12),
    ],
)
@pytest.mark.parametrize("when", ["limit", "down", "stall"])
def test_a_fallback_stands_in_only_when_it_says(how, occasion, alone, when):
    rig = pair("app", fallback=[CLAUDE | {"when": [when]}])
    assert rig.run(codex_ends(how), wait=False) == (0 if when == occasion else alone)
    assert ("claude" in hosts(rig)) == (when == occasion)
    assert spent(rig.status()) == (when == occasion or how == "failed")


def test_a_host_that_is_signed_out_at_night_is_passed_over_and_only_all_of_them_stop_the_run():
    assert pair("app").run(codex_ends("unavailable")) == 0
    rig = pair("app")
    with refused("host_unavailable", 6) as caught:
        rig.run(lambda call: [ended("unavailable", detail=f"No key for {call.host}.")])
    assert "No key for codex. claude cannot run. No key for claude." in caught.value.message
    assert spent(rig.status()) == 0


def test_work_that_fails_is_not_handed_over():
    rig = pair("app")
    assert rig.run(lambda _: [ended("failed", 100)], once=True) == 3
    assert hosts(rig) == ["codex"] * 3


def test_with_all_out_it_sleeps_until_the_first_is_back():
    rig = pair("app")
    back = {"codex": rig.world.clock.wall + 5 * HOUR, "claude": rig.world.clock.wall + 2 * HOUR}

    def agent(call):
        out = rig.world.clock.wall < back[call.host]
        return [ended("usage_limit", resets_at=back[call.host])] if out else finishing(call)

    assert rig.run(agent, wait=False) == 11
    assert (rig.status()["until"], [it["until"] for it in rig.status()["hosts"]]) == (
        back["claude"],
        [back["claude"], back["codex"]],
    )
    assert rig.run(agent) == 0
    assert (hosts(rig), rig.world.clock.awake) == (["codex", "claude", "claude"], 2 * HOUR)


def test_two_hosts_that_are_slow_to_fail_do_not_shut_out_a_third():
    rig = pair("app", fallback=[CLAUDE, {"command": "third"}])

    def agent(call):
        rig.advance(2 * MINUTE)
        return finishing(call) if call.host == "third" else [ended("down")]

    assert rig.run(agent) == 0
    assert hosts(rig) == ["codex", "claude", "third"]


def test_a_fallback_that_is_applied_during_a_sleep_takes_the_turn_at_once():
    rig = rig_of(goal("app", host=CODEX))
    rig.world.clock.on_sleep = lambda: rig.apply(goal("app", host=CODEX, fallback=[CLAUDE]))
    assert rig.run_with(codex_ends("usage_limit", resets_at=rig.world.clock.wall + HOUR)) == 0
    assert (hosts(rig), rig.world.clock.awake) == (["codex", "claude"], 0.5)


def test_a_host_in_a_file_that_is_not_applied_is_never_run():
    rig = rig_of(goal("app", host={"command": "approved"}))
    rig.files["turnkeep.toml"] = goal("app", host={"command": "new"}, fallback=[{"acp": "new"}])
    assert rig.run(lambda _: 75, wait=False) == 11
    assert hosts(rig) == ["approved"]


def test_a_strong_host_gets_the_replan_and_the_later_turns_on_that_work_alone():
    rig = pair("hard", "app", fallback=[CLAUDE | {"when": ["stall"]}], turn={"attempts": 1})

    def agent(call):
        if call.todo == "app" or hosts(rig).count("claude") == 2:
            return honest(call)
        call.files.update({"draft": ""} if call.host == "claude" else {})
        return {"result": "progress"}

    assert rig.run(agent) == 0
    assert hosts(rig) == ["codex", "codex", "claude", "claude", "codex"]
    assert "## Replan" in rig.calls[2].prompt


def test_the_cheap_host_takes_a_replan_rather_than_sleep():
    rig = pair("app", fallback=[CLAUDE | {"when": ["stall"]}])

    def agent(call):
        if call.host == "claude":
            return 75
        return honest(call) if "## Replan" in call.prompt else {"result": "progress"}

    assert rig.run(agent) == 0
    assert (hosts(rig), rig.world.clock.awake) == (["codex", "codex", "claude", "codex"], 0)


def test_a_fallback_that_is_missing_is_a_warning_at_the_start_and_in_doctor():
    rig = pair("app")
    rig.world.host.missing.add("claude")
    (fault,) = Interpreter(rig.world, "demo").run(host_faults(rig.records("revisions")[0].terms))
    assert str(fault) == "The fallback claude cannot work. `claude` is not installed. Install it."
    assert rig.run(codex_ends("no_capacity"), wait=False) == 11
    told = [(each["event"], each["text"]) for each in rig.world.listener.entries]
    warning = next(at for at, it in enumerate(told) if "`claude` is not installed" in it[1])
    assert warning < [event for event, _ in told].index("turn")
    assert hosts(rig) == ["codex"]


def test_a_limit_in_dollars_needs_prices_for_each_host_that_reports_none():
    rig = pair("app", fallback=[{"name": "claude"}], budget={"usd": 5})
    rig.world.host.traits = rig.world.host.traits._replace(reports_tokens=True)
    with refused("unmeterable_limit", 2) as caught:
        rig.run(honest)
    assert "[[fallback]] for claude" in caught.value.fix
    assert rig.calls == []


def test_a_host_that_has_used_the_goals_share_of_its_allowance_gives_way():
    rig = rig_of(goal("a", "b", "app", host=CODEX, budget={"allowance_percent": 80}))
    used = (Allowance("five_hour", 90, rig.world.clock.wall + HOUR),)

    def agent(call):
        return [finishing(call)[0]._replace(allowances=used if call.host == "codex" else ())]

    assert rig.run(agent, wait=False) == 11
    assert rig.run_with(agent, wait=False, hosts=AskedHosts(fallbacks=("claude",))) == 0
    assert hosts(rig) == ["codex", "claude", "claude"]


def test_a_week_with_two_subscriptions_and_an_outage_never_sleeps_while_a_host_is_free():
    names = [f"t{number}" for number in range(330)]
    todos = (todo(name, check=None) for name in names)
    rig = pair(*todos, "app", budget={"turns": 400}, turn={"timeout": "2h"})
    clock, window = rig.world.clock, 5 * HOUR
    start, used, sent, slept = clock.wall, Counter(), Counter(), []
    offset, quota = {"codex": 0, "claude": 2 * HOUR}, {"codex": 6, "claude": 5}

    def period(host, at):
        return host, (at - start + offset[host]) // window

    def is_down(host, at):
        return host == "codex" and 2 * DAY <= at - start < 2 * DAY + 11 * HOUR

    def is_free(host, at):
        return not is_down(host, at) and used[period(host, at)] < quota[host]

    def agent(call):
        host, now = call.host, clock.wall
        if is_down(host, now):
            return [ended("down")]
        resets = start - offset[host] + (period(host, now)[1] + 1) * window
        if not is_free(host, now):
            return [ended("usage_limit", resets_at=resets)]
        used[period(host, now)] += 1
        clock.advance(17 * MINUTE)
        sent[host] += 1000
        last = used[period(host, now)] == quota[host] and clock.wall < resets
        return [ended("usage_limit", 1000, resets_at=resets)] if last else finishing(call)

    real_sleep = clock.sleep

    def sleep(seconds):
        for at in (clock.wall, clock.wall + seconds - 0.5):
            # Nobody says when an outage ends, so that is learnt within one pause.
            assert not any(is_free(it, at) and not is_down(it, at - 5 * MINUTE) for it in quota)
        slept.append(seconds)
        real_sleep(seconds)

    clock.sleep = sleep
    assert rig.run(agent) == 0
    assert clock.wall - start > 7 * DAY
    assert sum(slept) > DAY
    assert (spent(rig.status()), rig.status()["gates"]) == (len(names) + 1, [])
    assert {host: it["tokens"] for host, it in shares(rig).items()} == sent
    assert spent(rig.status(), "usd") == (sent["codex"] + 5 * sent["claude"]) / 1e6
    assert spent(rig.status(), "hours") == pytest.approx(sent.total() / 1000 * 17 / 60)
    rig.assert_healthy()
