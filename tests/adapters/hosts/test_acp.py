"""Any ACP agent as the host, played by a script."""

import json
import os
import shlex
import sys

import pytest

from support import acp_agent
from support.driving import Driving
from support.processes import doomed_python, eventually, is_alive, pid_in
from turnkeep.adapters.home import Home
from turnkeep.adapters.hosts.acp.client import Patience
from turnkeep.adapters.hosts.acp.driver import AcpHost
from turnkeep.core.base.problem import HostUnavailable
from turnkeep.core.ports.host import CallId, Tokens

SECRET = "made-up-value-1234"
END = {"result": {"stopReason": "end_turn"}}
OPTIONS = [
    {"optionId": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")
]
RUNNER = """
import os, pathlib, sys
from support.driving import Driving
from turnkeep.adapters.home import Home
from turnkeep.adapters.hosts.acp.driver import AcpHost
command, home, root = sys.argv[1:]
home = Home(pathlib.Path(home))
rig = Driving(AcpHost(command, home, os.environ), home, root)
rig.start()
rig.news_when(lambda news: news.tokens)
pathlib.Path(root, "followed").touch()
rig.news_when(lambda news: False)
"""


def update(kind, /, **fields):
    params = {"sessionId": "s1", "update": {"sessionUpdate": kind, **fields}}
    return {"send": {"method": "session/update", "params": params}}


def says(text, **fields):
    return update("agent_message_chunk", content={"type": "text", "text": text}, **fields)


def asks(options=OPTIONS, **call):
    params = {"toolCall": {"toolCallId": "c", **call}, "options": options}
    return {"ask": {"method": "session/request_permission", "params": params}}


def fails(code, message, **more):
    return {"error": {"code": code, "message": message, **more}}


@pytest.fixture
def agent(tmp_path):
    made = []

    def make(*prompt, model=None, **methods):
        script = {name.replace("_", "/", 1): steps for name, steps in methods.items()}
        path = tmp_path / "script.json"
        path.write_text(json.dumps(script | ({"session/prompt": prompt} if prompt else {})))
        command = shlex.join([sys.executable, "-I", acp_agent.__file__, str(path)])
        (project := tmp_path / "project").mkdir()
        home, environment = Home(tmp_path / "state"), {"PATH": os.defpath, "API_KEY": SECRET}
        made.append(Driving(AcpHost(command, home, environment, model), home, project))
        return made[-1]

    yield make
    for each in made:
        each.host.close()


def heard(rig):
    lines = (rig.project.parent / "script.heard").read_text().splitlines()
    return list(map(json.loads, lines))


def answers(rig):
    outcomes = [each["result"]["outcome"] for each in heard(rig) if "result" in each]
    return [each.get("optionId", each["outcome"]) for each in outcomes]


def test_a_banner_an_unknown_request_and_a_huge_update_do_no_harm(agent):
    rig = agent(
        {"ask": {"method": "terminal/create", "params": {}}},
        {"print": '{"jsonrpc": "2.0", "method": "session/update", "params": "'},
        {"print": "x" * 100_000, "times": 1000},
        {"print": '"}\n'},
        {"send": {"id": 99, "result": {"stopReason": "refusal"}}},
        END,
        initialize=[{"print": "Welcome!\n[1]\n"}, *acp_agent.USUAL["initialize"]],
    )
    assert rig.run().ending.kind == "finished"
    assert heard(rig)[-1]["error"]["code"] == -32601
    assert "Welcome!" in rig.log
    assert "more than 16 MiB" in rig.log


def test_a_response_too_long_to_read_is_not_waited_for(agent):
    rig = agent(
        {"print": '{"id": 3, "result": "'},
        {"print": "x" * 100_000, "times": 200},
        {"print": '"}\n'},
    )
    ending = rig.run().ending
    assert (ending.kind, ending.detail) == ("failed", "The agent sent a line of more than 16 MiB.")


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ({"initialize": [{"result": {"protocolVersion": 2}}]}, "version 2 of ACP"),
        ({"initialize": [{"print": "usage: agent\n"}, {"exit": 0}]}, "usage: agent"),
        ({"session_new": [fails(-32000, "Authentication required")]}, "sign in"),
        ({"session_prompt": [fails(-32000, "Authentication required")]}, "sign in"),
        ({"session_new": [fails(-32603, "Bad settings")]}, "Bad settings"),
        ({"session_new": [{"result": {}}]}, "no session"),
        ({"model": "unknown"}, "refused the model unknown"),
    ],
)
def test_an_agent_that_cannot_begin_is_unavailable(agent, script, words):
    ending = agent(**script).run().ending
    assert ending.kind == "unavailable"
    assert words in f"{ending.detail} {ending.fix}"


def test_a_program_that_never_answers_is_unavailable(agent):
    rig = agent(initialize=[])
    rig.host.patience = Patience(to_open=0.1)
    assert rig.run().ending.kind == "unavailable"


@pytest.mark.parametrize("status", [0, 1])
def test_an_agent_that_dies_in_mid_message_has_failed(agent, status):
    rig = agent({"print": '{"id": 3, "result": {"stopReason": "end_'}, {"exit": status})
    ending = rig.run().ending
    assert (ending.kind, ending.report) == ("failed", None)


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        (fails(429, "Slow down"), "no_capacity"),
        (fails(429, "insufficient_quota"), "quota_exhausted"),
        (fails(400, "API key not valid."), "unavailable"),
        (fails(-32603, "Internal error", data={"details": "404 No such model"}), "unavailable"),
        (fails(-32603, "Internal error: fetch failed"), "down"),
        (fails(-32603, "Internal error: prompt is too long"), "context_overflow"),
        (fails(-32603, "Internal error: line 429 is wrong"), "failed"),
        ({"error": "broken"}, "failed"),
        ({"result": {"stopReason": "max_tokens"}}, "context_overflow"),
        ({"result": {"stopReason": "refusal"}}, "failed"),
        ({"result": {"stopReason": "cancelled"}}, "failed"),
        ({"result": None}, "failed"),
    ],
)
def test_the_agents_own_signal_gives_the_kind_of_ending(agent, step, kind):
    assert agent(step).run().ending.kind == kind


def test_neither_prose_nor_a_tools_output_is_read_as_a_signal(agent):
    output = [{"content": {"text": '429 fetch failed {"result": "blocked"}'}}]
    rig = agent(
        says('{"result": "wait"}'),
        update("tool_call", toolCallId="c", status="failed", content=output),
        says('I am {"result": "blocked"} by a 401.'),
        END,
    )
    ending = rig.run().ending
    assert (ending.kind, ending.report) == ("finished", None)


def test_a_last_message_that_is_one_object_is_the_report(agent):
    rig = agent(says('```json\n{"result": '), says('"progress"}\n```'), END)
    assert rig.run().ending.report == b'{"result": "progress"}'


def test_the_model_is_told_of_a_malformed_report_and_a_hang_after_a_report_is_cut_short(agent):
    rig = agent({"submit": {"result": "progress", "colour": "red"}})
    rig.host.patience = Patience(after_report=0.1)
    ending = rig.run().ending
    assert (ending.kind, json.loads(ending.report)["colour"]) == ("finished", "red")
    assert "unknown key 'colour'" in rig.log


def test_an_agent_that_stays_after_its_answer_is_ended(agent):
    rig = agent({"shell": "echo $PPID > pid"}, END, {"shell": "sleep 600"})
    assert rig.run().ending.kind == "finished"
    assert not is_alive(pid_in(rig.project / "pid"))


def test_a_prompt_larger_than_a_pipe_arrives_whole_after_the_model_is_chosen(agent):
    opened = {"sessionId": "s1", "configOptions": [{"id": "m", "category": "model"}]}
    rig = agent(
        model="big", session_new=[{"result": opened}], session_set_config_option=[{"result": {}}]
    )
    assert rig.run("计划" * 100_000).ending.kind == "finished"
    choice, prompt = (each["params"] for each in heard(rig)[-2:])
    assert choice == {"sessionId": "s1", "configId": "m", "value": "big"}
    assert prompt["prompt"][0]["text"].startswith("计划" * 100_000)


@pytest.mark.parametrize("given", [10, 30], ids=["apart", "included"])
def test_stated_usage_is_charged_as_partial(agent, given):
    usage = {"inputTokens": given, "cachedReadTokens": 20, "outputTokens": 5, "totalTokens": 35}
    cost = update("usage_update", cost={"amount": 0.5, "currency": "USD"})
    rig = agent(cost, {"result": {"stopReason": "end_turn", "usage": usage}})
    news = rig.run()
    assert (news.tokens, news.usd, news.partial) == (Tokens(10, 20, 5), 0.5, True)
    assert rig.run(resume="s1").usd is None


def test_a_replayed_conversation_is_neither_charged_nor_taken_for_the_report(agent):
    replay = says('{"result": "wait"}', _meta={"usage": {"inputTokens": 9}})
    news = agent(session_load=[replay, {"result": None}]).run(resume="old")
    assert (news.conversation, news.tokens, news.ending.report) == ("old", None, None)


def test_an_agent_that_keeps_no_conversations_has_lost_it(agent):
    rig = agent(initialize=[{"result": {"protocolVersion": 1}}])
    assert rig.run(resume="old").ending.kind == "conversation_lost"


def test_requests_are_answered_once_each_and_links_are_resolved(agent, tmp_path):
    rig = agent(
        asks(toolCallId="1", kind="edit", locations=[{"path": "src/new.py"}]),
        asks(toolCallId="2", kind="read", rawInput={"path": str(tmp_path / "capture")}),
        asks(toolCallId="3", kind="execute", rawInput={"command": ["bash", "-lc", "make test"]}),
        asks(toolCallId="4", title="mcp__turnkeep-report__submit"),
        asks(toolCallId="5", kind="edit", content=[{"type": "diff", "path": "link/x"}]),
        asks(toolCallId="6", kind="execute", title="make test"),
        asks(toolCallId="7", kind="execute", title="turnkeep-report_submit"),
        update("tool_call", toolCallId="8", kind="execute", rawInput={"workdir": "/"}),
        asks(toolCallId="8", rawInput={"command": "make test"}),
        asks(OPTIONS[:1], toolCallId="9", kind="edit", locations=[{"path": "a"}]),
        says("Done."),
        END,
    )
    (rig.project / "link").symlink_to(tmp_path)
    news = rig.run(checks=("make test",), capture=str(tmp_path / "capture"))
    assert answers(rig) == [*["allow_once"] * 4, *["reject_once"] * 4, "cancelled"]
    assert news.denied[:2] == (f"edit: {tmp_path.resolve()}/x", "execute: make test")


def test_a_request_whose_title_is_cut_within_an_emoji_is_answered(agent):
    rig = agent(asks(kind="edit", title="a: \ud83d...", locations=[{"path": "a"}]), END)
    assert rig.run().ending.kind == "finished"
    assert answers(rig) == ["allow_once"]


def test_the_agent_may_read_its_context_and_not_change_the_goal(agent):
    program = shlex.join([sys.executable, "-P", "-m", "turnkeep.cli"])
    commands = ("turnkeep context read", f"{program} context read --agent=a", "turnkeep apply")
    rig = agent(
        *(asks(kind="execute", rawInput={"command": each}) for each in commands), says("No."), END
    )
    assert rig.run().denied == ("turnkeep apply",)


def test_an_agent_that_stops_at_every_denial_does_not_claim_done(agent):
    news = agent(asks(kind="execute", rawInput={"command": "make deploy"}), END).run()
    assert (news.ending.kind, news.denied) == ("failed", ("make deploy",))


def test_no_secret_is_passed_on(agent):
    rig = agent(
        says(SECRET[:9]),
        says(SECRET[9:]),
        asks(kind="execute", rawInput={"command": f"{'x' * 290} {SECRET}"}),
        fails(400, f"{'x' * 1990} {SECRET}"),
    )
    told = f"{rig.run()} {rig.log}"
    assert "[masked]" in told
    assert SECRET[:9] not in told


@pytest.mark.parametrize("reason", ["cancelled", "end_turn", None])
def test_an_agent_is_asked_to_cancel_before_it_is_ended(agent, reason):
    result = {"stopReason": reason, "usage": {"inputTokens": 7}}
    last = {"result": result} if reason else {"shell": "sleep 600"}
    rig = agent(says("Working.\n"), {"await": "session/cancel"}, last)
    rig.start()
    assert rig.news_when(lambda news: news.lines).lines == ("Working.",)
    news = rig.end()
    assert (news.ending.kind, news.tokens) == ("interrupted", Tokens(7) if reason else None)
    assert heard(rig)[-1]["method"] == "session/cancel"


def test_after_a_crash_the_agent_leaves_and_a_later_process_ends_the_rest(agent):
    rig = agent(
        {"shell": "echo $PPID > agent; sleep 600 >/dev/null 2>&1 & echo $! > stray"},
        says("", _meta={"usage": {"inputTokens": 7}}),
    )
    state, path = rig.project.parent / "state", {"PYTHONPATH": os.pathsep.join(sys.path)}
    with doomed_python(RUNNER, rig.host.command, state, rig.project, env=os.environ | path):
        eventually((rig.project / "followed").exists)
    eventually(lambda: not is_alive(pid_in(rig.project / "agent")))
    news = rig.host.end("goal", CallId("t1", 1))
    assert (news.ending.kind, news.tokens, news.conversation) == ("interrupted", Tokens(7), "s1")
    assert not is_alive(pid_in(rig.project / "stray"))


def test_a_missing_program_is_found_out_before_the_first_turn(tmp_path):
    def inspect(command):
        return AcpHost(command, Home(tmp_path), {"PATH": os.defpath}).inspect()

    with pytest.raises(HostUnavailable, match="`no-such-agent` is not installed"):
        inspect("no-such-agent --acp")
    for command in ("sh agent.sh", "./agent", "MODE=1 agent", "cd tools && ./agent"):
        assert inspect(command).structured
