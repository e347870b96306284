"""What a worker's worktree gets, what never leaves it, and what is left of it in the end."""

import subprocess
from pathlib import Path

import pytest

from support.command import Project
from support.goals import HONEST_HOST, goal, outcome

SECRET = "TOKEN=only-in-my-tree\n"
CALLED = "echo >> ~/calls"
BLOCKED = """echo '{"result": "blocked", "question": "Which?"}' > "$TURNKEEP_RESULT\""""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def start(project, check="test -f app", *todos, ignored=None, **keys):
    """`ignored` files are written, and the first part of each is in .gitignore."""
    project.write(".gitignore", "".join(f"{path.split('/')[0]}\n" for path in ignored or {}))
    for path, text in (ignored or {}).items():
        project.write(path, text)
        (project.root / path).chmod(0o755)
    project.git("add", ".")
    project.git("commit", "-qm", "Start")
    revise(project, check, *todos, **keys)


def revise(project, check="test -f app", *todos, turn=None, **keys):
    turn = {"commit": True, "attempts": 1} | (turn or {})
    project.apply(goal(*todos, outcomes=[outcome("app", check=check)], turn=turn, **keys))


def run(project, host=HONEST_HOST, *options, workers=1, exit=0):
    command = ("run", "--workers", workers, "--host-command", f"{CALLED}; {host}", *options)
    return project.lines(*command, exit=exit)


def joined(project):
    return project.git("diff", "--name-only", "main", "turnkeep/demo").split()


def worktree(project):
    (place,) = (project.home / "worktrees" / "demo").iterdir()
    return place


def warnings(lines):
    return [line["text"] for line in lines if line["event"] == "warning"]


def stored(repository, *revisions):
    """The content of all that `revisions` reach, or else of every object."""
    git = ["git", "-C", repository]
    reached = subprocess.check_output([*git, "rev-list", "--objects", "--no-object-names", "--all"])
    which = [] if revisions else ["--batch-all-objects"]
    return subprocess.check_output([*git, "cat-file", "--batch", *which], input=reached)


@pytest.mark.parametrize(
    "slip",
    [
        pytest.param("git add -f local.cfg; git commit -qm Mine", id="committed"),
        pytest.param(": > .gitignore; git add -A", id="no longer ignored"),
    ],
)
def test_a_copied_file_reaches_no_commit_checkpoint_or_ref(project, slip):
    check, keys = "test -s local.cfg && test -f app", {"workers": {"copy": ["*.cfg"]}}
    start(
        project,
        check,
        "a",
        "b",
        ignored={"local.cfg": SECRET},
        turn={"commit_allow": ["*"]},
        **keys,
    )
    remote = project.folder / "remote.git"
    project.git("clone", "-q", "--bare", ".", remote)
    project.git("remote", "add", "origin", remote)
    # The first turn fails and the second asks, so both kinds of ref are made.
    host = f"""{slip}; touch "tried-$(wc -l < ~/calls)"; case $(wc -l < ~/calls) in
        *1) ;; *2) {BLOCKED};; *) {HONEST_HOST};; esac"""
    run(project, host, "--remote", "origin", exit=12)
    project.run("answer", "g1", "Either.")
    run(project, host, "--remote", "origin")
    assert {"a", "b", "app", "tried-2"} <= set(joined(project))
    assert len(project.git("for-each-ref", "refs/turnkeep/aside").splitlines()) >= 2
    checkpoints = next((project.home / "checkpoints").rglob("objects")).parent
    for content in stored(project.root, "--all"), stored(remote), stored(checkpoints):
        assert b"tried-2" in content
        assert SECRET.encode() not in content
    assert (worktree(project) / "local.cfg").read_text() == SECRET


def test_copies_follow_their_originals_and_the_goal(project):
    files = {".env": "old", "node_modules/pkg/.env": "theirs", "data/a b": "1", "data/big": "2"}
    start(project, ignored=files, workers={"copy": [".env", "data", "!big", "typo"]})
    (project.root / "data" / "link").symlink_to(project.root / ".env")
    assert warnings(run(project)) == ["'typo' in `copy` matches no file that git ignores."]
    place = worktree(project)
    assert sorted(path.name for path in (place / "data").iterdir()) == ["a b", "link"]
    assert (place / "data" / "link").resolve() == place / ".env"
    assert not (place / "node_modules").exists()

    project.write(".env", "newer")
    revise(project, workers={"copy": [".env"]})
    run(project)
    assert ((place / ".env").read_text(), (place / "data" / "a b").exists()) == ("newer", False)


def test_a_link_to_outside_the_project_is_not_copied(project):
    (project.folder / "key").write_text(SECRET)
    (project.root / ".git" / "info" / "exclude").write_text(".env\n")
    (project.root / ".env").symlink_to("../key")
    start(project, workers={"copy": [".env"]})
    assert run(project, exit=2)[-1]["error"] == "copy_outside_project"


@pytest.mark.parametrize(
    ("check", "ignored", "advice", "cure"),
    [
        (".venv/bin/check", {".venv/bin/check": "test -f app"}, "setup = ", ".venv"),
        (". ./.env && test -f app", {".env": SECRET}, 'copy = [".env"]', ".env"),
        ("echo ran > out; test -f seed", {"seed": ""}, 'copy = ["seed"]', "seed"),
    ],
)
def test_a_check_that_runs_only_in_the_persons_tree_is_a_free_gate(
    project, check, ignored, advice, cure
):
    start(project, check, ignored=ignored)
    end = run(project, workers=2, exit=12)[-1]
    assert advice in end["text"]
    assert not (project.folder / "calls").exists()
    assert end["budget"]["turns"]["spent"] == 0
    assert project.git("status", "--porcelain") == "?? turnkeep.toml\n"
    revise(project, check, workers={"copy": [cure]})
    run(project)


def test_an_uncommitted_file_that_a_check_needs_is_a_gate_that_an_answer_overrules(project):
    start(project, "cat cases && test -f app")
    project.write("cases", "")
    assert "Commit cases." in run(project, exit=12)[-1]["text"]
    project.run("answer", "g1", "The agent is to write its own.")
    run(project, "touch app cases")


def test_a_check_that_the_work_has_yet_to_provide_is_no_gate(project):
    start(project, "python -c 'import feature'", ignored={".env": SECRET})
    run(project, "touch feature.py")
    assert joined(project) == ["feature.py"]


def test_a_set_up_that_hangs_is_ended(project):
    start(project, turn={"check_timeout": "0.2s"}, workers={"setup": "echo fetching; sleep 100"})
    error = run(project, workers=2, exit=2)[-1]
    assert all(each in error["message"] for each in ("check_timeout", "fetching"))


def test_an_environment_that_loads_the_persons_code_is_named(project):
    project.write("src/app.py", "")
    files = {".venv/lib/python3/site-packages/app.pth": f"{project.root}/src", "node_modules/x": ""}
    link = f"ln -s {project.root}/node_modules ."
    start(project, ignored=files, workers={"copy": [".venv"], "setup": link})
    (project.root / "node_modules" / "app").symlink_to("../src")
    assert sorted(each.split()[0] for each in warnings(run(project))) == [".venv", "node_modules"]


def test_a_sparse_checkout_stays_so_and_its_workers_have_every_file(project):
    project.write("in/a", ""), project.write("out/b", "")
    start(project, "test -f out/b -a -f out/c")
    project.git("sparse-checkout", "set", "in")
    run(project, "touch out/c")
    assert (joined(project), (project.root / "out").exists()) == (["out/c"], False)


def test_submodules_are_there_and_an_edit_in_one_proves_nothing(project):
    library = Project(project.folder, name="library")
    library.write("value", "old")
    library.git("add", "."), library.git("commit", "-qm", "Start")
    project.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library.root, "lib")
    library.root.rename(project.folder / "out of reach")
    start(project, "grep -q new lib/value app", budget={"turns": 2})
    run(project, "touch app; echo new > lib/value", exit=13)
    revise(project, "grep -q new lib/value app", budget={"turns": 3})
    run(project, "grep -q old lib/value && echo new > app")
    assert joined(project) == ["app"]
    assert "lib" in project.json("store", "gc")["warnings"][0].rpartition(": ")[2]


def test_ignored_hooks_run_in_a_worktree_and_one_that_cannot_is_a_free_gate(project):
    project.git("config", "core.hooksPath", ".hooks")
    hooks = {".hooks/commit-msg": '#!/bin/sh\ntools/sign "$1"', "tools/sign": 'echo Signed >> "$1"'}
    start(project, ignored=hooks)
    assert "the hook commit-msg" in run(project, exit=12)[-1]["text"]
    revise(project, workers={"copy": ["tools"]})
    run(project)
    assert "Signed" in project.git("log", "-1", "turnkeep/demo")


def test_work_goes_on_after_a_gate_from_where_it_was_merged_with_the_tip(project):
    start(project, "test -f a", "a", "b")
    first = f"echo $TURNKEEP_TODO > shared; [ $TURNKEEP_TODO = b ] && touch b || {BLOCKED}"
    run(project, f"echo half > half-$TURNKEEP_TODO; {first}", exit=12)
    project.run("answer", "g1", "Both.")
    second = (
        "grep -q 'An earlier turn began' && grep -q '<<<' shared && echo ab > shared && cp half-a a"
    )
    run(project, second, "--agent", "another")
    assert joined(project) == ["a", "b", "half-a", "half-b", "shared"]


def test_gc_removes_a_proved_goals_worktrees_and_refs_and_names_unjoined_work(project):
    start(project)
    run(project, "touch attempt", "--once", exit=3)
    assert project.json("store", "gc", "--older-than", "0s")["removed"].get("worktrees") is None
    run(project)
    place = worktree(project)
    (place / "draft").write_text("mine")
    before = project.snapshot()
    project.run("store", "gc", "--older-than", "0s", "--dry-run")
    assert project.snapshot().keys() >= before.keys()

    kept, lost = project.json("store", "gc")["warnings"]
    assert ("stays" in kept, "draft" in kept, Path(place, "draft").exists()) == (True, True, True)
    assert project.git("ls-tree", "--name-only", lost.split()[-1]).split() == [
        ".gitignore",
        "attempt",
    ]
    assert project.git("for-each-ref", "refs/turnkeep") == ""
    (gone,) = project.json("store", "gc", "--older-than", "0s")["warnings"]
    assert ("draft" in gone, place.exists()) == (True, False)
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert joined(project) == ["app"]
    project.run("doctor")
    run(project)
