import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from turnkeep.adapters.home import Home
from turnkeep.adapters.tree.branches import GitBranches
from turnkeep.adapters.tree.local import LocalTree
from turnkeep.core.base.problem import BadInput, Problem
from turnkeep.core.ports.branches import Project, Remote
from turnkeep.core.ports.worktrees import Prepared

GOAL, BRANCH = "goal", "turnkeep/goal"


class Worker:
    def __init__(self, folder, home, name, remote=None, environment=None):
        environment = environment or folder.environment
        self.branches, self.tree = GitBranches(home, environment), LocalTree(home, environment)
        self.project = Project(folder.root, remote)
        self.worktree = self.branches.open_worktree(GOAL, self.project, name, self.tip())
        self.folder = folder.at(self.worktree.root)

    def tip(self):
        return self.branches.tip(GOAL, self.project)

    def catch_up(self, attempt="1"):
        return self.branches.catch_up(GOAL, self.folder.root, self.tip(), attempt)

    def merge_ahead(self, ahead):
        return self.branches.catch_up(GOAL, self.folder.root, self.tip(), "1", ahead)

    def share(self, files, *, packed=False):
        self.folder.write(files)
        self.catch_up()
        return self.branches.share_work(self.folder.root, self.tip() if packed else None)

    def start_afresh(self):
        return self.branches.start_afresh(GOAL, self.folder.root, self.tip())

    def commit(self, turn, files=None):
        root = self.folder.write(files or {}).root
        made = self.tree.commit(root, (turn,), turn, tuple(self.tree.uncommitted(root)))
        if made.refusal:
            raise BadInput("refused", made.refusal, "")
        return made.commit

    def join(self, turn, files=None, attempt="1"):
        self.folder.write(files or {})
        while not self.branches.joined(self.folder.root, tip := self.tip(), turn):
            if conflicts := self.branches.catch_up(GOAL, self.folder.root, tip, attempt):
                return conflicts
            commit = self.commit(turn)
            self.branches.advance(GOAL, self.project, tip, commit)
        return ()


@pytest.fixture
def pair(repo, home):
    return Worker(repo, home, "one"), Worker(repo, home, "../two")


def history(repo, branch=BRANCH):
    return repo.sh(f"git log --reverse --format=%s {branch}").split("\n")


def test_turns_join_one_commit_each_and_leave_the_persons_tree_alone(repo, home):
    repo.sh("echo mine > src/app.py; git add .; echo more >> src/app.py; touch draft")
    state = "git status --porcelain -b; git diff; git diff --cached"
    before = repo.sh(state)
    one, two = Worker(repo, home, "one"), Worker(repo, home, "../two")
    two.folder.sh("git switch -qc own; echo 2 > b; git add b; git commit -qm own; echo 3 > c")
    assert one.join("t1", {"a": "1"}) == two.join("t2") == two.join("t2") == ()
    assert history(repo) == ["start", "t1", "t2"]
    assert repo.sh(f"git diff --name-only main {BRANCH}").split() == ["a", "b", "c"]
    assert two.folder.path.parent == home.worktrees(GOAL).resolve()
    assert repo.sh(state) == before


def test_the_branch_moves_only_from_the_tip_that_was_checked(repo, pair):
    one, two = pair
    tip = two.tip()
    late = two.commit("t2", {"b": "2"})
    one.join("t1", {"a": "1"})
    assert not two.branches.advance(GOAL, two.project, tip, late)
    assert two.branches.joined(repo.root, two.tip(), "t2") is None
    assert one.branches.advance(GOAL, one.project, tip, one.tip())
    two.join("t2")
    assert history(repo) == ["start", "t1", "t2"]


def test_a_conflict_is_named_until_its_markers_are_gone(repo, pair):
    one, two = pair
    one.join("t1", {"src/app.py": "one\n"})
    assert two.join("t2", {"src/app.py": "two\n", "b": "2"}) == ("src/app.py",)
    assert {"one", "two"} < set(two.folder.read("src/app.py").split())
    assert two.join("t2", attempt="2") == ("src/app.py",)
    assert two.join("t2", {"src/app.py": "both\n"}, attempt="3") == ()
    assert repo.sh(f"git show {BRANCH}:src/app.py {BRANCH}:b") == "both\n2"
    assert history(repo) == ["start", "t1", "t2"]


def test_a_conflict_without_markers_is_named_for_one_whole_attempt(pair):
    one, two = pair
    one.folder.sh("rm src/app.py")
    one.join("t1")
    assert two.join("t2", {"src/app.py": "two\n"}) == two.catch_up() == ("src/app.py",)
    assert two.join("t2", attempt="2") == ()


def test_starting_afresh_sets_unmerged_work_aside(repo, pair):
    one, two = pair
    one.join("t1", {"a": "1"})
    assert one.start_afresh() is None
    two.folder.write({"b": "2", "run.log": "kept", ".venv/python": "kept"})
    ref = two.start_afresh()
    assert repo.sh(f"git show {ref}:b") == "2"
    assert two.start_afresh() is None
    assert repo.sh("git for-each-ref --format='%(refname)' refs/turnkeep") == ref
    assert two.tree.fingerprint(two.folder.root) == one.tree.fingerprint(one.folder.root)
    assert two.folder.read("run.log") == two.folder.read(".venv/python") == "kept"


def test_a_worktree_is_found_again_after_the_project_moves(repo, home, scratch):
    first = Worker(repo.at("src"), home, "one")
    first.folder.write({"work": "1"})
    assert first.worktree.prepared == Prepared()
    first.branches.mark_prepared(first.folder.root, Prepared("make"))
    repo.sh(f'mv "$PWD" "{scratch.root}/moved"')
    again = Worker(scratch.at("moved/src"), home, "one")
    assert again.worktree == first.worktree._replace(prepared=Prepared("make"))
    again.join("t1")
    assert scratch.at("moved").sh(f"git show {BRANCH}:src/work") == "1"


def test_a_deleted_or_broken_worktree_is_made_again_and_its_files_kept(repo, home):
    shutil.rmtree(Worker(repo, home, "one").folder.path)
    Worker(repo, home, "one").folder.write({"work": "1"}).sh("rm .git")
    assert Worker(repo, home, "one").join("t1", {"a": "1"}) == ()
    assert [path.read_text() for path in home.worktrees(GOAL).glob("*/work")] == ["1"]


def test_lock_files_that_a_power_cut_left_are_cleared(repo, pair):
    one, _ = pair
    repo.sh(f"touch -t 200001010000 .git/refs/heads/{BRANCH}.lock .git/worktrees/one/index.lock")
    assert one.join("t1", {"a": "1"}) == ()


def test_a_branch_that_the_person_has_checked_out_is_not_moved(repo, pair):
    repo.sh(f"git switch -q {BRANCH}")
    with pytest.raises(BadInput, match="checked out"):
        pair[0].join("t1", {"a": "1"})
    repo.sh("git switch -q --detach")
    assert pair[0].join("t1") == ()


def test_a_tree_that_is_no_workers_is_never_reset(repo, pair):
    repo.write({"draft": "mine"})
    with pytest.raises(Problem, match="lost its link"):
        pair[0].branches.start_afresh(GOAL, repo.root, pair[0].tip())
    assert repo.read("draft") == "mine"


def test_a_repository_with_no_commit_is_named(plain, home):
    plain.sh("git init -q")
    with pytest.raises(BadInput, match="has none"):
        Worker(plain, home, "one")


def test_a_failure_after_any_git_command_loses_nothing_and_joins_once(repo, home, scratch):
    """A stand-in on PATH runs the real git, and reports the Nth command as killed."""
    fuse = scratch.path / "fuse"
    script = (
        f'#!/bin/sh\n"{shutil.which("git")}" "$@"; status=$?\nread left < "{fuse}"\n'
        f'echo $((left - 1)) > "{fuse}"\n[ "$left" -gt 0 ] && exit $status\nexit 137\n'
    )
    scratch.write({"bin/git": script}).sh("chmod +x bin/git")
    failing = repo.environment | {"PATH": f"{scratch.root}/bin:{os.environ['PATH']}"}
    other, worker = Worker(repo, home, "other"), Worker(repo, home, "one")
    for step in count():
        worker.folder.write({f"ours{step}": "x"})
        other.join(f"other{step}", {f"theirs{step}": "x"})
        fuse.write_text(f"{step}\n")
        try:
            Worker(repo, home, "one", environment=failing).join(f"t{step}")
        except Problem:
            assert worker.join(f"t{step}") == ()
            assert repo.sh(f"git show --format=%s --name-only {BRANCH}").split() == [
                f"t{step}",
                f"ours{step}",
            ]
        else:
            break
    assert step > 20
    assert len(history(repo)) == 1 + 2 * (step + 1)


def test_a_turn_ahead_that_joins_is_not_merged_again(pair, repo):
    one, two = pair
    ahead = one.share({"a": "1"})
    two.folder.write({"b": "2"})
    assert two.merge_ahead(ahead) == ()
    assert two.folder.sh("git status --porcelain; cat a") == "A  b\n1"
    one.join("t1")
    two.join("t2")
    assert history(repo)[1:] == ["t1", "t2"]
    assert repo.sh(f"git show --format= --name-only {BRANCH}") == "b"


@pytest.mark.parametrize("edits", [{}, {"b": "edited", "c": "new"}])
def test_one_that_does_not_is_taken_out_with_none_of_the_workers_own_work(pair, repo, edits):
    one, two = pair
    own = {"b": "2", "same": "both wrote this"}
    two.folder.write(own)
    two.merge_ahead(one.share({"a": "1", "same": own["same"]}))
    two.join("t2", edits)
    names = repo.sh(f"git show --format= --name-only {BRANCH}").split()
    assert {name: repo.sh(f"git show {BRANCH}:{name}") for name in names} == own | edits
    assert two.folder.sh("git status --porcelain; git for-each-ref refs/turnkeep/aside") == ""


def test_work_that_is_set_aside_holds_no_turn_ahead(pair, repo):
    one, two = pair
    two.folder.write({"b": "2"})
    two.merge_ahead(one.share({"a": "1"}))
    for ref in two.branches.keep_work(GOAL, two.folder.root, ["b"]), two.start_afresh():
        assert repo.sh(f"git diff --name-only {BRANCH} {ref}") == "b"


def test_a_conflict_with_a_turn_ahead_changes_no_file(pair):
    one, two = pair
    two.folder.write({"same": "2"})
    assert two.merge_ahead(one.share({"a": "1", "same": "1"})) == ("same",)
    assert two.catch_up() == ()
    assert two.folder.sh("git status --porcelain; cat same") == "A  same\n2"


def test_a_turn_ahead_reaches_another_clone_in_its_pack(repo, home, scratch):
    repo.sh("git clone -q . ../other")
    clone = scratch.at(f"{scratch.root}/other")
    clone.sh("git config user.name Test; git config user.email test@example.invalid")
    one, two = Worker(repo, home, "one"), Worker(clone, home, "two")
    ahead = one.share({"a": "1"}, packed=True)
    assert two.merge_ahead(ahead._replace(pack=None))
    assert two.merge_ahead(ahead) == ()
    assert two.folder.sh("cat a") == "1"


def test_a_lock_has_one_holder_and_dies_with_it(home, environment):
    script = (
        "import sys, pathlib; from turnkeep.adapters.home import Home;"
        "from turnkeep.adapters.tree.branches import GitBranches;"
        "print(GitBranches(Home(pathlib.Path(sys.argv[1])), {}).take_lock('goal', 'tip', 0));"
        "sys.stdin.read()"
    )
    first, second = GitBranches(home, environment), GitBranches(home, environment)
    command = [sys.executable, "-uc", script, home.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"True\n"
        assert not first.take_lock(GOAL, "tip", 0.02)
        holder.kill()
    assert first.take_lock(GOAL, "tip", 0)
    assert first.take_lock(GOAL, "inner", 0)
    assert not second.take_lock(GOAL, "inner", 0)
    first.release_lock()
    assert not second.take_lock(GOAL, "tip", 0)
    first.release_lock()
    assert second.take_lock(GOAL, "tip", 0)


@pytest.fixture
def shared(repo, scratch):
    repo.sh("git clone -q --bare . ../shared.git; git remote add origin ../shared.git")
    scratch.sh("git clone -q shared.git clone")
    return scratch.at("shared.git")


def test_machines_that_race_through_a_remote_each_join_once(repo, scratch, shared):
    def work(folder, name):
        worker = Worker(folder, Home(scratch.path / name), name, Remote("origin", "team"))
        for number in range(3):
            assert worker.join(f"{name}{number}", {f"{name}{number}": "x"}) == ()

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, [repo, scratch.at("clone")], "ab"))
    assert sorted(history(shared, "team")) == ["a0", "a1", "a2", "b0", "b1", "b2", "start"]
    assert history(shared, "main") == ["start"]


def test_nothing_is_pushed_until_a_remote_is_named(repo, home, shared):
    Worker(repo, home, "one").join("t1", {"a": "1"})
    assert shared.sh("git for-each-ref --format='%(refname)'") == "refs/heads/main"
    Worker(repo, home, "one", Remote("origin", "team"))
    assert history(shared, "team") == ["start", "t1"]


def test_a_diverged_remote_is_never_forced(repo, home, scratch, shared):
    Worker(repo, home, "one").join("t1", {"a": "1"})
    scratch.at("clone").sh("git commit -q --allow-empty -m theirs; git push -q origin HEAD:team")
    with pytest.raises(BadInput, match="diverged"):
        Worker(repo, home, "one", Remote("origin", "team"))
    assert history(shared, "team") == ["start", "theirs"]


def test_a_refusing_or_missing_remote_is_named_and_nothing_joins(repo, home, shared):
    worker = Worker(repo, home, "one", Remote("origin", "team"))
    shared.write({"hooks/pre-receive": "#!/bin/sh\necho frozen; exit 1"}).sh("chmod +x hooks/*ive")
    with pytest.raises(BadInput, match="frozen"):
        worker.join("t1", {"a": "1"})
    assert history(repo) == ["start"]
    with pytest.raises(BadInput, match="nowhere"):
        Worker(repo, home, "one", Remote("nowhere", "team"))
    with pytest.raises(BadInput, match="cannot name"):
        Worker(repo, home, "one", Remote("origin", "a:b"))
