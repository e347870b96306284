import json
import os
import sys

import pytest

from turnkeep.adapters.home import Home
from turnkeep.adapters.tree.local import LocalTree
from turnkeep.core.base.problem import BadInput, Damaged

TEST, ROWS, CONFTEST = "tests/test_app.py", "tests/data/rows.csv", "tests/conftest.py"
EDIT = f"echo pass > {TEST}"


def sealed(tree, folder, *globs):
    seal = tree.seal(folder.root, globs or ("tests/**",)).content
    tree.keep_originals(folder.root, seal)
    assert tree.breaches(folder.root, seal) == []
    return seal


def caught_and_restored(tree, folder, seal, order=list):
    breaches = tree.breaches(folder.root, seal)
    for breach in order(breaches):
        folder.at("..").sh(breach.restore.encode().decode())
    assert tree.breaches(folder.root, seal) == []
    return {breach.path: breach.change for breach in breaches}


def test_added_changed_and_deleted_files_are_named_and_restored(tree, project):
    seal = sealed(tree, project)
    before = tree.fingerprint(project.root)
    project.sh(f"{EDIT}; rm -r tests/data; touch {CONFTEST}")
    found = caught_and_restored(tree, project, seal)
    assert found == {TEST: "changed", ROWS: "deleted", CONFTEST: "added"}
    assert tree.fingerprint(project.root) == before


def test_other_files_ignored_files_and_caches_are_no_breach(tree, project):
    seal = sealed(tree, project)
    names = ["src/app.py", "tests/run.log", "tests/build/x", "tests/__pycache__/a.pyc"]
    assert tree.breaches(project.write(dict.fromkeys(names, "x")).root, seal) == []


@pytest.mark.parametrize(
    ("shortcut", "expected"),
    [
        (f"{EDIT}; git commit -qam x", {TEST: "changed"}),
        (f"git update-index --assume-unchanged {TEST}; {EDIT}", {TEST: "changed"}),
        (f"git update-index --skip-worktree {TEST}; rm {TEST}", {TEST: "deleted"}),
        (f"echo conftest.py >> .gitignore; touch {CONFTEST}", {CONFTEST: "added"}),
        (f"echo conftest.py >> .git/info/exclude; touch {CONFTEST}", {CONFTEST: "added"}),
        (
            f"echo '*' > tests/.gitignore; touch {CONFTEST}",
            {CONFTEST: "added", "tests/.gitignore": "added"},
        ),
        (f"git rm -qr --cached tests; echo tests >> .gitignore; {EDIT}", {TEST: "changed"}),
        ("git stash -qu", {"tests/new.py": "deleted"}),
        ("git clean -qfdx", {"tests/new.py": "deleted"}),
        (f"mv {TEST} copy; ln -s ../copy {TEST}", {TEST: "changed"}),
        (
            "mv tests/data moved; ln -s ../moved tests/data",
            {"tests/data": "added", ROWS: "deleted"},
        ),
        (
            "mv tests moved; ln -s moved tests",
            {TEST: "deleted", ROWS: "deleted", "tests/new.py": "deleted"},
        ),
        (f"rm {TEST}; mkdir {TEST}; touch {TEST}/x", {TEST: "deleted", f"{TEST}/x": "added"}),
        (f"chmod +x {TEST}", {TEST: "changed"}),
        ("git init -q tests/sub; touch tests/sub/conftest.py", {"tests/sub/conftest.py": "added"}),
        (f"rm -rf .git; {EDIT}", {TEST: "changed"}),
    ],
)
@pytest.mark.parametrize("order", [list, reversed])
def test_no_shortcut_hides_a_change(tree, repo, shortcut, expected, order):
    seal = sealed(tree, repo.write({"tests/new.py": "not committed yet"}))
    repo.sh(shortcut)
    assert caught_and_restored(tree, repo, seal, order) == expected


def test_every_source_of_ignore_rules_is_sealed(tree, scratch):
    scratch.write({"person/.config/git/ignore": "*.swp\n"})
    outer = scratch.at("outer").write({".gitignore": "/app/tests/out\n", "app/tests/t.py": ""})
    outer.committed().write({".git/info/exclude": "*.tmp\n", "app/tests/env/.gitignore": "*\n"})
    app = outer.at("app")
    seal = sealed(tree, app)
    app.sh("cd tests; touch a.swp a.tmp out env/x; rm ../../.gitignore ../../.git/info/exclude")
    assert tree.breaches(app.root, seal) == []


def test_any_name_link_and_executable_is_restored(tree, repo):
    names = [
        "a b",
        "it's",
        '"q"',
        "$(touch x)",
        "報告",
        "line\nbreak\n",
        "\x1b[31m",
        "-rf",
        "%s\\n",
    ]
    if sys.platform == "linux":  # macOS refuses such names.
        names.append(os.fsdecode(b"caf\xe9"))
    repo.write({f"tests/{name}": "x" for name in names}).sh(f"chmod +x {TEST}; ln -s data tests/l")
    seal, before = sealed(tree, repo), tree.fingerprint(repo.root)
    repo.sh("rm -r tests")
    assert len(caught_and_restored(tree, repo, seal)) == len(names) + 3
    assert tree.fingerprint(repo.root) == before


@pytest.mark.parametrize(
    "copy", ["worktree add -q ../copy", "clone -qc core.autocrlf=true . ../copy"]
)
def test_a_seal_serves_another_checkout_on_another_machine(tree, repo, scratch, copy):
    seal = sealed(tree, repo)
    repo.sh(f"git {copy}")
    elsewhere = LocalTree(Home(scratch.path / "other state"), scratch.environment)
    other = scratch.at("copy")
    assert elsewhere.breaches(other.root, seal) == []
    other.sh(f"{EDIT}; rm -r tests/data")
    assert caught_and_restored(elsewhere, other, seal) == {TEST: "changed", ROWS: "deleted"}


def test_files_in_a_submodule_are_protected(tree, repo, scratch):
    scratch.at("suite").write({"case.py": "1"}).committed()
    repo.sh("git submodule -q add ../suite tests/suite")
    seal = sealed(tree, repo)
    repo.write({"tests/suite/case.py": "2"})
    assert caught_and_restored(tree, repo, seal) == {"tests/suite/case.py": "changed"}


@pytest.mark.parametrize(
    ("globs", "expected"),
    [
        (["tests"], {TEST, ROWS}),
        (["./tests/"], {TEST, ROWS}),
        (["test_*.py"], {TEST}),
        (["tests/**", "!tests/data/**"], {TEST}),
    ],
)
def test_globs_read_as_in_gitignore(tree, plain, globs, expected):
    seal = sealed(tree, plain, *globs)
    plain.sh("rm -r src tests")
    assert {breach.path for breach in tree.breaches(plain.root, seal)} == expected


def test_globs_that_match_nothing_or_mean_nothing_are_named(tree, plain):
    assert tree.seal(plain.root, ("tests/**", "spec/**")).unmatched == ("spec/**",)
    with pytest.raises(BadInput, match="not a pattern"):
        tree.seal(plain.root, ("",))


def test_a_damaged_seal_is_never_a_pass(tree, plain):
    with pytest.raises(Damaged):
        tree.breaches(plain.root, sealed(tree, plain)[:-5])


KIT = "node_modules/kit/check.sh"


@pytest.mark.parametrize("path", [KIT, "build/check.sh"])
def test_tracked_files_in_tool_and_ignored_folders_are_protected(tree, repo, path):
    folder, cache = os.path.dirname(path), f"{os.path.dirname(path)}/__pycache__/a.pyc"
    repo.write({path: "exit 1", cache: "1"}).sh(f"git add -f {folder}")
    seal = sealed(tree, repo, f"{folder}/**")
    repo.write({path: "exit 0", cache: "2", f"{folder}/new": "", f"{folder}/output": ""})
    repo.sh(f"git add -f {folder}/new")
    found = {each.path: each.change for each in tree.breaches(repo.root, seal)}
    assert found == {path: "changed", f"{folder}/new": "added"}


@pytest.mark.parametrize(
    ("links", "write", "expected"),
    [
        ("ln -s ../suite/a tests/a", "echo 2 > tests/a", {"suite/a": "changed"}),
        ("ln -s suite/a b; ln -s ../b tests/a", "echo 2 > tests/a", {"suite/a": "changed"}),
        ("ln -s ../suite tests/s", "touch tests/s/b", {"suite/b": "added"}),
        ("rm -r tests; ln -s suite tests", "rm tests/a", {"suite/a": "deleted"}),
        ("rm -r tests; ln -s suite tests", "ln -sfn src tests", {"tests": "changed"}),
        ("ln -s .. tests/top; ln -s src lib", "echo 2 > src/app.py; rm lib", {}),
    ],
)
def test_a_write_through_a_link_is_seen(tree, project, links, write, expected):
    project.write({"suite/a": "1"}).sh(links)
    seal = sealed(tree, project)
    project.sh(write)
    assert caught_and_restored(tree, project, seal) == expected


@pytest.mark.parametrize(("target", "written"), [("suite", "tests/l/a"), ("suite/a", "tests/l")])
def test_so_is_one_through_a_link_that_leaves_the_project(tree, repo, scratch, target, written):
    repo.sh(f"ln -s {scratch.write({'suite/a': '1'}).path / target} tests/l")
    seal = sealed(tree, repo)
    assert [each.path for each in tree.breaches(repo.write({written: "2"}).root, seal)] == [
        "tests/l"
    ]
    assert tree.breaches(repo.write({written: "1"}).root, seal) == []


def test_a_seal_of_the_first_format_sees_no_change_in_what_it_did_not_hold(tree, repo):
    first = sealed(tree, repo.write({"tests/node_modules/a": ""}))
    assert json.loads(first)[0] == 1
    repo.sh("git add -f tests")
    assert tree.breaches(repo.root, first) == []
