"""`pr` on fakes: what the branch holds, when it is a draft, and what a crash leaves."""

import random

import pytest
from markdown_it import MarkdownIt

from support.crashes import crashes
from support.goals import goal, honest, outcome, refused, rig_of, take_turn
from turnkeep.adapters.shipping.gh import repository_at
from turnkeep.cli.text.pull_request import MAX_BODY_BYTES, body
from turnkeep.cli.text.report import plain
from turnkeep.core.admin.report import goal_report
from turnkeep.core.admin.shipping.pull_request import ShipOptions, ship
from turnkeep.core.admin.storage.collecting import collect
from turnkeep.core.admin.undo import reported, undo
from turnkeep.core.ports.shipping import PastCommit


def render(report, shipped):
    return body(report, shipped, str, {})


def pr(rig, **asked):
    return rig.perform(ship(rig.caller, ShipOptions(**asked), render))


def pull(rig):
    (only,) = rig.world.shipping.forge.pull_requests.values()
    return only


def pushed(rig):
    shipping = rig.world.shipping
    return shipping.snapshots[shipping.pushed["turnkeep/demo"]]


def edit(rig, **files):
    rig.next()
    rig.files.update(files)
    rig.done("progress")


def proved():
    rig = rig_of(goal())
    assert rig.run(honest) == 0
    return rig


def proved_after_a_draft():
    rig = rig_of(goal())
    edit(rig, part="1")
    assert pr(rig)["draft"]
    assert rig.run(honest) == 0
    return rig


def undone_after_being_ready():
    rig = proved()
    assert not pr(rig)["draft"]
    rig.perform(reported(rig.perform(undo(rig.caller, None, ""))["turn"]))
    return rig


@pytest.mark.parametrize(
    ("make", "files", "commits"),
    [
        (proved, {"app": "made"}, 1),
        (proved_after_a_draft, {"app": "made", "part": "1"}, 2),
        (undone_after_being_ready, {}, 2),
    ],
)
def test_after_a_crash_at_any_effect_the_same_command_finishes_once(make, files, commits):
    for rig, where in crashes(make, pr):
        for each in rig.world.shipping.forge.pull_requests.values():
            assert each.is_draft or "app" in pushed(rig), where
        assert pr(rig)["url"] == pull(rig).url, where
        assert (pushed(rig), len(rig.world.shipping.line)) == (files, commits), where
        assert (pull(rig).is_draft, "**Proved.**" in pull(rig).body) == (not files, bool(files))
        assert len(rig.events("pull_request")) == 1, where


def test_a_stale_proof_is_a_draft_until_the_tree_is_as_it_was():
    rig = proved()
    rig.files["mine"] = "x"
    assert "stale" in pr(rig)["why_draft"][0]
    del rig.files["mine"]
    assert (pr(rig)["why_draft"], pull(rig).is_draft) == ([], False)


@pytest.mark.parametrize("allow", [[], ["*.log"]])
@pytest.mark.parametrize("is_needed", [False, True])
def test_a_file_that_is_left_out_makes_a_draft_if_a_check_needs_it(allow, is_needed):
    needs = [{"id": "o", "check": f"test -f {'sample.log' if is_needed else 'app'}"}]
    rig = rig_of(goal(turn={"commit_allow": allow}, outcomes=needs))
    edit(rig, **{"sample.log": "x", "app": "made"})
    assert rig.run(honest) == 0
    assert pr(rig)["draft"] == (is_needed and not allow)
    assert ("sample.log" in pushed(rig)) == bool(allow)


@pytest.mark.parametrize(("file", "is_draft"), [(".env", True), ("stray.log", False)])
def test_a_review_covers_no_branch_that_lacks_some_of_the_work(file, is_draft):
    rig = rig_of(goal(outcomes=[outcome("app", requirements=["It starts."])], review={}))
    verdict = {"outcome": "app", "requirement": 1, "met": True, "evidence": "Ask @app."}
    rig.world.host.roles["review"] = lambda _: {"verdicts": [verdict]}
    edit(rig, **{file: "x", "app": "made"})
    assert pr(rig)["draft"]
    assert "It starts. **Not examined beyond its outcome's check.**" in pull(rig).body
    assert rig.run(honest) == 0
    assert pr(rig)["draft"] == is_draft
    assert "It starts. **Reviewed as met.** Ask @\N{WORD JOINER}app." in pull(rig).body


def test_it_is_ready_once_the_goal_is_proved_without_what_was_left_out():
    rig = rig_of(goal())
    edit(rig, **{"stray.log": "x"})
    assert rig.run(honest) == 0
    del rig.files["stray.log"]
    assert pr(rig)["draft"]
    assert rig.run(honest) == 0
    assert (pr(rig)["left_out"], pull(rig).is_draft) == ({}, False)


def test_the_work_outlives_the_turns_checkpoints():
    rig = rig_of(goal())
    edit(rig, part="1")
    edit(rig, part="2")
    assert rig.run(honest) == 0
    rig.advance(10)
    assert rig.perform(collect(rig.caller, 0))["checkpoints"].files > 0
    assert (pr(rig)["draft"], pushed(rig)) == (False, {"app": "made", "part": "2"})


@pytest.mark.parametrize(("last", "shipped"), [("mine\n3", "1\n3"), ("mine, and 3\n2", None)])
def test_the_persons_edit_between_turns_never_reaches_the_branch(last, shipped):
    rig = rig_of(goal())
    edit(rig, text="1\n2", other="x")
    rig.files["text"] = "mine\n2"
    edit(rig, text=last)
    assert ("text" in pr(rig)["left_out"], pushed(rig).get("text")) == (not shipped, shipped)


def test_the_persons_new_file_is_not_shipped_under_another_name():
    rig = rig_of(goal(), files={"plans": "mine"})
    rig.next()
    rig.files |= {"notes": rig.files.pop("plans"), "app": "made"}
    rig.done()
    assert (list(pr(rig)["left_out"]), pushed(rig)) == (["notes"], {"app": "made"})


@pytest.mark.parametrize(("seconds", "is_kept"), [(-5, True), (5, False), (15, True)])
def test_a_commit_of_other_files_is_the_persons_only_if_no_turn_was_open(seconds, is_kept):
    rig = rig_of(goal(), files={"plans": "mine"})
    rig.next()
    at, shipping = rig.status()["now"] + seconds, rig.world.shipping
    rig.advance(10)
    rig.files["app"] = "made"
    rig.done()
    shipping.unpushed = [PastCommit("head", "Save", at, [], {"plans": (None, "mine")}, "base")]
    shipping.snapshots |= {"head": {"plans": "mine"}, "base": {}}
    assert (pr(rig)["draft"], "plans" in pushed(rig)) == (False, is_kept)


def test_it_is_refused_while_a_turn_is_open_and_inside_one():
    rig = rig_of(goal("a"))
    take_turn(rig)
    with refused("inside_turn", 4):
        pr(rig.inside_turn())
    rig.next()
    with refused("turn_open", 4):
        pr(rig)


def test_a_long_body_is_cut_to_fit_and_still_says_that_it_is_a_draft():
    rig = rig_of(goal())
    edit(rig, part="1")
    shipped, report = pr(rig), rig.perform(goal_report(rig.caller))
    report["notes"] = [{"turn": None, "text": "é" * 2000}] * 100
    report["outcomes"] *= 3000
    text = render(report, shipped)
    assert len(text.encode()) < MAX_BODY_BYTES + 100
    assert text.startswith("**This is a draft.**")


@pytest.mark.parametrize("text", ["@_a", "@a/b", "fixes #1", "a/b#1", "GH-1", "x/a/b/issues/1"])
def test_an_agents_note_mentions_no_one_and_closes_nothing(text):
    rig = rig_of(goal())
    take_turn(rig, note=text)
    pr(rig)
    read = pull(rig).body.replace("\\", "")
    assert (text in read, text in read.replace("\N{WORD JOINER}", "")) == (False, True)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Run `a_b <c>` (`d`).", "Run `a_b <c>` (`d`)."),
        ("One ` and <b>", r"One \` and &lt;b\>"),
        ("http://a.invalid/` <b> `", r"http://a.invalid/\` &lt;b\> \`"),
        ("http://a.invalid/<img src=x>", r"http://a.invalid/&lt;img src=x\>"),
    ],
)
def test_code_is_shown_as_code_and_an_address_swallows_no_escape(text, shown):
    assert plain(text) == shown


def test_backticks_let_no_markup_through():
    pieces = ["`", "`", " `", "``", " ", "\\", "(", "<b>", "[a](b)", "*a*", "&amp;", "\n"]
    chance, parser = random.Random(0), MarkdownIt()
    for _ in range(500):
        text = "".join(chance.choices(pieces, k=8))
        tokens = parser.parseInline(plain(text))[0].children
        assert {each.type for each in tokens} <= {"text", "code_inline"}, text


@pytest.mark.parametrize(
    "reviewer",
    [
        {"command": "KEY=made-up judge"},
        {"acp": "judge --key made-up"},
        {"name": "claude", "args": ["--key", "made-up"]},
    ],
)
def test_a_change_of_reviewer_is_published_without_its_command(reviewer):
    rig = rig_of(goal(review={}))
    edit(rig, part="1")
    rig.revise(goal(review=reviewer))
    pr(rig)
    assert ("Revision 2: review." in pull(rig).body, "made-up" in pull(rig).body) == (True, False)
    assert "made-up" in str(rig.perform(goal_report(rig.caller))["weakened"])


@pytest.mark.parametrize(
    ("address", "repository"),
    [
        ("git@forge.invalid:a/b.git", "forge.invalid/a/b"),
        ("ssh://git@ssh.forge.invalid:443/a/b.js", "forge.invalid/a/b.js"),
        ("https://me:made-up@forge.invalid/a/b/", "forge.invalid/a/b"),
        ("/srv/b.git", None),
        ("file:///a/b", None),
    ],
)
def test_a_remotes_address_names_its_repository(address, repository):
    assert repository_at(address) == repository
