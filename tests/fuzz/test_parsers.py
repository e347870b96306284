"""A few seeds of each target, and the faults that longer runs (`make fuzz`) have found."""

from random import Random

import pytest

from fuzz import samples
from fuzz.mutating import DEEP, as_json, as_lines
from fuzz.targets import TARGETS, hear, take_turn, transcript_path
from turnkeep.adapters.hosts import host_named
from turnkeep.adapters.plans.formats import read_plan
from turnkeep.core.base.problem import BadInput
from turnkeep.core.rules.goal_file.header import stated_id
from turnkeep.core.rules.goal_file.reading import parse_goal
from turnkeep.core.rules.plans.merging import start_goal
from turnkeep.testing import Simulation

ROUNDS = {
    "times": 1000,
    "envelopes": 500,
    "junit_reports": 1000,
    "reports": 25,
    "planners_reports": 25,
    "reviewers_reports": 25,
    "streams_and_transcripts": 25,
    "acp_messages": 40,
}
HUGE = 2**64 - 1


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_gives_a_result_or_a_problem(name, tmp_path):
    play = TARGETS[name](tmp_path)
    for seed in range(ROUNDS.get(name, 100)):
        play(Random(seed))


@pytest.mark.parametrize("line", ["{} = 1", "[{}]", "x = {{ {} = 1 }}"])
@pytest.mark.parametrize("part", ["a", '"a" ', " 'a'"])
def test_a_key_of_endless_parts_is_refused_before_it_is_parsed(line, part):
    with pytest.raises(BadInput, match="too many dots"):
        parse_goal(line.format(".".join([part] * 2000)).encode())


def test_dots_in_text_and_comments_are_no_key():
    dotted = b"a." * 100
    content = b"# %b\n%b" % (dotted, samples.GOAL.replace(b"Work.", dotted))
    assert parse_goal(content).terms.objective == dotted.decode()


def test_an_id_is_found_below_strings_that_are_never_closed():
    assert stated_id(b'\\"""\n' * 100_000 + b'id = "found"') == "found"


def test_a_simulation_refuses_a_bad_glob_as_the_command_does():
    with pytest.raises(BadInput, match="not a pattern"):
        Simulation(samples.GOAL.replace(b"[a-c]", b"[c-a]").decode())


def test_a_plan_is_blamed_for_its_own_command():
    content = as_json({"objective": "Work", "criteria": [{"validation_argv": ["a\0"]}]})
    with pytest.raises(BadInput, match="plan's command"):
        start_goal(read_plan(content, "plan", None, None), [], "fuzz", "Work.")


def test_an_id_that_subtasks_would_multiply_is_refused():
    with pytest.raises(BadInput, match="at most 1,000 characters"):
        read_plan(as_json({"tasks": [{"id": "x" * 1001, "title": "One"}]}), "plan", None, None)


@pytest.mark.parametrize(
    "event",
    [
        {"type": "result", "modelUsage": {"m": {"inputTokens": HUGE, "costUSD": 1e308}}},
        {"type": "result", "modelUsage": {"m": {"costUSD": -1}}},
        {"type": "result", "structured_output": DEEP},
        {
            "type": "rate_limit_event",
            "rate_limit_info": {"resetsAt": HUGE, "unifiedWindows": {"w": {"utilization": 1e308}}},
        },
    ],
)
def test_what_a_host_cannot_have_meant_is_ignored(event, tmp_path):
    news = hear(tmp_path, "claude", [as_lines([event, samples.FAILURES["claude"]])])
    assert (news.tokens, news.usd, news.allowances, news.ending.resets_at) == (None, None, (), None)
    take_turn(news)


def test_a_count_of_endless_digits_is_no_retry(tmp_path):
    message = f"Reconnecting... {'9' * 5000}/5 (unexpected status 401 No)"
    news = hear(tmp_path, "codex", [as_lines([{"type": "error", "message": message}])])
    assert news.ending.kind == "finished"


def test_a_transcript_whose_session_is_no_text_still_counts(tmp_path):
    head = {"type": "session_meta", "payload": {"id": samples.THREAD, "session_id": None}}
    path = transcript_path(tmp_path, "codex")
    path.write_bytes(as_lines([head, *samples.TRANSCRIPTS["codex"][1:]]))
    assert host_named("codex").hooks().usage(path) == (7, 2, 3)


@pytest.mark.parametrize("host", samples.TRANSCRIPTS)
@pytest.mark.parametrize("path", ["a\0.jsonl", "x" * 5000], ids=["nul", "long"])
def test_a_path_that_no_file_could_have_has_no_usage(host, path):
    assert host_named(host).hooks().usage(path) is None


def test_a_quote_keeps_its_unmarked_line_and_many_quotes_lose_no_item():
    quoted = b"> - [ ] One\nnote\n>   - [ ] Inner\n\n- [ ] Two\n"
    content = quoted + b"  > # Quote\n  text\n" * 1500 + b"- [ ] Last"
    one, inner, _, last = read_plan(content, "plan", None, None).items
    assert (one.description, inner.parent, last.title) == ("note", 0, "Last")
