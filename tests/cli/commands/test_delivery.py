"""Delivery through the installed command, with hooks played from the hosts' payloads."""

import json
import subprocess
import sys

import pytest

from support.command import LOCAL_STORES, Project
from support.consumer import essentials, joined, received
from support.workload import OBJECTIVE, STOP, goal_file, requirements

SESSION = "46b96ecf-8d24-4cfd-97f1-938764422096"
NOTE = "Tried the é writer. " * 150


class Conversation(Project):
    def __init__(self, folder, host="claude", store="sqlite", goal=None):
        super().__init__(folder, store, git=False)
        self.host, self.store = host, store
        self.transcript = folder / "transcript.jsonl"
        self.apply(goal or goal_file())
        self.env["CODEX_SESSION_ID" if host == "codex" else "CLAUDE_CODE_SESSION_ID"] = SESSION

    @property
    def hook_words(self):
        return ["hook", "--host", self.host, "--home", str(self.home), "--store", self.store]

    def hook(self, event, **members):
        """From another directory, with variables that name another ledger."""
        common = {"session_id": SESSION, "transcript_path": str(self.transcript)}
        payload = json.dumps(common | {"hook_event_name": event} | members)
        astray = {"TURNKEEP_HOME": str(self.folder / "other"), "TURNKEEP_STORE": "nonsense"}
        done = self.run(*self.hook_words, input=payload, cwd="/", env=astray)
        assert done.stderr == ""
        return json.loads(done.stdout or "{}")

    def show(self, output, **members):
        calls = [{"tool_name": "Bash", "tool_response": output.rstrip()}]
        return self.hook("PostToolBatch", tool_calls=calls, **members)

    def transcribe(self, *records):
        self.transcript.write_text("".join(f"{json.dumps(record)}\n" for record in records))

    def delivery(self, *arguments, **options):
        return self.json("next", *arguments, **options)["delivery"]


def seen_by_codex(output, status="Script completed"):
    parts = [{"text": f"{status}\nWall time 0.1 seconds\nOutput:\n"}, {"text": output}]
    payload = {"type": "custom_tool_call_output", "output": parts}
    return {"type": "response_item", "payload": payload}


@pytest.mark.parametrize("store", LOCAL_STORES)
@pytest.mark.parametrize("progressive", ["on", "off"])
@pytest.mark.parametrize("delta", ["auto", "off"])
def test_a_consumer_gets_all_it_needs_cold_warm_and_invalidated(
    tmp_path, store, progressive, delta
):
    goal = goal_file(check="test ! -e broken", turn={"attempts": 1})
    project = Conversation(tmp_path, store=store, goal=goal)
    switches = ("--progressive", progressive, "--delta", delta)
    deliveries, document = [], None

    def take_turn():
        nonlocal document
        output = project.run("next", "--json", *switches).stdout
        answer = json.loads(output)
        deliveries.append(answer["delivery"])
        document = received(answer, document)
        project.show(output)
        return answer

    project.shell(f"{take_turn()['then']} --note '{NOTE}'")
    assert essentials(document) == (OBJECTIVE, STOP, None, [])
    project.write("broken", "")
    project.shell(take_turn()["then"], exit=3)
    assert essentials(document) == (OBJECTIVE, STOP, "w0", [])
    project.hook("PreCompact", trigger="auto")
    turn = take_turn()["turn"]
    assert essentials(document) == (OBJECTIVE, STOP, "w0", [("w1", "failed")])
    assert deliveries == ["full", "delta" if delta == "auto" else "full", "full"]

    pointer = document["best"]["whole"] if progressive == "on" else "/history/best/note"
    pages = [project.json("context", "read", "--select", pointer, "--max-bytes", 1500)]
    while not pages[-1]["eof"]:
        pages.append(json.loads(project.shell(pages[-1]["then"])))
    assert (len(pages), json.loads(joined(pages))) == (3, NOTE)
    refusal = project.json("context", "read", "--turn", turn, "--agent", "other", exit=4)
    assert refusal["error"] == "wrong_agent"


def test_after_progressive_is_saved_as_off_the_next_document_is_whole(tmp_path):
    project = Conversation(tmp_path)
    project.show(project.run("next", "--json").stdout)
    project.shell(save := project.json("settings", "--progressive", "off")["then"])
    answer = project.json("next")
    assert answer["delivery"] == "full"
    assert len(received(answer)["work"]["acceptance"]["outcomes"]) == 8
    project.shell(save, exit=4)
    assert "--revision" in project.json("settings", "--delta", "off", "--apply", exit=2)["message"]


def test_the_default_budget_follows_the_host_and_bounds_a_dry_run(tmp_path):
    project = Conversation(tmp_path, "codex", goal=goal_file(characters=700))
    full = ("next", "--context", "full", "--json")
    assert len(project.run(*full, "--dry-run").stdout) <= 9500
    assert 9000 < len(project.run(*full).stdout) <= 9500
    del project.env["CODEX_SESSION_ID"]
    assert 28_000 < len(project.run(*full, env={"CLAUDECODE": "1"}).stdout) <= 29_000
    answer = project.json(*full[:-1])
    assert "context" in answer
    project.shell(answer["add_todo"])
    assert json.loads(project.shell(answer["more"]))["digest"] == answer["digest"]


def test_claude_codes_failed_commands_and_subagents_establish_nothing(tmp_path):
    project = Conversation(tmp_path)
    output = project.run("next", "--json").stdout
    project.show(f"Exit code 3\n{output}")
    project.show(output, agent_id="sub")
    project.hook("SubagentStop", agent_id="sub")
    output = project.run("next", "--json").stdout
    assert json.loads(output)["delivery"] == "full"
    project.show(output)
    assert project.delivery(env={"CODEX_SESSION_ID": "within"}) == "full"
    assert project.delivery() == "delta"


@pytest.mark.parametrize(
    ("transcript", "delivery"),
    [
        pytest.param(lambda output: [seen_by_codex(output)], "delta", id="shown"),
        pytest.param(lambda output: [seen_by_codex(output[:500])], "full", id="printed in part"),
        pytest.param(lambda output: [seen_by_codex(output, "Script failed")], "full", id="failed"),
        pytest.param(lambda o: [seen_by_codex(o), {"type": "compacted"}], "full", id="compacted"),
    ],
)
def test_codex_holds_only_what_its_transcript_shows(tmp_path, transcript, delivery):
    project = Conversation(tmp_path, "codex")
    output = project.run("next", "--json").stdout
    project.hook("PostToolUse", tool_response=output)
    project.transcribe(*transcript(output))
    project.hook("PostToolUse", tool_response="The next tool call, which is not ours.")
    assert project.delivery() == delivery


@pytest.mark.parametrize(
    ("host", "members"),
    [
        ("claude", {"tool_response": {"stdout": "OUTPUT", "interrupted": False}}),
        ("codex", {"tool_response": "OUTPUT", "turn_id": "1"}),
    ],
)
def test_a_hook_without_options_tells_the_host_from_the_payload(tmp_path, host, members):
    project = Conversation(tmp_path, host)
    output = project.run("next", "--json").stdout
    project.transcribe(*([seen_by_codex(output)] if host == "codex" else []))
    common = {"session_id": SESSION, "transcript_path": str(project.transcript)}
    payload = json.dumps(common | {"hook_event_name": "PostToolUse"} | members)
    project.run("hook", input=payload.replace('"OUTPUT"', json.dumps(output)))
    assert project.delivery() == "delta"


def test_the_brief_comes_back_once_after_a_compaction(tmp_path):
    project = Conversation(tmp_path)
    project.run("next")
    events = [("PreCompact", {}), ("SessionStart", {"source": "compact"}), ("PostCompact", {})]
    before, reminder, after = (project.hook(name, **members) for name, members in events)
    assert before == after == project.hook("SessionStart", source="resume") == {}
    context = reminder["hookSpecificOutput"]["additionalContext"]
    assert all(text in context for text in requirements(0))
    assert project.shell(next(line for line in context.split("\n") if " done " in line))


def test_a_payload_with_half_an_emoji_is_still_heard(tmp_path):
    project = Conversation(tmp_path)
    project.show(project.run("next", "--json").stdout, last_assistant_message="Cut at \ud83d")
    assert project.delivery() == "delta"


def test_a_payload_that_is_not_ours_malformed_or_huge_imports_and_changes_nothing(tmp_path):
    project = Conversation(tmp_path)
    output = project.run("next", "--json").stdout
    ours = {"session_id": SESSION, "hook_event_name": "PostToolBatch"}
    shown = ours | {"tool_calls": [{"tool_response": output}]}
    strangers = [
        ours | {"tool_calls": [{"tool_response": "hello"}]},
        shown | {"session_id": "another"},
        shown | {"padding": " " * 17_000_000},
        {"session_id": "another", "hook_event_name": "Stop"},
    ]
    before = project.snapshot()
    command = [sys.executable, "-X", "importtime", project.program, *project.hook_words]
    for payload in ("", "\0", *map(json.dumps, strangers)):
        done = subprocess.run(command, input=payload, capture_output=True, text=True, check=True)
        assert (done.stdout, "turnkeep.core" in done.stderr) == ("", False)
    for payload in json.dumps(shown)[:-2], json.dumps(ours | {"tool_calls": [1, "--agent="]}):
        assert project.run(*project.hook_words, input=payload).stdout == ""
    assert project.snapshot() == before

    absent = tmp_path / "absent"
    project.run("hook", "--home", absent, "--host", "codex", input=json.dumps(shown))
    cleared = {"session_id": "another", "hook_event_name": "SessionStart", "source": "clear"}
    hook = ("hook", "--host", "claude", "--home", absent, "--store", "sqlite")
    project.run(*hook, input=json.dumps(cleared), env={"CLAUDE_PID": "1"})
    project.run("hook", "--host", "nonsense", exit=1)  # A host takes 2 as a veto.
    assert not absent.exists()


def test_a_host_inherits_the_opt_out_and_the_log_shows_its_prompt(tmp_path):
    project = Project(tmp_path, git=False)
    project.apply(goal_file())
    host = 'cat > prompt; echo "$TURNKEEP_CONTEXT" > inherited'
    end = project.lines("run", "--once", "--context", "full", "--host-command", host)[-1]
    prompt = (project.root / "prompt").read_text()
    assert (project.root / "inherited").read_text() == "full\n"
    assert requirements(7)[7] in prompt
    assert prompt in project.run("log", "--turn", end["last"]["turn"]).stdout
