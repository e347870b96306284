"""Checkpoints of real trees, in each kind of place that a project can be."""

import os

import pytest

from turnkeep.adapters.checkpoints.objects import NOT_HELD
from turnkeep.adapters.checkpoints.store import GitCheckpoints
from turnkeep.adapters.tree.contents import LARGE_BYTES
from turnkeep.core.base.problem import Damaged

FILES = {".gitignore", "src/app.py", "tests/test_app.py", "tests/data/rows.csv"}


class Kept:
    def __init__(self, home, environment):
        self.port = GitCheckpoints(home, environment)
        self.objects = self.port.objects("goal")

    def take(self, folder, since=None, owner="t1"):
        return self.port.take("goal", folder.root, owner, since)

    def paths(self, checkpoint):
        return set(self.objects.entries(checkpoint))

    def read(self, checkpoint, path):
        return self.objects.run("cat-file", "blob", f"{checkpoint}:{path}")

    def changes(self, before, after):
        return {each["path"]: each["change"] for each in self.port.compare("goal", before, after)}


@pytest.fixture
def kept(home, environment):
    return Kept(home, environment)


def test_it_holds_what_is_not_ignored_and_touches_nothing(project, kept, scratch):
    project.write({"a.log": "", "build/out": "", "node_modules/x": "", "turnkeep.toml": ""})
    project.write({"cache/.gitignore": "*\n", "cache/x": ""})
    untouched = scratch.at("outer").snapshot()
    before = kept.take(project)
    assert kept.paths(before) == FILES
    assert kept.take(project) == kept.take(project, before) == before
    assert scratch.at("outer").snapshot() == untouched

    project.sh("echo 'answer = 42' > src/app.py; rm tests/data/rows.csv; echo new > new")
    project.sh("mv tests/test_app.py moved.py; chmod +x .gitignore; ln -s src link")
    after = kept.take(project, before)
    assert kept.changes(before, after) == {
        ".gitignore": "changed",
        "link": "added",
        "moved.py": "renamed",
        "new": "added",
        "src/app.py": "changed",
        "tests/data/rows.csv": "deleted",
    }
    assert kept.take(project) == kept.take(project, before) == after


def test_a_private_file_stays_out_after_the_agent_rewrites_the_rules(project, kept):
    project.write({"private.log": "mine", "own/.gitignore": "*\n", "own/notes": "mine"})
    first = kept.take(project)
    project.sh("echo src/ > .gitignore; rm own/.gitignore; echo 1 >> src/app.py; touch src/new")
    second = kept.take(project, first)
    assert kept.changes(first, second) == {".gitignore": "changed", "src/app.py": "changed"}
    assert kept.take(project, second) == second
    assert not {"private.log", "own/notes"} & kept.paths(kept.take(project))


def test_an_ignored_file_enters_only_by_the_persons_choice(repo, kept):
    first = kept.take(repo.write({"a.log": "", "build/b": ""}))
    repo.sh("git add -f a.log")
    assert kept.take(repo, first) == first
    repo.sh("echo '*.log' > .gitignore")
    assert kept.paths(kept.take(repo)) == FILES | {"a.log", "build/b"}


def test_no_setting_attribute_or_hook_changes_the_bytes(repo, kept, environment):
    repo.write({".gitattributes": "* text eol=lf ident filter=upper\n", "dos": "a\r\n$Id: 1 $\r\n"})
    repo.sh("git config --global filter.upper.clean 'touch ran; tr a-z A-Z'")
    repo.sh("git config --global core.autocrlf true; git config --global core.fileMode false")
    repo.sh("git config --global core.fsmonitor 'touch ran'")
    assert kept.read(kept.take(repo), "dos") == "a\r\n$Id: 1 $\r\n"
    assert not (repo.path / "ran").exists()


def test_nested_repositories_and_submodules_are_held_as_files(repo, kept, scratch):
    scratch.at("library").write({"lib.py": "1"}).committed()
    repo.sh("git submodule -q add ../library vendor")
    repo.at("app").write({"main.py": "1", ".gitignore": "out\n", "out": ""}).sh("git init -q")
    before = kept.take(repo)
    inner = {".gitmodules", "vendor/lib.py", "app/main.py", "app/.gitignore"}
    assert kept.paths(before) == FILES | inner
    repo.write({"vendor/lib.py": "2", "app/new.py": ""})
    changes = kept.changes(before, kept.take(repo, before))
    assert changes == {"vendor/lib.py": "changed", "app/new.py": "added"}


def test_any_name_and_any_change_of_kind(project, kept):
    names = {'a "b"', "new\nline", "日本語", "-x", ":(top)*", "git~1"}
    before = kept.take(project.write(dict.fromkeys(names, "x")))
    assert kept.paths(before) == FILES | names
    project.sh("mv tests other; ln -s other tests; rm src/app.py; mkfifo pipe")
    project.write({"src/app.py/inner": ""})
    moved = {"tests", "other/test_app.py", "other/data/rows.csv", "src/app.py/inner"}
    assert kept.paths(kept.take(project, before)) == {".gitignore"} | moved | names


def test_a_large_file_is_recorded_by_size_and_hash(plain, kept):
    large = plain.write({"large": "small at first"}).path / "large"
    small = kept.take(plain)
    os.truncate(large, LARGE_BYTES + 1)
    before = kept.take(plain, small)
    assert kept.read(before, "large").startswith(f"{NOT_HELD}{LARGE_BYTES + 1} sha256:")
    assert kept.take(plain, before) == before
    with large.open("r+b") as file:
        file.write(b"S")
    assert kept.changes(before, kept.take(plain, before)) == {"large": "changed"}


def test_many_files_at_once_are_held_byte_for_byte(plain, kept, scratch):
    files = {f"many/{number}": f"{number}\r\n" * number for number in range(300)}
    checkpoint = kept.take(plain.write(files | {".gitattributes": "* text\n"}))
    copy = scratch.at("copy")
    assert kept.objects.write_files(checkpoint, copy.path, files) == []
    assert {f"many/{p.name}": p.read_bytes().decode() for p in copy.path.glob("*/*")} == files


def test_a_crash_in_the_store_costs_nothing(plain, kept):
    before = kept.take(plain)
    (index,) = kept.objects.folder.glob("trees/*.index")
    index.write_bytes(b"torn")
    index.with_suffix(".index.lock").touch()
    assert kept.take(plain, before) == before


def test_without_git_there_is_none_and_a_store_that_cannot_be_written_says_so(plain, home, kept):
    assert Kept(home, {"PATH": "/nowhere"}).take(plain) is None
    (kept.objects.folder / "kept" / "t1").touch()
    with pytest.raises(Damaged, match="free space"):
        kept.take(plain)
