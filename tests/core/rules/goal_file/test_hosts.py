"""The keys of `[host]` and `[[fallback]]`, and how the command line joins them."""

import pytest

from support.goals import goal
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.goal import Fallback, HostChoice, Prices
from turnkeep.core.rules.goal_file.changes import compare
from turnkeep.core.rules.goal_file.reading import parse_goal
from turnkeep.core.rules.goal_file.writing import new_goal_file
from turnkeep.core.rules.hosts.fallback import labelled, lineup


def read(**keys):
    return parse_goal(goal(**keys).encode())


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ({"name": "codex", "command": "x"}, "has name and command"),
        ({"command": "x", "acp": "y"}, "has command and acp"),
        ({"command": "x", "busy": "(429"}, "busy must be a regular expression"),
        ({"command": "x", "busy": "a{99999999999999999999}"}, "busy must be a regular expression"),
        ({"command": "x", "busy": ""}, "busy must be filled in"),
        ({"name": "codex", "busy": "429"}, "only for a command"),
        ({"command": " "}, "command must be filled in"),
        ({"command": "x", "model": "big"}, "in the command itself"),
        ({"acp": "x", "allow": "npm *"}, "allow must be a list"),
    ],
)
def test_a_bad_host_is_refused_by_its_key_in_either_table(table, said):
    for keys, key in ({"host": table}, "host"), ({"fallback": [table]}, "fallback[1]"):
        with pytest.raises(BadInput) as caught:
            read(**keys)
        assert said in str(caught.value)
        assert key in caught.value.message


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"fallback": [{"model": "big"}]}, "names no program"),
        ({"fallback": [{"name": "codex", "when": []}]}, "would never be used"),
        ({"fallback": [{"name": "codex", "when": ["night"]}]}, '"limit" or "down" or "stall"'),
        ({"fallback": {"name": "codex"}}, "two brackets"),
        ({"host": {"when": ["stall"]}}, "belongs under a [[fallback]]"),
    ],
)
def test_a_bad_fallback_is_refused(keys, said):
    with pytest.raises(BadInput) as caught:
        read(**keys)
    assert said in str(caught.value)


def test_hosts_are_written_as_they_were_read():
    proposal = read(
        host={"command": "x", "busy": r"4\d9"},
        fallback=[{"acp": "y", "allow": ["npm *"]}, {"name": "codex", "when": ["stall"]}],
    )
    assert parse_goal(new_goal_file(proposal)) == proposal


def test_a_change_to_a_program_is_shown_in_full():
    long = f"agent {'-v ' * 100}; the-end"
    old = read(host={"command": "agent"}, fallback=[{"acp": "agent"}])
    new = read(host={"command": long}, fallback=[{"acp": long}, {"command": long}])
    assert [long in each.what for each in compare(old.terms, new.terms)] == [True] * 3
    assert "fallback[2] removed" in compare(new.terms, old.terms)[-1].what


def test_a_host_keeps_its_own_keys_wherever_the_command_line_puts_it():
    codex = HostChoice("codex", "big", prices=Prices(1, 2))
    claude = Fallback("claude", allow=("npm *",))
    first, second = lineup(codex, [claude], HostChoice("claude"), ["codex", "claude", "codex"])
    assert first == HostChoice("claude", allow=("npm *",))
    assert second == Fallback("codex", "big", prices=Prices(1, 2))


def test_labels_are_distinct_and_hold_no_argument():
    hosts = [HostChoice(command="a"), HostChoice(command="b"), HostChoice("codex", "big")]
    hosts.append(HostChoice(acp="KEY=secret /opt/goose acp --key secret"))
    assert list(labelled(hosts)) == ["command", "command 2", "codex (big)", "goose"]
