"""`pr` with real git and the real `gh`, against a mock of GitHub."""

import shutil
from contextlib import closing

import pytest

from support.command import BIN, Project
from support.github import ADDRESS, serving
from turnkeep.cli.wiring import Wiring
from turnkeep.core.admin.shipping.pull_request import ShipOptions, ship
from turnkeep.core.model.caller import Caller
from turnkeep.interpreter.live import Interpreter
from turnkeep.interpreter.recording import Crash

BRANCH = "turnkeep/g"
LINES = "".join(f"line {number}\n" for number in range(1, 13))


@pytest.fixture
def github():
    with serving() as github:
        yield github


@pytest.fixture
def start(tmp_path, github):
    def start(check="test -f answer", files=None, *, commit=False, folder=".", outcome=""):
        project = Project(tmp_path)
        project.env |= github.environment
        for path, text in ({"app.txt": LINES} | (files or {})).items():
            project.write(path, text)
        project.git("add", "-A")
        project.git("commit", "-qm", "Start")
        project.git("init", "-q", "--bare", "-b", "main", str(tmp_path / "remote.git"))
        project.git("remote", "add", "origin", f"{ADDRESS}.git")
        project.git("config", f"url.{tmp_path}/remote.git.insteadOf", f"{ADDRESS}.git")
        project.git("push", "-q", "origin", "main")
        project.root /= folder
        project.apply(
            f'id = "g"\nobjective = "Answer"\n[budget]\nturns = 9\n'
            f"[turn]\ncommit = {str(commit).lower()}\n"
            f'[[outcome]]\nid = "o"\ncheck = "{check}"\n{outcome}'
        )
        return project

    return start


def work(project, script, *options):
    return project.run("run", "--once", "--host-command", script, *options, exit=None)


def pushed(project, *arguments):
    return project.git(f"--git-dir={project.folder}/remote.git", *arguments)


def changed(project):
    listed = pushed(project, "diff", "-z", "--name-only", "--no-renames", "main", BRANCH)
    return listed.split("\0")[:-1]


def checkout(project):
    files = {it: it.read_bytes() for it in project.root.rglob("*") if it.is_file()}
    own = {it: files[it] for it in files if ".git" not in it.parts or it.name in ("index", "HEAD")}
    return own, project.git("stash", "list"), project.git("rev-parse", "HEAD")


def test_a_run_ends_in_a_ready_pull_request_that_follows_an_undo_and_more_work(start, github):
    project = start()
    agent = "echo 42 > answer; echo 1 > 'a \"b\"\né'; chmod +x app.txt"
    *_, end, last = project.lines("run", "--pr", "--host-command", agent)
    (pull,) = github.pulls
    assert (end["event"], last["url"], last["branch"]) == ("end", pull["url"], BRANCH)
    assert (pull["isDraft"], pull["baseRefName"], pull["title"]) == (False, "main", "Answer")
    assert "**Proved.**" in pull["body"]
    assert changed(project) == ['a "b"\né', "answer", "app.txt"]
    assert project.json("pr")["commit"] == last["commit"]

    project.run("undo")
    assert project.json("pr")["draft"]
    assert (pull["isDraft"], "Proved" in pull["body"], changed(project)) == (True, False, [])

    project.run("run", "--pr", "--host-command", "echo 43 > answer")
    assert (github.pulls, pull["isDraft"], changed(project)) == ([pull], False, ["answer"])
    assert pushed(project, "rev-list", "--count", f"{last['commit']}..{BRANCH}") == "2\n"


@pytest.mark.parametrize("commit", [False, True])
def test_the_persons_files_stay_theirs(start, github, commit):
    files = {".gitignore": "private\n", "close.txt": "one\n", "old.txt": LINES, "staged": "a\n"}
    project = start(files=files, commit=commit)
    project.write("app.txt", "MINE\n")
    project.git("stash", "-q")
    mine = {"private": "MINE\n", "plans.md": "MINE\n", "staged": "MINE\n", "close.txt": "MINE\n"}
    for path, text in (mine | {"app.txt": "MINE\n" + LINES, "old.txt": "MINE\n" + LINES}).items():
        project.write(path, text)
    project.git("add", "staged")
    agent = "echo agent >> app.txt; echo agent >> close.txt; touch answer; echo A=MINE > .env"
    work(project, agent + ("" if commit else "; mv old.txt new.txt; echo agent >> new.txt"))
    before = checkout(project)

    shipped = project.json("pr")

    assert checkout(project) == before
    assert changed(project) == ["answer", "app.txt"]
    assert "MINE" not in pushed(project, "log", "-p", BRANCH)
    assert pushed(project, "show", f"{BRANCH}:app.txt") == LINES + "agent\n"
    assert {".env", "close.txt"} <= shipped["left_out"].keys()
    assert {"app.txt", "plans.md", "staged"} <= set(shipped["differing"])
    (pull,) = github.pulls
    assert not pull["isDraft"]
    assert ".env: it looks like a secret" in pull["body"]
    assert "plans.md" not in pull["body"]


@pytest.mark.parametrize("folder", [".", "sub"])
@pytest.mark.parametrize(
    ("check", "is_draft"),
    [("grep -q MINE lib/a", True), ("test -f plans.md", True), ("test -f lib/a", False)],
)
def test_it_is_a_draft_if_a_check_needs_the_persons_files(start, github, folder, check, is_draft):
    project = start(f"test -f answer && {check}", {f"{folder}/lib/a": "a\n"}, folder=folder)
    project.write("lib/a", "MINE\n")
    project.write("plans.md", "MINE\n")
    work(project, "touch answer")
    assert project.json("pr")["draft"] == is_draft
    assert (project.root / "lib/a").read_text() == "MINE\n"
    (pull,) = github.pulls
    assert any(word in pull["body"] for word in ("Proved", ": proved")) != is_draft


def test_it_is_a_draft_if_the_person_has_moved_a_submodule(start):
    project = start()
    project.write("library/a", "a\n")
    project.git("-C", "library", "init", "-q")
    project.git("-C", "library", "add", "a")
    as_person = ("-C", "library", "-c", "user.name=P", "-c", "user.email=p@example.invalid")
    project.git(*as_person, "commit", "-qm", "Start")
    project.git("add", "library")
    project.git("commit", "-qm", "Add the library")
    project.git(*as_person, "commit", "-qm", "Move on", "--allow-empty")
    work(project, "touch answer")
    shipped = project.json("pr", "--no-push")
    assert (shipped["differing"], "submodule" in shipped["why_draft"][1]) == (["library"], True)


def test_turns_commits_are_kept_and_the_persons_are_named_or_left_behind(start):
    project = start("grep -q 2 answer", commit=True)
    project.git("commit", "-q", "--allow-empty", "-m", "Under the work")
    progress = """echo '{"result": "progress"}' > "$TURNKEEP_RESULT" """
    work(project, "echo 2 > answer")
    turn = project.git("rev-parse", "HEAD").strip()
    project.write("later", "mine\n")
    project.git("add", "later")
    project.git("commit", "-qm", "On top")
    shipped = project.json("pr")
    assert (shipped["commit"], shipped["draft"]) == (turn, True)
    assert [each[13:] for each in shipped["own_commits"]] == ["Under the work"]

    project.write("answer", "0\n")
    project.git("commit", "-qam", "Break it")
    work(project, f"echo 1 > answer; {progress}")
    project.run("pr")
    assert pushed(project, "show", f"{BRANCH}:answer") == "1\n"
    assert turn in pushed(project, "rev-list", BRANCH)


@pytest.mark.parametrize("added", ["answer", "-A"])
def test_an_agents_own_commit_is_kept_unless_it_swept_up_the_persons_files(start, added):
    project = start()
    project.write("plans.md", "mine\n")
    work(project, f"echo 42 > answer; git add {added}; git commit -qm Careless")
    assert project.json("pr")["own_commits"] == []
    log = pushed(project, "log", "--name-only", BRANCH)
    assert ("Careless" in log, "plans.md" in log) == (added == "answer", False)
    assert changed(project) == ["answer"]


def test_an_agents_merge_publishes_nothing_that_its_side_branch_once_held(start):
    project = start()
    project.write("plans.md", "mine\n")
    work(
        project,
        "git switch -qc side; echo 42 > answer; git add -A; git commit -qm Careless; "
        "git rm -q --cached plans.md turnkeep.toml; git commit -qm Oops; "
        "git switch -q main; git merge -q --no-ff -m Merge side",
    )
    project.run("pr")
    assert "plans.md" not in pushed(project, "rev-list", "--objects", BRANCH)
    assert changed(project) == ["answer"]


def test_an_agents_merge_of_what_is_published_is_kept(start):
    project = start()
    project.git("commit", "-q", "--allow-empty", "-m", "Upstream")
    project.git("push", "-q", "origin", "main")
    project.git("reset", "-q", "HEAD~")
    work(
        project,
        "git merge -q --no-ff --no-commit origin/main; "
        "echo 42 > answer; git add answer; git commit -qm Merge",
    )
    project.run("pr")
    assert pushed(project, "log", "-1", "--format=%s", BRANCH) == "Merge\n"


def test_an_agents_own_commit_that_was_undone_is_taken_back(start):
    project = start("test -f other")
    progress = """echo '{"result": "progress"}' > "$TURNKEEP_RESULT" """
    work(project, f"echo 42 > answer; git add answer; git commit -qm Wrong; {progress}")
    project.run("undo")
    work(project, "touch other")
    assert not project.json("pr")["draft"]
    assert changed(project) == ["other"]


def test_gits_filters_and_line_ends_apply_in_a_subfolder(start):
    attributes = "*.txt text eol=crlf\n*.up filter=upper\n"
    project = start(files={".gitattributes": attributes, "sub/a.txt": LINES}, folder="sub")
    project.git("config", "filter.upper.clean", "tr a-z A-Z")
    (project.root / "a.txt").write_bytes(f"MINE\n{LINES}".replace("\n", "\r\n").encode())
    work(project, r"printf 'end\r\n' | tee -a a.txt > b.txt; echo low > c.up; touch answer ../out")
    assert project.json("pr")["differing"] == ["../out", "a.txt"]
    sizes = pushed(project, "ls-tree", "--full-tree", "--format=%(objectsize)", f"{BRANCH}:sub")
    assert sizes.split() == [str(len(LINES) + 4), "0", "4", "4"]
    assert pushed(project, "show", f"{BRANCH}:sub/c.up") == "LOW\n"


def test_a_file_that_was_committed_with_crlf_keeps_it(start):
    project = start(files={"dos.txt": "one\r\n"})
    project.git("config", "core.autocrlf", "input")
    work(project, r"printf 'two\r\n' >> dos.txt; touch answer")
    assert not project.json("pr")["draft"]
    assert pushed(project, "cat-file", "-s", f"{BRANCH}:dos.txt") == "10\n"


def test_the_workers_branch_is_shipped_as_it_is(start, github):
    project = start(commit=True)
    project.write("plans.md", "mine\n")
    project.run("run", "--pr", "--workers", 2, "--host-command", "touch answer")
    assert (changed(project), github.pulls[0]["isDraft"]) == (["answer"], False)
    assert pushed(project, "rev-parse", BRANCH) == project.git("rev-parse", BRANCH)


def test_a_reviewers_commit_is_never_overwritten(start):
    project = start()
    work(project, "echo 1 > answer")
    project.run("pr")
    review = project.folder / "review"
    project.git("clone", "-qb", BRANCH, str(project.folder / "remote.git"), str(review))
    commit = "git -c user.name=r -c user.email=r@example.invalid commit -qm Review"
    project.shell(f"touch review && git add -A && {commit} && git push -q", cwd=review)
    project.run("undo")
    work(project, "echo 2 > answer")
    refusal = project.json("pr", exit=2)
    assert refusal["error"] == "push_rejected"
    project.shell(refusal["fix"].split("`")[1], cwd=project.root)
    project.run("pr")
    assert changed(project) == ["answer", "review"]
    assert pushed(project, "show", f"{BRANCH}:answer") == "2\n"


def test_the_body_keeps_the_machine_and_held_out_checks_to_itself(start, github, tmp_path):
    (tmp_path / "exam").mkdir()
    (tmp_path / "exam/check.sh").write_text("echo hidden; test -f answer\n")
    project = start(
        "pwd; echo cc @someone, fixes '#12'; test -f answer",
        outcome=f'[[outcome]]\nid = "h"\ncheck = "sh check.sh"\nheld_out = "{tmp_path}/exam"\n',
    )
    github.add(headRefName=BRANCH, body="From a fork", isCrossRepository=True, state="OPEN")
    github.pulls[0]["headRepositoryOwner"] = {"login": "stranger"}
    project.run("run", "--pr", "--host-command", "touch answer")
    body = github.pulls[1]["body"]
    assert "someone" in body
    assert [
        it for it in ("@someone", "#12", "hidden", "check.sh", str(project.folder)) if it in body
    ] == []


def test_what_cannot_work_is_named_and_loses_nothing(start, github):
    project = start()

    def error(*options, exit=2, **keys):
        return project.json("pr", *options, exit=exit, **keys)["error"]

    assert error() == "nothing_to_ship"
    early = project.json("run", "--pr", "--remote", "x", "--host-command", "touch answer", exit=2)
    assert (early["error"], (project.root / "answer").exists()) == ("no_remote", False)
    ran = project.run(
        "run", "--pr", "--host-command", "touch answer", env={"GH_TOKEN": "x"}, exit=2
    )
    assert "proved" in ran.stdout.lower()
    assert "Bad credentials" in ran.stdout
    assert error("--base", "nowhere") == "bad_base"
    assert error(env={"TURNKEEP_TURN": "t1"}, exit=4) == "inside_turn"

    project.run("undo")
    work(project, "echo 2 > answer")
    project.git("worktree", "add", "-q", str(project.folder / "look"), BRANCH)
    assert error() == "branch_checked_out"
    project.git("worktree", "remove", str(project.folder / "look"))
    hook = project.folder / "remote.git/hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho Not today; exit 1\n")
    hook.chmod(0o755)
    assert "Not today" in project.json("pr", exit=2)["message"]
    hook.unlink()
    assert project.json("pr")["url"] == github.pulls[0]["url"]


def test_it_can_stop_at_a_dry_run_at_the_branch_or_without_gh(start, github):
    project = start()
    work(project, "echo 42 > answer")
    before = project.snapshot()
    dry = project.json("pr", "--dry-run")
    assert (project.snapshot(), dry["draft"]) == (before, False)
    assert {"PushBranch", "OpenPullRequest"} <= {each["effect"] for each in dry["effects"]}

    assert project.json("pr", "--no-push")["url"] is None
    assert project.git("show", f"{BRANCH}:answer") == "42\n"
    assert BRANCH not in pushed(project, "branch")

    (project.folder / "bin").mkdir()
    (project.folder / "bin/git").symlink_to(shutil.which("git"))
    said = project.run("pr", env={"PATH": f"{BIN}:{project.folder}/bin"}).stdout
    assert f"Open a pull request from {BRANCH} into main" in said
    assert (changed(project), github.pulls) == (["answer"], [])

    by_hand = github.add(headRefName=BRANCH, body="My own words")
    assert (project.json("pr")["action"], by_hand["body"]) == ("left", "My own words")


def test_a_death_after_each_real_effect_in_turn_leaves_one_commit_and_one_pull_request(
    start, github
):
    project, died = start(), []
    work(project, "echo 42 > answer")

    class Dying(Interpreter):
        def perform(self, effect):
            answer = super().perform(effect)
            if effect.changes and type(effect).__name__ not in died:
                died.append(type(effect).__name__)
                raise Crash(effect)
            return answer

    for _ in range(5):
        caller = Caller("g", "agent", str(project.root))
        with closing(Wiring(project.env)) as wiring, pytest.raises(Crash):
            Dying(wiring, "g").run(ship(caller, ShipOptions(), lambda *_: "Body"))
    assert died == ["MakeBranchCommit", "MoveBranch", "PushBranch", "OpenPullRequest", "Write"]
    assert [project.json("pr")["url"]] == [each["url"] for each in github.pulls]
    assert pushed(project, "rev-list", "--count", f"main..{BRANCH}") == "1\n"
