"""Copies of real trees, which leave the original as it was."""

import os
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
from hatchling.builders.wheel import WheelBuilder

from turnkeep.adapters.checkpoints.copies import GitCopies
from turnkeep.adapters.checkpoints.store import GitCheckpoints
from turnkeep.adapters.home import Home
from turnkeep.adapters.tree.contents import LARGE_BYTES
from turnkeep.adapters.tree.names import shown
from turnkeep.core.base.problem import Damaged
from turnkeep.core.ports.copies import KeepFiles, LayOver, MakeCopy, UnpackCheckpoint

ODD = ["a b", "new\nline", '"quoted', "back\\slash", "-dash", "é", "*"]
if sys.platform == "linux":  # macOS refuses a name that is not UTF-8.
    ODD.append(os.fsdecode(b"\xff"))


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def snapshot(folder):
    return {
        str(path.relative_to(folder)): (
            path.lstat().st_mode,
            os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in folder.rglob("*")
    }


def links(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_symlink()}


class Bench:
    def __init__(self, folder):
        self.folder, self.home = folder, Home(folder / "state")
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        write(folder, {".gitconfig": "[user]\nname = A\nemail = a@example.com\n"})
        files = {".gitignore": ".venv/\nbuild/\n*.log\n", "src/app.py": "", "tests/test_a.py": "a"}
        self.root = write(folder / "project", files)

    @property
    def port(self):
        return GitCopies(self.home, self.environment)

    def run(self, folder, *command, environment=()):
        variables = self.environment | dict(environment)
        return subprocess.check_output(command, cwd=folder, env=variables, text=True).strip()

    def commit(self):
        self.run(self.root, "sh", "-c", "git init -q && git add -A && git commit -qm one")

    def make(self, root=None, name="one", linked=True, **options):
        root = str(root or self.root)
        checkpoint = GitCheckpoints(self.home, self.environment).take("g", root, "t1", None)
        self.copy = self.port.make("g", MakeCopy(root, checkpoint, name, linked, **options))
        return Path(self.copy.root)

    def keep(self, folder, paths=None, base=None):
        return self.port.keep_files("g", KeepFiles(str(folder), paths, "exam", base))

    def lay(self, copy, files, paths=None):
        layer = write(self.folder / "layer", files)
        self.port.lay_over("g", LayOver(str(copy), self.keep(layer), paths))


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path.resolve())


def test_kept_files_come_back_exactly_on_another_machine(bench):
    files = dict.fromkeys(ODD, "a\r\n") | {".gitattributes": "* text", ".gitignore": "*"}
    held = write(bench.folder / "held", files | {"large": "x" * (LARGE_BYTES + 1)})
    (held / "a b").chmod(0o755)
    (held / "é").chmod(0o600)
    (held / "link").symlink_to("nowhere")
    expected = snapshot(held)
    checkpoint = bench.keep(write(held, {".git/config": "", "__pycache__/a.pyc": ""}))
    packed = bench.port.pack("g", checkpoint)
    bench.home = Home(bench.folder / "other")
    assert not bench.port.has("g", checkpoint)
    for bad in b"", packed[:-200]:
        with pytest.raises(Damaged):
            bench.port.unpack("g", UnpackCheckpoint(checkpoint, bad, "exam"))
    bench.port.unpack("g", UnpackCheckpoint(checkpoint, packed, "exam"))
    assert bench.port.pack("g", checkpoint) == packed
    assert (bench.home.checkpoints("g") / "kept/exam" / checkpoint).exists()
    copy = bench.port.make("g", MakeCopy(str(bench.root), checkpoint, "one", False))
    assert snapshot(Path(copy.root)) == expected


def test_named_paths_amend_a_base(bench):
    base = bench.keep(bench.root, ("src/app.py", "tests/test_a.py"))
    (write(bench.root, dict.fromkeys(ODD, "")) / "src/app.py").unlink()
    amended = bench.keep(bench.root, ("src/app.py", *map(shown, ODD)), base)
    assert amended == bench.keep(bench.root, ("tests/test_a.py", *map(shown, ODD))) != base
    copy = bench.make(linked=False)
    bench.lay(copy, {"x": ""}, tuple(map(shown, ODD)))
    assert set(os.listdir(copy)) == {".gitignore", "tests"}


def test_without_git_nothing_is_kept(bench):
    bench.environment["PATH"] = str(bench.folder)
    assert bench.keep(bench.root) is None
    assert not bench.port.has("g", "1" * 40)


def test_a_large_file_is_copied_but_cannot_be_laid(bench):
    large = "alone/in/its/folder"
    copy = bench.make(write(bench.root, {large: "x" * (LARGE_BYTES + 1)}), linked=False)
    assert snapshot(copy) == snapshot(bench.root)
    bench.port.lay_over("g", LayOver(str(copy), bench.keep(bench.root, (large,))))
    assert not (copy / large).exists()


def test_dependencies_are_linked_but_not_caches_or_state(bench):
    bench.home = Home(bench.root / "build/state")
    ignored = [".venv/x", "src/node_modules/x", "a.log", "build/out", "src/__pycache__/a.pyc"]
    write(bench.root, dict.fromkeys([*ignored, ".pytest_cache/x"], ""))
    copy = bench.make()
    assert links(copy) == {".venv", "src/node_modules"}
    assert [(copy / path).exists() for path in ignored] == [True] * 4 + [False]
    assert copy.name == "project"
    assert ("UV_NO_SYNC", "1") in bench.copy.environment
    assert not links(bench.make(name="clean", linked=False))
    assert bench.copy.environment == ()


def test_a_checks_output_stays_in_the_copy_unless_its_folder_is_large(bench):
    small = ["a.log", "build/report.xml"]
    write(bench.root, dict.fromkeys(small, "mine") | {f"src/build/{n}": "" for n in range(1001)})
    before = snapshot(bench.root)
    copy = write(bench.make(), dict.fromkeys(small, "held out"))
    assert (snapshot(bench.root), links(copy)) == (before, {"src/build"})


def test_a_host_that_installs_or_deletes_leaves_the_persons_dependencies_alone(bench):
    bench.run(bench.root, sys.executable, "-m", "venv", "--without-pip", ".venv")
    install = "import sys; open(sys.prefix + '/installed', 'w')"
    many = {f"build/{n}": "" for n in range(1001)}
    pip = {".venv/bin/pip": f"#!{bench.root}/.venv/bin/python\n{install}"}
    write(bench.root, many | pip | {"node_modules/a/index.js": ""})
    (bench.root / ".venv/bin/pip").chmod(0o755)
    before = snapshot(bench.root)
    copy = bench.make(for_host=True)
    script = ".venv/bin/pip && . .venv/bin/activate && pip && rm -r node_modules/* build/*"
    bench.run(copy, "sh", "-c", script)
    assert (snapshot(bench.root), (copy / ".venv/installed").exists()) == (before, True)


def test_dependencies_that_would_not_work_elsewhere_stay_a_link_for_a_host_too(bench):
    write(bench.folder, {"sibling/index.js": "", "project/node_modules/a": ""})
    (bench.root / "node_modules/sibling").symlink_to("../../sibling")
    assert (bench.make(for_host=True) / "node_modules/sibling/index.js").exists()


def test_git_works_in_the_copy_and_cannot_change_the_original(bench):
    bench.commit()
    bench.run(bench.root, "git", "tag", "-am", "v1", "v1")
    write(bench.root, {".git/hooks/pre-commit": "#!/bin/sh\nexit 1", ".venv/x": ""})
    (bench.root / ".git/hooks/pre-commit").chmod(0o755)
    bench.run(bench.root, "git", "config", "--global", "core.hooksPath", bench.root / ".git/hooks")
    before = snapshot(bench.root)
    copy = bench.make()
    assert bench.run(copy, "git", "describe", "--dirty") == "v1"
    assert bench.run(copy, "git", "status", "--short") == ""
    bench.run(copy, "sh", "-c", "echo b >b; git add b && git commit -qm two && git tag -d v1")
    bench.port.remove(str(copy))
    assert snapshot(bench.root) == before


@pytest.mark.parametrize("linked", [True, False])
def test_a_subfolder_keeps_its_place(bench, linked):
    write(bench.root, {"src/goal/a": "a"})
    bench.commit()
    copy = bench.make(bench.root / "src/goal", linked=linked)
    assert (copy / "../../tests/test_a.py").read_text() == "a"
    assert links(copy.parents[1]) == set()
    assert bench.run(copy, "git", "rev-parse", "--show-prefix") == "src/goal/"
    assert bench.run(copy, "git", "status", "--short") == ""


def test_a_name_gives_the_same_copy_until_it_is_abandoned(bench):
    copy = write(bench.make(), {"running": ""})
    assert bench.make() == copy
    bench.make(name="../two")
    assert (copy / "running").exists()
    os.utime(copy.parent, (0, 0))
    assert bench.make(name="../two").is_relative_to(bench.home.path / "copies/g")
    assert not copy.parent.exists()


def test_a_copy_that_fails_is_absent(bench):
    with pytest.raises(Damaged):
        bench.port.make("g", MakeCopy(str(bench.root), "1" * 40, "one", True))
    assert not os.listdir(bench.home.path / "copies/g")


def test_nothing_is_laid_or_removed_through_a_link(bench):
    outside = write(bench.folder / "outside", {"a": "mine"})
    write(bench.root, {"build/deep/a": "mine", "build/b": "mine", "build/c": "c", "a.log": "mine"})
    (bench.root / "build/pyvenv.cfg").touch()
    (bench.root / "out").symlink_to(outside)
    (bench.root / "in").symlink_to(bench.root / "tests")
    before = snapshot(bench.root), snapshot(outside)
    copy = bench.make()
    assert (copy / "in").resolve() == copy / "tests"
    files = dict.fromkeys(["build/deep/a", "a.log", "out/a", "in/test_a.py"], "laid")
    bench.lay(copy, files, (*files, "build/b"))
    assert {path: (copy / path).read_text() for path in files} == files
    assert sorted(os.listdir(copy / "build")) == ["c", "deep", "pyvenv.cfg"]
    bench.port.remove(str(copy))
    assert (snapshot(bench.root), snapshot(outside)) == before


def test_files_and_folders_swap_places_and_emptied_folders_go(bench):
    copy = bench.make(write(bench.root, {"was_file": "", "x/y/z": ""}))
    files = {"tests": "file", "was_file/a": "inside"}
    paths = (*files, "was_file", "tests/test_a.py", "x/y/z")
    bench.lay(copy, files, paths)
    inode = (copy / "was_file/a").stat().st_ino
    assert not (copy / "x").exists()
    bench.lay(copy, files, paths)
    assert {path: (copy / path).read_text() for path in files} == files
    assert (copy / "was_file/a").stat().st_ino == inode


def test_only_a_copy_is_laid_over_or_removed(bench):
    copy, before = bench.make(), snapshot(bench.root)
    for place, paths in (bench.root, None), (copy, ("../x",)):
        with pytest.raises(Damaged):
            bench.lay(place, {"a": ""}, paths)
    for place in bench.root, bench.home.path, copy.parent, copy / "src", "":
        bench.port.remove(str(place))
    assert snapshot(bench.root) == snapshot(copy) == before
    (copy / "src").chmod(0o500)
    for _ in range(2):
        bench.port.remove(str(copy))
    assert not os.listdir(bench.home.path / "copies/g")


def imported(bench, module):
    before = snapshot(bench.root)
    copy = bench.make()
    command = (".venv/bin/python", "-P", "-c", f"import {module} as m; print(m.__file__)")
    found = bench.run(copy, *command, environment=bench.copy.environment)
    assert snapshot(bench.root) == before
    assert Path(bench.run(copy, *command)).is_relative_to(bench.root)
    return str(Path(found).resolve().relative_to(copy))


def site_packages(bench):
    bench.run(bench.root, sys.executable, "-m", "venv", "--without-pip", ".venv")
    return next(bench.root.glob(".venv/lib/*/site-packages"))


def test_the_copys_code_wins_over_an_editable_install(bench):
    settings = '[project]\nname="app"\nversion="1"\n[tool.hatch.build]\ndev-mode-dirs=["src"]\n'
    write(bench.root, {"pyproject.toml": settings + 'include=["src"]\n'})
    builder = WheelBuilder(str(bench.root))
    with ZipFile(next(builder.build(directory=str(bench.folder), versions=["editable"]))) as wheel:
        wheel.extractall(site_packages(bench))
    assert imported(bench, "app") == "src/app.py"


@pytest.mark.parametrize("module", ["app", "renamed"])
def test_the_copys_code_wins_over_an_editable_finder(bench, module):
    finder = f"""import sys, importlib.util as u
MAPPING = {{{module!r}: {str(bench.root / "src/app")!r}}}
class Finder:
    def find_spec(name, *_):
        return u.spec_from_file_location(name, MAPPING[name] + ".py") if name in MAPPING else None
sys.meta_path.append(Finder)
"""
    name = "__editable___app_finder"
    write(site_packages(bench), {f"{name}.py": finder, "app.pth": f"import {name}"})
    assert imported(bench, module) == "src/app.py"
