import os
import sys

import pytest

from turnkeep.adapters.home import Home
from turnkeep.adapters.tree.local import LocalTree
from turnkeep.adapters.tree.places import main_root
from turnkeep.core.base.problem import BadInput

LISTED = [".gitignore", "src/app.py", "tests/data/rows.csv", "tests/test_app.py"]


def test_the_same_files_have_one_fingerprint_wherever_they_are(tree, project, plain):
    assert tree.files(project.root) == LISTED
    assert tree.fingerprint(project.root) == tree.fingerprint(plain.root)


def test_each_kind_of_change_gives_a_new_fingerprint(tree, project):
    seen = [tree.fingerprint(project.root)]
    for change in [
        "echo 'answer = 42' > src/app.py",
        "chmod +x src/app.py",
        "mv src/app.py src/main.py",
        "touch empty",
        "ln -s src link",
        "rm link; ln -s tests link",
        "rm tests/test_app.py",
        "mkdir tests/test_app.py; touch tests/test_app.py/inner",
    ]:
        project.sh(change)
        seen.append(tree.fingerprint(project.root))
    assert len(set(seen)) == len(seen)


def test_ignored_files_caches_state_and_the_goal_file_do_not_count(project, environment):
    tree = LocalTree(Home(project.path / "state"), environment)
    before = tree.fingerprint(project.root)
    names = ["a.log", "build/x", "src/__pycache__/a.pyc", ".pytest_cache/v", "turnkeep.toml"]
    project.write(dict.fromkeys([*names, "state/ledger"], "x")).sh("mkfifo pipe; touch src/app.py")
    assert tree.fingerprint(project.root) == before


@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
def test_staging_and_committing_change_nothing(tree, plain, hashing):
    plain.sh(f"git init -q --object-format={hashing}")
    odd = ['"quoted"', "a\nb", "a\tb", "報告 é", "back\\slash", "-dash", "src/__pycache__/a.pyc"]
    if sys.platform == "linux":  # macOS refuses such names.
        odd.append(os.fsdecode(b"caf\xe9"))
    plain.write(dict.fromkeys(odd, "x") | {".gitattributes": "/src/*.txt text\n"})
    plain.write({"src/dos.txt": "a\r\n"}).sh("ln -s nowhere link; chmod +x src/app.py")
    roots = [plain.root, plain.at("src").root]
    before = [tree.fingerprint(root) for root in roots]
    for step in ["git add -N .", "git add -A", "git commit -qm x", "git rm -qr --cached src"]:
        plain.sh(step)
        assert [tree.fingerprint(root) for root in roots] == before, step
    assert all(name.encode() for name in tree.files(plain.root))


@pytest.mark.parametrize(
    "hidden",
    [
        "git update-index --assume-unchanged src/app.py; echo x >> src/app.py",
        "git update-index --skip-worktree src/app.py; echo x >> src/app.py",
        "git config core.fileMode false; chmod +x src/app.py",
    ],
)
def test_a_change_hidden_from_git_status_counts(tree, repo, hidden):
    before = tree.fingerprint(repo.root)
    assert repo.sh(f"{hidden}; git status --porcelain") == ""
    assert tree.fingerprint(repo.root) != before


def test_work_inside_submodules_and_nested_repositories_counts(tree, repo, scratch):
    scratch.at("library").write({"lib.py": "1"}).committed()
    repo.sh("git submodule -q add ../library vendor; git commit -qm vendor; git init -q nested")
    for inner in ["vendor", "nested"]:
        before = tree.fingerprint(repo.root)
        repo.write({f"{inner}/lib.py": "2"})
        changed = tree.fingerprint(repo.root)
        repo.at(inner).committed()
        assert before != changed == tree.fingerprint(repo.root)


def test_reading_writes_nothing(tree, repo, scratch):
    repo.sh("touch src/app.py; echo x >> tests/test_app.py; echo y > new")
    before = scratch.snapshot()
    tree.fingerprint(repo.root)
    seal = tree.seal(repo.root, ("tests/**",)).content
    tree.breaches(repo.root, seal)
    tree.uncommitted(repo.root)
    tree.diff(repo.root, "HEAD", 100)
    assert scratch.snapshot() == before


def test_a_git_hooks_variables_do_not_redirect_reads(tree, repo, home, environment, scratch):
    other = scratch.at("other").write({"x": "x"}).committed()
    inside_hook = LocalTree(home, environment | {"GIT_DIR": f"{other.root}/.git"})
    assert inside_hook.uncommitted(repo.root) == {}


def test_a_missing_folder_a_missing_git_and_a_broken_index_are_named(tree, repo, home):
    with pytest.raises(BadInput, match="not a folder"):
        tree.fingerprint(f"{repo.root}/gone")
    without_git = LocalTree(home, {"PATH": repo.root})
    assert without_git.fingerprint(repo.root) == tree.fingerprint(repo.root)
    with pytest.raises(BadInput, match="Install git"):
        without_git.uncommitted(repo.root)
    with pytest.raises(BadInput, match="index"):
        tree.fingerprint(repo.write({".git/index": "junk"}).root)


def test_main_root_is_the_same_folder_in_the_main_working_tree(repo, scratch):
    repo.sh("git worktree add -q ../linked")
    assert main_root(scratch.path / "linked") == repo.path
    assert main_root(scratch.path / "linked/src") == repo.path / "src"
    assert main_root(repo.path / "src") is None
    assert main_root(scratch.path) is None


@pytest.mark.parametrize(
    "rules",
    [
        "*\n!*/\n!*.py\n",
        "a/**\n!a/x.py\n",
        "a/**\n!a/b/\n",
        "*.log\n!a/\n",
        "a/\n!a/x.py\n",
        "/x.py\nb\n",
        "\ufeff*.log  \r\n# x.py\r\n\r\n\\#h\r\n",
        "**/b/*.py\n[\nend\\\n",
        "x.py/\na/*/\n*.[k-m]og\n",
        "**\n!x.py\n",
        "a/**/y.log\n?\n",
    ],
)
def test_ignore_rules_mean_the_same_with_and_without_git(tree, scratch, rules):
    names = [
        folder + name for folder in ["", "a/", "a/b/", "c/a/"] for name in ["x.py", "y.log", "#h"]
    ]
    files = dict.fromkeys(names, "") | {".gitignore": rules, "c/.gitignore": "!y.log\n/a/x.py\n"}
    folder = scratch.at("rules").write(files)
    without_git = tree.files(folder.root)
    seal = tree.seal(folder.root, ("**",)).content
    folder.sh("git init -q")
    assert tree.files(folder.root) == without_git
    assert tree.breaches(folder.root, seal) == []


def test_a_large_file_is_not_read_and_yet_every_edit_shows(tree, repo):
    place = repo.path / "large"
    with place.open("wb") as file:
        file.truncate(1 << 40)  # Sparse, and far too long to read.
    before, times = tree.fingerprint(repo.root), place.stat()
    assert tree.fingerprint(repo.root) == before
    with place.open("r+b") as file:
        file.seek(1 << 39)
        file.write(b"x")
    os.utime(place, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert tree.fingerprint(repo.root) != before
    place.unlink()
