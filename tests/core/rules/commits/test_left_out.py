"""Which new files a commit may hold, and what its message says."""

import pytest

from support.goals import goal, refused, rig_of
from turnkeep.core.rules.commits.commit_message import commit_message
from turnkeep.core.rules.commits.left_out import (
    LOG,
    MAX_BYTES,
    SECRET,
    TOO_LARGE,
    NewFile,
    why_left_out,
)

FIRST_LINE = b"-----BEGIN RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("path", "start", "reason"),
    [
        *((name, b"", SECRET) for name in (".env", "a/.env.local", "prod.env", ".ssh/id_ed25519")),
        *((name, b"", SECRET) for name in (".netrc", ".aws/credentials", "A.P12", '"a\\012/.env"')),
        ("notes", FIRST_LINE, SECRET),
        ("account.json", b'{"private_key": "' + FIRST_LINE + b"\\n" + b"A" * 64, SECRET),
        (".npmrc", b"//example.invalid/:_authToken=madeup", SECRET),
        *((name, b"", LOG) for name in ("nohup.out", "a/run.log", "a.log.1", '"a\\012b.log"')),
        *((name, b"", None) for name in (".env.example", "env.py", ".env.d.ts", "id_rsa.pub")),
        *((name, b"", None) for name in ("log.py", "catalog", "a.log/b.py", "CHANGELOG")),
        ("keys.py", b'HEADER = "' + FIRST_LINE + b'"\n', None),
        ("site.pem", b"-----BEGIN CERTIFICATE-----\n" + b"A" * 64, None),
        (".npmrc", b"//example.invalid/:_authToken=${TOKEN}", None),
    ],
)
def test_secrets_and_logs_are_told_from_work(path, start, reason):
    assert why_left_out(NewFile(path, len(start), start), ()) == reason


def test_the_limit_on_size_is_exact():
    assert why_left_out(NewFile("data", MAX_BYTES, b""), ()) is None
    assert why_left_out(NewFile("data", MAX_BYTES + 1, b""), ()) == TOO_LARGE


def test_the_goal_may_allow_exceptions():
    allow = ("./fixtures/*.pem", "!fixtures/real.pem")
    paths = ("fixtures/test.pem", "fixtures/real.pem", "test.pem")
    reasons = [why_left_out(NewFile(path, 1, FIRST_LINE), allow) for path in paths]
    assert reasons == [None, SECRET, SECRET]


def test_a_message_is_filled_in_once_and_keeps_its_footer_last():
    words = {"title": "Title", "todo": "a", "turn": "t1", "note": "Why."}
    message = commit_message("feat({todo}): {summary}\n\nRefs: { 1 }", summary="{turn}\nx", **words)
    assert message == "feat(a): {turn} x\n\nWhy.\n\nRefs: { 1 }"
    assert commit_message("{summary}", summary=" ", **words) == "Title\n\nWhy."


@pytest.mark.parametrize(
    "keys",
    [
        *({"commit_message": text} for text in ("{sumary}", "{summary.__class__}", "{}", " ")),
        *({"commit_allow": [glob]} for glob in ("", "!", "a\\")),
    ],
    ids=str,
)
def test_a_bad_template_or_glob_is_refused_at_apply(keys):
    with refused("invalid_value", 2) as caught:
        rig_of(goal(turn=keys))
    assert f"turn.{next(iter(keys))}" in caught.value.message
