import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from turnkeep.adapters import hosts
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.goal import MAX_GOAL_FILE_BYTES, MAX_TODOS, Budget, Metric, Window
from turnkeep.core.rules.goal_file.header import stated_id
from turnkeep.core.rules.goal_file.reading import parse_goal
from turnkeep.core.rules.goal_file.schema import goal_schema
from turnkeep.core.rules.todos import require_room

FULL = """\
id = "csv-export"
objective = '''Reports can be
exported.'''
stop = ["Do not deploy."]
protect = ["tests/**"]

[budget]
turns = 40
usd = 20
window = { hours = 5, turns = 10 }

[turn]
timeout = "1h30m"

[host]
name = "codex"
prices = { input = 1, output = 2.5 }

[[outcome]]
id = "export"
check = "pytest -q"
metric = { name = "p95", direction = "lower", target = 200 }

[[todo]]
id = "writer"
title = "Write it"
outcome = "export"

[[todo]]
title = "Wire it up"
after = ["writer"]
"""


def goal(top="", rest=""):
    return f'objective = "x"\n{top}\n[[outcome]]\nid = "o"\ncheck = "true"\n{rest}\n'.encode()


def todo(id, more=""):
    return f'[[todo]]\nid = "{id}"\ntitle = "t"\n{more}\n'


def refusal(content):
    with pytest.raises(BadInput) as caught:
        parse_goal(content)
    return str(caught.value)


def test_every_table_is_read():
    proposal = parse_goal(FULL.encode())
    assert proposal.id == "csv-export"
    assert proposal.terms.budget == Budget(turns=40, usd=20.0, window=Window(hours=5.0, turns=10))
    assert proposal.terms.turn.timeout == 5400
    assert proposal.terms.host.prices.output == 2.5
    assert proposal.terms.outcomes[0].metric == Metric("p95", "lower", 200.0)
    assert [(it.id, it.after) for it in proposal.todos] == [
        ("writer", ()),
        ("wire-it-up", ("writer",)),
    ]


def test_a_bom_and_crlf_change_nothing():
    windows = FULL.replace("\n", "\r\n").encode("utf-8-sig")
    assert parse_goal(windows) == parse_goal(FULL.encode())


def test_a_budget_is_never_unlimited_by_silence_or_by_zero():
    assert parse_goal(goal()).terms.budget.turns == 25
    assert parse_goal(goal("[budget]\nturns = 0\nusd = 0")).terms.budget == Budget(0, usd=0.0)


def test_an_id_that_is_left_out_survives_reordering():
    one, two = '[[todo]]\ntitle = "写文档"\n', '[[todo]]\ntitle = "写测试"\n'
    forwards, backwards = parse_goal(goal(rest=one + two)), parse_goal(goal(rest=two + one))
    assert forwards.todos == backwards.todos[::-1]


BAD_TURNS = ['"ten"', '"10"', "true", "-1", "nan", "inf", "2.5", "[1]", "1979-05-27"]
AGAINST_THE_SCHEMA = [
    *((goal(f"[budget]\nturns = {value}"), "budget.turns must be") for value in BAD_TURNS),
    (goal("[budget]\nusd = true"), "budget.usd must be a finite number, not true"),
    (goal("[budget]\nturn = 3"), "'budget.turn'. Did you mean 'turns'?"),
    (goal("turns = 3"), "'turns' belongs under [budget]"),
    (goal(rest='protect = ["a"]'), "'protect' belongs above the first table"),
    (goal("budget = 3"), "budget must be a table"),
    (goal('stop = "never"'), "stop must be a list"),
    (goal("stop = [1]"), "stop[1] must be text"),
    (goal('protect = [" "]'), "protect must be filled in"),
    (goal("[budget]\nwindow = { hours = 0, turns = 1 }"), "window.hours must be more than 0"),
    (goal("[budget]\nwindow = { hours = 5 }"), "budget.window limits nothing"),
    (goal("[budget]\nallowance_percent = 101"), "at most 100"),
    (goal("[turn]\ntimeout = 60"), "turn.timeout must be a duration"),
    (goal("[turn]\nattempts = 0"), "turn.attempts must be more than 0"),
    (goal('[turn]\ncommit = "false"'), "turn.commit must be true or false"),
    (goal('id = "../up"'), "'../up' cannot be a goal's id"),
    (goal(rest=todo("a b")), "'a b' cannot be an id"),
    (goal(rest=todo("a") + todo("b", 'check = " "')), "todo[2].check must be filled in"),
    (goal(rest='[todo]\ntitle = "t"'), "[[two brackets]]"),
    (goal(rest='[[todo]]\nid = "a"'), "lacks todo[1].title"),
    (b'objective = "x"\n[[outcome]]\nchek = "true"', "Did you mean 'check'?"),
    (b'objective = "x"\n[[outcomes]]\ncheck = "true"', "Did you mean 'outcome'?"),
    (b'objective = "x"\noutcome = []', "no outcome"),
    (b"", "lacks objective"),
]
BEYOND_THE_SCHEMA = [
    (goal("[budget]\nusd = nan"), "budget.usd must be a finite number"),
    (goal("[budget]\nhours = inf"), "budget.hours must be a finite number"),
    (goal(f"[budget]\nusd = {10**400}"), "64 bits"),
    (goal('[turn]\ntimeout = "0s"'), "turn.timeout must be more than 0"),
    (goal(rest=todo("a", r'check = "a\u0000"')), "todo[1].check must be free of NUL"),
    (goal(rest=todo("a") + todo("a")), "Two todos in the goal file have the id 'a'"),
    (goal(rest='[[outcome]]\nid = "o"\ncheck = "x"'), "Two outcomes"),
    (goal(rest=todo("a", 'outcome = "p"')), "'a' names the outcome 'p'"),
    (goal(rest=todo("a", 'after = ["b"]')), "'a' comes after 'b'"),
    (goal(rest=todo("a", 'after = ["b"]') + todo("b", 'after = ["a"]')), "a -> b -> a"),
    (goal("stop = [1"), "line 3"),
    (goal("stop = " + "[" * 5000), "nested too deeply"),
    (goal() + "# café".encode("latin-1"), "not UTF-8 (line 7)"),
]
MISTAKES = AGAINST_THE_SCHEMA + BEYOND_THE_SCHEMA


@pytest.mark.parametrize(("content", "named"), MISTAKES, ids=[named for _, named in MISTAKES])
def test_a_mistake_is_refused_by_name(content, named):
    assert named in refusal(content)


def test_the_limits_are_named():
    assert "16 MiB" in refusal(goal() + b"#" * MAX_GOAL_FILE_BYTES)
    require_room(MAX_TODOS)
    with pytest.raises(BadInput, match="100,000"):
        require_room(MAX_TODOS + 1)


def test_the_schema_agrees_with_the_parser():
    Draft202012Validator.check_schema(goal_schema(hosts.NAMES))
    accepts = Draft202012Validator(goal_schema(hosts.NAMES)).is_valid
    assert accepts(tomllib.loads(FULL))
    assert [
        named for content, named in AGAINST_THE_SCHEMA if accepts(tomllib.loads(content.decode()))
    ] == []


@given(
    st.sampled_from([n for n, line in enumerate(FULL.splitlines()) if " = " in line]),
    st.sampled_from([*BAD_TURNS, '""', "{}", "[]", "[[]]", "[{}]", "{ a = 1 }", "0x" + "f" * 5000]),
)
def test_any_value_anywhere_is_read_or_refused_without_a_crash(number, value):
    lines = FULL.splitlines()
    lines[number] = f"{lines[number].partition(' = ')[0]} = {value}"
    try:
        assert parse_goal("\n".join(lines).encode()).terms.outcomes
    except BadInput as problem:
        assert problem.fix  # noqa: PT017


@pytest.mark.parametrize(
    ("content", "id"),
    [
        (FULL.encode(), "csv-export"),
        (b"\xef\xbb\xbfid='a' # mine\r\n", "a"),
        (b'# id = "no"\nobjective = """\nid = "no"\n[x] "\\""""\n  "id" = "a"', "a"),
        (b"stop = [\n  'it''s',\n  \"#\",\n]\nid = \"a\"", "a"),
        (b'id = "\\u0061"', "a"),
        (b'objective = "unclosed\nid = "a"\n[[[', "a"),
        (goal(), None),
        (b'id = "../up"', None),
        (b"id = 3", None),
        (b'id = "\xff"', None),
        (b"", None),
    ],
)
def test_only_the_goals_own_id_is_found_in_the_header(content, id):
    assert stated_id(content) == id


def test_the_manuals_example_parses_and_its_tables_name_every_key():
    def keys(schema):
        for key, inner in schema.get("items", schema).get("properties", {}).items():
            yield key
            yield from keys(inner)

    page = (Path(__file__).parents[4] / "docs/goal-file.md").read_text()
    assert parse_goal(page.split("```toml")[1].split("```")[0].encode()).todos
    assert [
        key for key in keys(goal_schema(hosts.NAMES)) if not re.search(rf"`\[*{key}\]*`", page)
    ] == []
