"""A Mac's file system, with `lexists` standing in for its blindness to case."""

import os
from unicodedata import normalize

import pytest

from turnkeep.adapters.checkpoints.store import GitCheckpoints
from turnkeep.adapters.machine import LocalMachine

TEST = "tests/test_app.py"


@pytest.fixture
def blind(monkeypatch):
    def lexists(path):
        folder, name = os.path.split(path)
        return os.path.isdir(folder) and name.lower() in map(str.lower, os.listdir(folder))

    monkeypatch.setattr(os.path, "lexists", lexists)


def breaches(tree, folder, seal):
    return {it.path: it.change for it in tree.breaches(folder.root, seal)}


@pytest.mark.usefixtures("blind")
def test_a_glob_covers_every_spelling_that_opens_the_same_file(tree, repo):
    seal = tree.seal(repo.root, ("pytest.ini", "café/**", "tests/**", "!tests/out/")).content
    other_forms = ["PYTEST.INI", normalize("NFD", "Café/a")]
    repo.write(dict.fromkeys([*other_forms, "tests/OUT/a", "src/new.py"], ""))
    assert breaches(tree, repo, seal) == dict.fromkeys(other_forms, "added")


def test_where_case_counts_another_spelling_is_another_file(tree, repo):
    seal = tree.seal(repo.root, ("pytest.ini",)).content
    assert breaches(tree, repo.write({"PYTEST.INI": ""}), seal) == {}


@pytest.mark.usefixtures("blind")
@pytest.mark.parametrize(("old", "new"), [(TEST, "tests/Test_app.py"), ("tests", "Tests")])
def test_a_protected_file_whose_case_changes_is_one_breach(tree, repo, old, new):
    seal = tree.seal(repo.root, (TEST,)).content
    assert breaches(tree, repo, seal) == {}
    repo.sh(f"mv {old} {new}")
    (breach,) = tree.breaches(repo.root, seal)
    assert (breach.path, breach.change) == (TEST, "changed")
    repo.sh(breach.restore.replace(old, new, 1))  # There, the old name would open it too.
    assert breaches(tree, repo, seal) == {}


@pytest.mark.usefixtures("blind")
def test_a_rename_that_only_changes_case_is_undone_and_not_deleted(repo, home, monkeypatch):
    old, new = "src/app.py", "src/App.py"
    port, listdir = GitCheckpoints(home, repo.environment), os.listdir

    def on_disk_as(name, other):
        """A second link, which no listing shows, opens the file by its other spelling."""
        repo.sh(f"ln -f {name} {other}")
        hidden = {os.path.basename(other)}
        monkeypatch.setattr(os, "listdir", lambda folder: list(set(listdir(folder)) - hidden))

    before = port.take("goal", repo.root, "t1", None)
    repo.sh(f"git mv {old} {new}; git commit -qm renamed")
    after = port.take("goal", repo.root, "t1", before)
    on_disk_as(new, old)
    made = port.differences("goal", before, after)
    assert port.read("goal", repo.root, [old, new]) == {old: None, new: made[new][1]}
    assert port.restore("goal", repo.root, after, before) == []
    on_disk_as(old, new)
    assert port.restore("goal", repo.root, after, before) == []
    assert (repo.path / new).exists()  # There, deleting this would have deleted both.
    port.commit_undo(repo.root, "t1", "Revert", [old, new])
    assert repo.sh("git ls-tree -r --name-only HEAD src") == old


@pytest.mark.usefixtures("blind")
def test_a_root_has_one_path_however_it_is_typed(repo, scratch, home):
    (scratch.path / "link").symlink_to(scratch.path)
    typed = scratch.path / "link" / repo.path.name.upper()
    assert LocalMachine(home).inspect_path(str(typed)).resolved == repo.root
