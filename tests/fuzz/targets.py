"""Each target is set up in a folder, and gives a function that plays one seeded round.

What a parser accepts is passed on to whatever uses it, since a fault may only show there.
"""

import json
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from zoneinfo import ZoneInfo

import orjson

from fuzz import samples
from fuzz.mutating import as_lines, spoil, spoil_bytes
from support.planning import TEST, Unplanned
from support.rig import Rig
from turnkeep.adapters.fakes.world import FakeWorld
from turnkeep.adapters.home import Home
from turnkeep.adapters.hosts import host_named
from turnkeep.adapters.hosts.acp.client import Client, Patience
from turnkeep.adapters.hosts.acp.dialect import Dialect
from turnkeep.adapters.hosts.claude.driver import ClaudeHost
from turnkeep.adapters.hosts.codex.driver import CodexHost
from turnkeep.adapters.hosts.hooks import EVENTS
from turnkeep.adapters.hosts.record import CallRecord, note, recall
from turnkeep.adapters.plans.formats import read_plan
from turnkeep.adapters.processes.output import Output
from turnkeep.adapters.shell import junit
from turnkeep.cli.hook.dispatch import dispatch
from turnkeep.cli.text.status import status_screen
from turnkeep.core.admin.planning.drafting import Offer, approve_plan
from turnkeep.core.admin.storage.export_format import Tally
from turnkeep.core.admin.storage.restoring import check_export, restore_goal
from turnkeep.core.base.commands import PLAIN
from turnkeep.core.base.problem import BadInput, Problem, Refused
from turnkeep.core.base.program import expect
from turnkeep.core.base.times import parse_duration, parse_until, show_duration, show_time
from turnkeep.core.delivery.envelope import envelope, verify
from turnkeep.core.delivery.pages import ReplyOptions
from turnkeep.core.model.caller import Caller
from turnkeep.core.ports.host import CallId, Ending, HostNews, HostTraits, RunHost
from turnkeep.core.rules.goal_file.header import stated_id
from turnkeep.core.rules.goal_file.reading import parse_goal
from turnkeep.core.rules.goal_file.writing import new_goal_file
from turnkeep.core.rules.plans.merging import extend_goal, start_goal
from turnkeep.core.rules.switches import AskedSwitches
from turnkeep.core.turn.next import Request, deliver_next
from turnkeep.interpreter.live import Interpreter

ZONE = ZoneInfo("Europe/Berlin")
NOW = 1_900_000_000.0
EXPORT = Path(__file__).parents[1] / "formats/1/export.jsonl"
HOSTS = {"codex": CodexHost, "claude": ClaudeHost}


def _show(rig):
    status_screen(rig.status(), lambda epoch: show_time(epoch, ZONE), PLAIN)


def goal_file(_):
    plan = read_plan(samples.MARKDOWN_PLANS["spec-kit"], "tasks.md", None, None)

    def play(random):
        content = spoil_bytes(samples.GOAL, random)
        stated = stated_id(content)
        try:
            proposal = parse_goal(content)
        except BadInput:
            return
        assert stated == proposal.id
        assert parse_goal(new_goal_file(proposal)) == proposal
        assert len(extend_goal(plan, ["true"], content, proposal).proposal.todos) >= len(plan.items)
        with suppress(BadInput):
            rig = Rig(content.decode())
            rig.run(lambda _: {"usage": {"tokens": 1, "usd": 0.5}}, once=True, wait=False)
            _show(rig)

    return play


def times(_):
    def play(random):
        text = spoil_bytes(random.choice(samples.TIMES), random).decode(errors="surrogateescape")
        with suppress(BadInput):
            show_duration(parse_duration(text))
        with suppress(BadInput):
            show_time(parse_until(text, NOW, ZONE), ZONE)

    return play


def plans(_):
    def play(random):
        name = random.choice([*samples.MARKDOWN_PLANS, *samples.JSON_PLANS, "beads"])
        if name in samples.MARKDOWN_PLANS:
            content = spoil_bytes(samples.MARKDOWN_PLANS[name], random)
        elif name in samples.JSON_PLANS:
            content = spoil(samples.JSON_PLANS[name], random)
        else:
            content = spoil(samples.BEADS, random, as_lines)
        try:
            plan = read_plan(content, "plan", None, None)
            first = start_goal(plan, ["true"], "fuzz", "Work.")
        except BadInput as problem:
            if "goal file" in problem.message:  # The person never wrote that file.
                raise
            return
        assert extend_goal(plan, ["true"], first.content, first.proposal).content == first.content

    return play


def take_turn(news):
    """Nothing that a host says may end a run with an error, or spoil the ledger."""
    rig = Rig(samples.GOAL.decode())
    rig.world.host.traits = HostTraits("fuzzed", True, True, structured=True)
    try:
        rig.run(lambda _: [news], once=True, wait=False)
    except Problem:
        assert news.ending.kind == "unavailable"
    _show(rig)
    rig.assert_healthy()


def reports(_):
    def play(random):
        report = spoil(random.choice(samples.REPORTS), random)
        take_turn(HostNews(ending=Ending("finished", report=report)))

    return play


def planners_reports(_):
    def play(random):
        report = spoil(random.choice(samples.PLANNERS_REPORTS), random)

        def planner(call):
            call.files[TEST] = "import export"
            return [HostNews(ending=Ending("finished", report=report))]

        rig = Unplanned(planner)
        if isinstance(offer := rig.plan(yes=False), Offer):
            rig.perform(approve_plan(rig.caller, offer))
            assert parse_goal(rig.files["turnkeep.toml"].encode()).terms.outcomes
        _show(rig)
        rig.assert_healthy()

    return play


def reviewers_reports(_):
    def play(random):
        report = spoil(random.choice(samples.REVIEWS), random)
        rig = Rig(samples.REVIEWED_GOAL)
        rig.world.host.roles["review"] = lambda _: [
            HostNews(ending=Ending("finished", report=report))
        ]
        if rig.run(lambda _: None, wait=False) == 0:
            said = json.loads(report)
            assert [verdict["met"] for verdict in said["verdicts"]] == [True, True]
            assert not said.get("findings")
        _show(rig)
        rig.assert_healthy()

    return play


def junit_reports(_):
    def play(random):
        tally = junit.Tally("/project", {}, 2**20)
        with suppress(junit.Unusable):
            for persons in (False, True):
                tally.add("report.xml", spoil_bytes(samples.JUNIT, random), persons)
        report = tally.report()
        ids = [*report.passed, *(id for id, _ in report.failed), *report.skipped]
        assert len(set(ids)) == len(ids)
        assert orjson.loads(orjson.dumps(report, default=tuple))[0] == list(report.passed)

    return play


def transcript_path(folder, host):
    name = "sessions/2026/12/26/rollout-a" if host == "codex" else f"projects/a/{samples.THREAD}"
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return folder / f"{name}.jsonl"


def hear(folder, host, chunks):
    """The news of a host that prints these, which a later process must be able to read back."""
    memo = {"sessions": f"{folder}/sessions", "projects": f"{folder}/projects", "sizes": {}}
    record = CallRecord("", "", "", memo | {"session": samples.THREAD, "resume": None, "capped": 1})
    observer = HOSTS[host](Home(folder), {})._observer(record, Output())
    for chunk in chunks:
        observer.hear(chunk)
        observer.look()
    news = observer.conclude(0)
    (folder / "record").unlink(missing_ok=True)
    note(folder / "record", **record._replace(news=news)._asdict())
    assert recall(folder / "record").news == news
    return news


def streams_and_transcripts(folder):
    def play(random):
        host = random.choice(list(HOSTS))
        failure = [samples.FAILURES[host]] * random.randrange(2)
        sound = [[*each[host], *failure] for each in (samples.STREAMS, samples.TRANSCRIPTS)]
        written, spoilt = list(map(as_lines, sound)), random.randrange(2)
        written[spoilt] = spoil(sound[spoilt], random, as_lines)
        stream, transcript = written
        (path := transcript_path(folder, host)).write_bytes(transcript)
        host_named(host).hooks().usage(path)
        cut = random.randint(0, len(stream))
        take_turn(hear(folder, host, [stream[:cut], stream[cut:]]))

    return play


def acp_messages(folder):
    run = RunHost(CallId("t1", 1), "todo", "agent", str(folder), "Work.", "", checks=("make",))
    dialects = [Dialect, *(host_named(name).driver().dialect for name in samples.ACP_AGENTS)]
    memo = {"resume": None, "began": 0, "folder": str(folder), "database": "", "mode_chosen": False}

    def play(random):
        for name, records in samples.ACP_RECORDS.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(spoil(records, random, as_lines))
        stream = spoil([*samples.ACP_STREAM, random.choice(samples.ACP_ENDS)], random, as_lines)
        cut = random.randint(0, len(stream))
        with TemporaryDirectory(dir=folder) as scratch:
            record, dialect = CallRecord("", "", scratch, memo), random.choice(dialects)(memo)
            client = Client(record, Output(), dialect, run, None, Patience())
            with closing(client.pipe):
                for chunk in (stream[:cut], stream[cut:]):
                    client.hear(chunk)
                    client.look()
                take_turn(client.conclude(0))

    return play


def hook_payloads(folder):
    rig = Rig(samples.GOAL.decode(), store="sqlite", folder=folder)
    request = Request(ReplyOptions(True), AskedSwitches(), None, "s")
    with closing(rig.world.store):
        shown = rig.perform(deliver_next(rig.caller._replace(conversation="s"), request)).output

    def play(random):
        host = random.choice(list(HOSTS))
        output = spoil(json.loads(shown), random) if random.random() < 0.3 else shown
        text, path = output.decode(errors="replace"), transcript_path(folder, host)
        path.write_bytes(spoil(samples.TRANSCRIPTS[host], random, as_lines))
        payload = {
            "hook_event_name": random.choice(list(EVENTS)),
            "session_id": "s",
            "source": "compact",
            "agent_id": None,
            "transcript_path": str(path),
            "tool_calls": [{"tool_response": [{"text": text}]}],
            "tool_response": {"stdout": text, "interrupted": False},
        }
        # The gate tells of either in one line, and lets the host go on.
        with suppress(orjson.JSONDecodeError, Problem):
            dispatch(host, str(folder), "sqlite", spoil(payload, random))

    return play


def envelopes(_):
    signed = envelope(Rig(samples.GOAL.decode()).next())

    def play(random):
        with suppress(BadInput, Refused):
            assert verify(spoil(signed, random)) == signed

    return play


def _with_fitting_end(entries):
    tally = Tally()
    with suppress(TypeError):
        for entry in entries:
            tally.add(entry)
    return as_lines([*entries, tally.end()])


def exports(_):
    entries = [json.loads(line) for line in EXPORT.read_bytes().splitlines()[:-1]]
    caller = Caller("", "agent", "/project")

    def play(random):
        world = FakeWorld({caller.root: {}}, {})
        world.streams.files["in"] = spoil(entries, random, _with_fitting_end)
        run = Interpreter(world, "").run
        try:
            expect(run(restore_goal(caller, expect(run(check_export(caller, "in"))), {})))
        except Problem:
            assert (world.store.goals(), world.archive.files) == ([], {})

    return play


TARGETS = {
    each.__name__: each
    for each in (
        *(goal_file, times, plans, reports, planners_reports, reviewers_reports, junit_reports),
        *(streams_and_transcripts, acp_messages, hook_payloads, envelopes, exports),
    )
}
