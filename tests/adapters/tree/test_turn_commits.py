"""Whole turns with `commit = true`, on real git."""

import itertools
import sys

import pytest
from attrs import evolve

from support.crashes import crash, effects_of, lasting
from support.goals import events, refused, spent
from support.repository import GitRig
from turnkeep.core.model.turns import Turn
from turnkeep.core.ports.ledger import Write
from turnkeep.core.rules.commits import left_out, ownership
from turnkeep.interpreter.live import Interpreter

ODD = ["a b", "it's", 'a"b', "a\nb", "-x", "*", ":(top)x", "данные", "\udcff"]
JUNK = "echo A=1 > .env; echo x > nohup.out; head -c 10485761 /dev/zero > dump"
PRE_COMMIT = """
repos:
- repo: local
  hooks:
  - {id: tidy, name: tidy, language: system, files: ^app$, entry: sh tidy}
  - {id: debug, name: no debug lines, language: pygrep, entry: DEBUG, files: ^app$}
"""


def subjects(repo):
    return repo.sh("git log --format=%s").split("\n")


def test_junk_is_left_out_and_named_even_if_it_is_staged(repo):
    rig = GitRig(repo, commit_allow=["*.pem"], commit_message="feat: {summary}")
    key = "echo '-----BEGIN PRIVATE KEY-----' | tee key > test.pem"
    said = rig.work(f"touch app; {JUNK}; {key}; git add -A", summary="Add the app")
    assert (said["result"], rig.committed()) == ("done", {"app", "test.pem"})
    assert subjects(repo) == ["feat: Add the app", "start"]
    assert rig.left_out == {
        ".env": left_out.SECRET,
        "key": left_out.SECRET,
        "nohup.out": left_out.LOG,
        "dump": left_out.TOO_LARGE,
    }
    assert all(name in events(rig, "left_out")[0].text for name in rig.left_out)
    assert repo.sh("git status --porcelain") == "?? .env\n?? dump\n?? key\n?? nohup.out"


def test_the_list_of_what_is_left_out_is_bounded_and_current(repo):
    rig = GitRig(repo, todos=["one", "app"])
    rig.work("touch one; for n in $(seq 150); do touch $n.env; done")
    assert len(rig.left_out) == 100
    assert "and 130 more" in events(rig, "left_out")[0].text
    rig.work("touch app; rm *.env")
    assert rig.left_out == {}


def test_odd_names_are_committed_spared_and_left_out_like_any_other(repo):
    repo.write({f"mine/{name}": "mine" for name in ODD})
    rig = GitRig(repo)
    rig.next()
    repo.write({f"{name}{end}": "new" for name in ODD for end in ("", ".env")} | {"app": ""})
    assert rig.done()["result"] == "done"
    assert rig.committed() == {"app", *ODD}
    assert len(rig.left_out) == len(ODD)
    assert all(repo.read(f"{name}.env") == "new" for name in ODD)


@pytest.mark.parametrize(
    ("script", "named"),
    [
        ("git reset -q --hard; git clean -fdq", {"draft", "src/app.py"}),
        ("git add draft src; git commit -qm 'My own'", set()),
        ("mv draft moved", set()),
    ],
)
def test_the_persons_work_that_a_turn_discards_is_named_and_stays_named(repo, script, named):
    repo.write({"draft": "mine", "src/app.py": "mine too"})
    rig = GitRig(repo, todos=["one", "app"])
    rig.work(f"{script}; touch one")
    rig.work("touch app")
    assert {path for path, why in rig.left_out.items() if why == ownership.DISCARDED} == named


def test_an_ignored_file_stays_the_persons_after_the_rule_has_gone(repo):
    repo.write({"build/settings": "mine"})
    rig = GitRig(repo, todos=["one", "app"])
    rig.work("echo out/ > .gitignore; mkdir out; touch one out/x; git add -f build")
    assert set(rig.left_out) == {"build/settings", "out/x"}
    rig.work("echo more >> build/settings; touch app")
    assert rig.committed() == {".gitignore", "one", "app"}
    assert set(rig.left_out) == {"build/settings", "out/x"}


@pytest.mark.parametrize(
    ("before", "first", "second"),
    [
        ("", "git stash -uq", "git stash pop -q; echo more >> draft"),
        ("", "git stash -uq; git stash pop -q", ":"),
        ("git stash -uq", ":", "git stash pop -q"),
        ("", ":", "mv draft moved"),
    ],
)
def test_the_persons_files_stay_theirs(repo, before, first, second):
    repo.write({"draft": "mine", "src/app.py": "mine too"}).sh(before)
    rig = GitRig(repo, todos=["one", "app"])
    rig.work(f"{first}; touch one")
    rig.work(f"{second}; touch app")
    assert rig.committed() == {"one", "app"}


def test_the_agents_own_stash_is_its_work(repo):
    rig = GitRig(repo, todos=["one", "app"])
    rig.work("echo half > lib; git stash -uq; touch one")
    rig.work("git stash pop -q; touch app")
    assert rig.committed() == {"one", "app", "lib"}


def test_work_in_the_persons_file_or_outside_the_goals_folder_is_named(repo):
    repo.write({"src/draft": "mine", "diary": "mine"})
    rig = GitRig(repo.at("src"))
    rig.work("touch app ../elsewhere; echo more >> draft")
    assert rig.committed() == {"src/app"}
    assert rig.left_out == {"draft": ownership.SHARED, "../elsewhere": ownership.REASONS["outside"]}


def test_what_a_turns_check_writes_is_nobodys_until_the_agent_changes_it(repo):
    check = "echo $$ > report; test -f notes || echo 1 > notes; test -f app"
    rig = GitRig(repo, check)
    rig.add_todo("First", check=check)
    rig.work("touch app")
    assert (rig.committed(), rig.left_out["report"]) == ({"app"}, ownership.BY_CHECK)
    rig.add_todo("More")
    rig.work("echo 2 > notes")
    assert rig.committed() == {"app", "notes"}


COMMIT_APP = "touch app; git add app; git commit -qm mine"


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("git switch -qc side; touch app", "branch side is checked out"),
        (f"git switch -qc side; {COMMIT_APP}", "branch side is checked out"),
        ("git switch -q old; touch app", "branch old is checked out"),
        (f"git switch -q --detach HEAD~; {COMMIT_APP}", "HEAD is detached"),
        ("git merge -q --no-ff --no-commit old; touch app", "merge is unfinished"),
        ("git reset -q --hard HEAD~; touch app", "no longer holds"),
        ("touch app; git add app; git commit -q --amend -m new", "no longer holds"),
        ("touch app .env; git add app .env; git commit -qm mine", "may not: .env"),
        ("touch app; git add -A; git commit -qm mine", "may not: draft"),
        ("touch app; git init -q lib; touch lib/x", "the work in lib"),
        (f"touch app; git init -q lib; cd lib; {COMMIT_APP}; cd ..; git add lib", "work in lib"),
        ("touch app; git update-index --skip-worktree src/app.py; echo > src/app.py", "src/app.py"),
    ],
)
def test_a_repository_left_astray_fails_with_the_command_that_repairs_it(repo, script, said):
    repo.sh("git switch -qc old; touch old; git add old")
    repo.sh("GIT_COMMITTER_DATE=2001-01-01T00:00:00 git commit -qm old; git switch -q main")
    rig = GitRig(repo.write({"draft": "mine"}), todos=["one", "app"])
    rig.work("touch one")
    failed = rig.work(script)
    assert said in failed["check"]["summary"]
    rig.repair(failed)
    assert rig.done()["result"] == "done"
    assert {"one", "app"} <= rig.committed("main")
    assert not {"draft", ".env", "old", "lib"} & rig.committed("main")
    assert repo.sh("git status --porcelain | grep -v .env; cat draft") == "?? draft\nmine"


def test_honest_commits_by_the_agent_and_by_the_person_pass(repo):
    rig = GitRig(repo.write({"draft": "mine"}))
    said = rig.work(f"git add draft; git commit -qm person; {COMMIT_APP}; touch more")
    assert (said["result"], len(subjects(repo))) == ("done", 4)


def test_failing_a_turn_does_not_make_a_detached_head_the_new_start(repo):
    rig = GitRig(repo, todos=["app"], attempts=1)
    assert rig.work("git switch -q --detach; touch app")["result"] == "failed"
    assert rig.work(":")["result"] == "failed"
    assert rig.work("git switch -q main")["result"] == "done"
    assert rig.committed("main") == {"app"}


def test_the_persons_unfinished_merge_opens_no_turn(repo):
    rig = GitRig(repo, todos=["app"])
    repo.sh("git switch -qc side; git commit -q --allow-empty -m side; git switch -q main")
    repo.sh("git merge -q --no-ff --no-commit side")
    with refused("git_operation_unfinished", 2):
        rig.next()


@pytest.mark.parametrize(
    ("before", "script", "passes"),
    [
        (":", "echo 3 > sub/lib", False),
        (":", "cd sub; echo 3 > lib; git commit -qam local", False),
        ("git submodule -q deinit -f sub", "echo 3 > sub/lib", False),
        ("echo mine > sub/lib", "touch sub/more", False),
        ("echo mine > sub/lib", ":", True),
        (":", "mkdir sub/__pycache__; touch sub/__pycache__/x", True),
        (":", "git -C sub checkout -q HEAD~", True),
    ],
)
def test_work_in_a_submodule_fails_unless_a_clone_would_get_it(
    repo, scratch, before, script, passes
):
    scratch.at("library").write({"lib": "1"}).committed().sh("echo 2 > lib; git commit -qam two")
    repo.sh(f"git submodule -q add ../library sub; git commit -qm sub; {before}")
    said = GitRig(repo).work(f"touch app; {script}")
    assert said["state"] == ("settled" if passes else "writeback_required")
    assert passes or "the work in sub" in said["check"]["summary"]


def test_the_pre_commit_tool_refuses_and_rewrites(repo):
    tidy = 'tr -d " " < app > .git/tidy; cmp -s app .git/tidy || cp .git/tidy app'
    repo.write({".pre-commit-config.yaml": PRE_COMMIT, "tidy": tidy})
    repo.sh(f"git add -A; git commit -qm hooks; {sys.executable} -m pre_commit install")
    rig = GitRig(repo.write({"src/app.py": "mine\n"}), todos=["app"])
    assert "no debug lines" in rig.work("echo DEBUG > app")["check"]["tail"]
    checks = len(rig.world.shell.ran)
    assert rig.work("echo a b > app")["result"] == "done"
    assert len(rig.world.shell.ran) == checks + 2
    assert repo.sh("git show HEAD:app; git status --porcelain") == "ab\n M src/app.py"
    assert (len(subjects(repo)), repo.read("src/app.py")) == (3, "mine\n")


@pytest.mark.parametrize("stages", ["git add app", ":"])
def test_what_a_passing_hook_rewrites_is_checked_and_is_in_the_one_commit(repo, stages):
    repo.hook("pre-commit", f"grep -q keep app || echo tidy > app; {stages}")
    rig = GitRig(repo, "grep -q good app")
    assert "outcome:app failed" in rig.work("echo good > app")["check"]["summary"]
    assert subjects(repo) == ["start"]
    repo.hook("pre-commit", f"echo good tidy > app; {stages}")
    assert rig.work("echo good > app")["result"] == "done"
    assert (repo.sh("git show HEAD:app"), len(subjects(repo))) == ("good tidy", 2)


def test_a_hook_that_never_rests_fails_the_attempt(repo):
    repo.hook("pre-commit", "echo again >> app")
    assert "at every commit" in GitRig(repo).work("touch app")["check"]["summary"]
    assert subjects(repo) == ["start"]


def test_a_turn_that_opened_under_the_first_format_settles(repo):
    rig = GitRig(repo.write({"draft": "mine"}), todos=["app"])
    rig.next()

    class FirstFormat(Interpreter):
        def perform(self, effect):
            answer = super().perform(effect)
            return evolve(answer, repository=None) if isinstance(answer, Turn) else answer

    rig.make_interpreter = FirstFormat
    assert rig.work("touch app .env")["result"] == "done"
    assert rig.committed() == {"app"}


def test_after_a_crash_at_any_effect_the_same_command_commits_once(repo):
    repo.hook("pre-commit", "echo tidy > app; git add app")
    numbers = itertools.count()

    def ready():
        copy = f"../copy{next(numbers)}"
        repo.sh(f"cp -R . {copy}")
        rig = GitRig(repo.at(copy).write({"draft": "mine"}), todos=["app"])
        rig.next()
        rig.folder.sh("touch app; echo A=1 > .env")
        return rig

    for at, where in enumerate(effects_of(ready(), GitRig.done)):
        if not lasting(where) or isinstance(where, Write):  # That goes with its transaction.
            continue
        crash(rig := ready(), GitRig.done, at, after=True)
        assert rig.done()["result"] == "done", where
        seen = rig.folder.sh("git log --format=%s; git show HEAD:app; git status -s; cat .env")
        assert seen == "Make app\nstart\ntidy\n?? .env\n?? draft\nA=1", where
        assert spent(rig.status()) == 1, where
