import os
import signal
import subprocess
import sys
import time

import pytest

from turnkeep.core.base.problem import BadInput


def attempt(tree, folder, turn="t1", message="Work", spared=()):
    paths = tuple(path for path in tree.uncommitted(folder.root) if path not in spared)
    return tree.commit(folder.root, (turn,), message, paths)


def commit(*arguments):
    return attempt(*arguments).commit


def committed_paths(repo):
    return repo.sh("git show --format= --name-only --no-renames").split("\n")


def test_a_turn_is_committed_once_with_its_trailer(tree, repo):
    repo.sh("echo 42 > src/app.py; git mv tests/data data; echo x > '*'; mkdir __pycache__")
    repo.write({"__pycache__/a.pyc": "", "turnkeep.toml": ""}).sh("git add __pycache__")
    made = commit(tree, repo, "t1", "#1 Fix\n\n---\nMore")
    assert committed_paths(repo) == ["*", "data/rows.csv", "src/app.py", "tests/data/rows.csv"]
    assert repo.sh("git log -1 --format=%B") == "#1 Fix\n\n---\nMore\n\nTurnkeep-Turn: t1"
    assert tree.uncommitted(repo.root) == {}
    repo.sh("git commit -q --allow-empty -m later")
    assert commit(tree, repo, "t1", "Fix") == made
    repo.write({"src/app.py": "43"})
    assert commit(tree, repo, "t", "Fix") not in (made, None)


def test_the_persons_changes_stay_as_they_were(tree, repo):
    repo.sh("echo staged > src/app.py; echo n > new; git add .; echo unstaged >> src/app.py")
    repo.sh("git rm -q tests/data/rows.csv; echo x > 'a\nb'; touch soon; git add -N soon")
    status = "git status --porcelain; git diff; git diff --cached"
    before, spared = repo.sh(status), tuple(tree.uncommitted(repo.root))
    assert commit(tree, repo, "t1", "Nothing", spared) is None
    commit(tree, repo.write({"work.py": "1"}), "t2", "Work", spared)
    assert committed_paths(repo) == ["work.py"]
    assert repo.sh(status) == before


def test_a_subfolder_commits_only_itself_even_as_the_first_commit(tree, plain):
    plain.sh("git init -q; git add tests")
    assert list(tree.uncommitted(plain.at("src").root)) == ["app.py"]
    commit(tree, plain.at("src"), "t1", "Work")
    assert committed_paths(plain) == ["src/app.py"]
    assert "A  tests/test_app.py" in plain.sh("git status --porcelain")


def test_files_and_folders_may_change_places(tree, repo):
    repo.sh("rm -r tests/data src/app.py; touch tests/data; mkdir src/app.py; touch src/app.py/x")
    repo.sh("mv tests moved; ln -s moved tests")
    commit(tree, repo, "t1", "Work")
    assert repo.sh("git status --porcelain") == ""


def test_uncommitted_tells_one_edit_from_another(tree, repo):
    first = tree.uncommitted(repo.write({"src/app.py": "1"}).root)
    second = tree.uncommitted(repo.write({"src/app.py": "2"}).root)
    assert first.keys() == second.keys() == {"src/app.py"}
    assert first != second


def test_a_failing_hook_is_quoted_and_loses_nothing(tree, repo):
    repo.write({"src/app.py": "work"}).hook("pre-commit", "echo lint says no; exit 1")
    assert attempt(tree, repo).refusal == "lint says no"
    assert repo.sh("git status --porcelain") == " M src/app.py"
    assert repo.read("src/app.py") == "work"
    repo.hook("pre-commit", "echo tidy > src/app.py; git add src/app.py")
    assert commit(tree, repo, "t1", "Work") == repo.sh("git rev-parse HEAD")
    assert repo.sh("git status --porcelain") == ""


def test_no_repository_and_no_identity_are_named(tree, plain):
    with pytest.raises(BadInput, match="git init"):
        tree.uncommitted(plain.root)
    plain.sh("git init -q; git config --global --unset user.email")
    with pytest.raises(BadInput, match="git config user"):
        tree.uncommitted(plain.root)
    with pytest.raises(BadInput, match="git config user"):
        tree.commit(plain.root, ("t1",), "Work", ("src/app.py",))


def test_more_work_amends_the_turns_commit_unless_it_has_been_pushed(tree, repo):
    commit(tree, repo.write({"a": "1"}))
    commit(tree, repo.write({"b": "1"}))
    assert committed_paths(repo) == ["a", "b"]
    repo.sh("git update-ref refs/remotes/origin/main HEAD")
    commit(tree, repo.write({"c": "1"}))
    assert committed_paths(repo) == ["c"]


def test_a_hook_that_adds_everything_brings_in_nothing_of_the_persons(tree, repo):
    repo.write({"work": "1", "diary": "mine"}).hook("pre-commit", "git add -A")
    commit(tree, repo, "t1", "Work", ["diary"])
    assert (committed_paths(repo), repo.sh("git status --porcelain")) == (["work"], "?? diary")


def test_a_passing_lock_is_waited_for_and_a_stale_one_is_named(tree, repo):
    repo.sh("touch work; touch -t 200001010000 .git/index.lock")
    repair = attempt(tree, repo).refusal.rpartition("\n")[2]
    repo.sh(f"{repair}; touch .git/index.lock; (sleep 0.5; rm .git/index.lock) >/dev/null 2>&1 &")
    assert commit(tree, repo) == repo.sh("git rev-parse HEAD")
    assert committed_paths(repo) == ["work"]


def test_files_that_are_set_aside_come_back_and_replace_nothing_of_a_persons(tree, repo):
    before = tree.fingerprint(repo.write({"a\nb/c": "1", "d": "2"}).root)
    tree.set_aside(repo.root, tuple(tree.uncommitted(repo.root)), "briefly")
    assert repo.sh("git status --porcelain") == ""
    assert [tree.put_back(repo.root) for _ in range(2)] == [True, False]
    assert tree.fingerprint(repo.root) == before
    assert not (repo.path / ".turnkeep-aside").exists()
    tree.set_aside(repo.root, ("d",), "briefly")
    tree.put_back(repo.write({"d": "3"}).root)
    assert repo.sh("cat d .turnkeep-aside/*/d") == "32"


@pytest.mark.parametrize("earlier", ["touch out", "ln -s ../../src out", "mkdir -p out/app.py/a"])
def test_what_was_set_aside_before_is_not_in_the_way_and_not_written_through(tree, repo, earlier):
    repo.sh(earlier)
    tree.set_aside(repo.root, ("out",), "checks")
    tree.set_aside(repo.write({"out/app.py": "new"}).root, ("out/app.py",), "checks")
    assert repo.read(".turnkeep-aside/checks/out/app.py") == "new"
    assert repo.sh("git status --porcelain") == ""


@pytest.mark.parametrize("hook", ["pre-commit", "post-commit"])
def test_a_kill_in_mid_commit_still_gives_one_commit(tree, repo, home, hook):
    repo.write({"src/app.py": "work"}).hook(hook, "touch .git/reached; sleep 0.3")
    script = (
        "import os, sys, pathlib; from turnkeep.adapters.home import Home;"
        "from turnkeep.adapters.tree.local import LocalTree;"
        "LocalTree(Home(pathlib.Path(sys.argv[1])), os.environ).commit("
        "'.', ('t1',), 'Work', ('src/app.py',))"
    )
    command = [sys.executable, "-c", script, home.path]
    with subprocess.Popen(command, cwd=repo.path, env=repo.environment, process_group=0) as first:
        while not (repo.path / ".git/reached").exists():
            assert first.poll() is None
            time.sleep(0.01)
        os.killpg(first.pid, signal.SIGKILL)
    made = tree.commit(repo.root, ("t1",), "Work", ("src/app.py",)).commit
    assert made == repo.sh("git rev-parse HEAD")
    assert repo.sh("git log --format=%s; git status --porcelain") == "Work\nstart"


def test_a_diff_is_bounded_and_absent_for_an_unknown_commit(tree, repo, scratch):
    made = commit(tree, repo.write({"big": "line\n" * 100_000}), "t1", "Work")
    diff = tree.diff(repo.root, made, 200)
    assert diff.startswith("diff --git a/big")
    assert len(diff) == 200
    assert tree.diff(repo.root, "0" * 40, 200) is None
    assert tree.diff(repo.root, "--output=x", 200) is None
    assert tree.diff(scratch.root, made, 200) is None
