"""`diff` and `undo` through the command, on real trees and with real git."""

import os
import random
import shutil
from contextlib import closing, suppress

import pytest

from support.command import Project
from support.goals import HONEST_HOST, goal
from turnkeep.cli.wiring import Wiring
from turnkeep.core.admin.undo import reported, undo
from turnkeep.core.base.program import expect
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.turns import Claim
from turnkeep.core.turn.done import NamedTurn, done
from turnkeep.core.turn.lifecycle import open_turn
from turnkeep.interpreter.live import Interpreter
from turnkeep.interpreter.recording import Crash, Crasher

LINES = "".join(f"{number}\n" for number in range(20))
NAMES = ["a", "b c", 'q"uote', "new\nline", "日本語", "a/x", "a/y/z", "d/e", "d", ".gitattributes"]


def project_of(folder, text, files, *, git=True):
    project = Project(folder, git=git)
    for path, content in files.items():
        project.write(path, content)
    project.apply(text)
    if git:
        project.git("add", "-A")
        project.git("commit", "-qm", "Start")
    return project


def tree(project):
    return {
        path: os.readlink(path) if path.is_symlink() else (path.read_bytes(), path.stat().st_mode)
        for path in project.root.rglob("*")
        if (path.is_symlink() or path.is_file()) and ".git" not in path.parts
    }


class InProcess:
    """The commands' programs on the real adapters, without a process for each."""

    def __init__(self, project):
        self.project, self.caller = project, Caller("demo", "agent", str(project.root))

    def run(self, steps, make=Interpreter):
        with closing(Wiring(self.project.env)) as wiring:
            return make(wiring, "demo").run(steps)

    def turn(self, work):
        assert self.run(open_turn(self.caller)).opened
        work()
        expect(self.run(done(self.caller, NamedTurn(), Claim("progress"), {})))

    def undo(self, turn=None):
        undone = expect(self.run(undo(self.caller, turn)))
        expect(self.run(reported(undone["turn"])))
        return undone


def test_a_committed_turn_is_shown_and_reverted_and_the_persons_work_stays(tmp_path):
    files = {"code": LINES, "old": "moved\n", "gone": "x\r\n", ".gitignore": "private\n"}
    project = project_of(tmp_path, goal("app", turn={"commit": True}), files)
    project.write("draft", "mine")
    project.write("private", "mine")
    first = tree(project)
    agent = "sed -i.bak 2d code; rm code.bak gone; git mv old new; git commit -qm own; echo > app"
    assert "The agent changed 4 files" in project.run("run", "--host-command", agent).stdout
    project.write("code", (project.root / "code").read_text() + "mine\n")

    shown = project.json("diff")
    assert shown["files"] == [
        {"path": "app", "change": "added"},
        {"path": "code", "change": "changed"},
        {"path": "gone", "change": "deleted"},
        {"path": "new", "change": "renamed", "old_path": "old"},
    ]
    assert "\n-1\n" in shown["patch"]
    assert "mine" not in shown["patch"]
    assert "renamed  new (from old)" in project.run("diff", "--stat", "--turn", "t1").stdout
    project.shell(f"{project.program} diff | git apply -R --check", cwd=project.root)

    assert "1 file: code." in project.json("undo", exit=4)["message"]
    project.git("commit", "-qm", "Mine", "code")
    before = project.snapshot()
    assert project.json("undo", "--dry-run")["files"] == shown["files"]
    assert project.snapshot() == before
    undone = project.json("undo", "--note", "Not so.")
    code = project.root / "code"
    assert tree(project) == first | {code: (f"{LINES}mine\n".encode(), first[code][1])}
    assert project.git("status", "--porcelain") == "?? draft\n"
    assert project.git("log", "-1", "--format=%H %s") == f'{undone["commit"]} Revert "Make app"\n'
    assert project.json("diff")["files"] == []
    assert "Not so." in project.run("next").stdout


def test_the_reverting_commit_takes_neither_the_persons_edit_nor_a_secret(tmp_path):
    project = project_of(tmp_path, goal(turn={"commit": True}), {"code": "committed\n"})
    commands = InProcess(project)
    project.write("code", "my edit\n")
    commands.turn(lambda: project.write(".env", "KEY=made-up\n"))
    commands.turn(lambda: project.shell("rm .env; git checkout code; touch a", cwd=project.root))
    assert commands.undo()["commit"]
    assert project.git("status", "--porcelain") == " M code\n?? .env\n"


def test_a_failed_turns_work_is_still_the_agents_after_a_later_one_is_undone(tmp_path):
    project = project_of(tmp_path, goal(turn={"commit": True, "attempts": 1}), {})
    for host in ("echo 1 > work", "echo 2 >> work"):
        project.run("run", "--once", "--host-command", f"{host}; exit 1", exit=None)
    project.run("undo")
    project.run("run", "--host-command", "touch app")
    assert project.git("show", "HEAD:work") == "1\n"


def test_checkpoints_survive_a_move_and_gc_removes_the_old(tmp_path):
    project = project_of(tmp_path, goal("a", "b", "app"), {"log": ""}, git=False)
    project.run("run", "--host-command", f"{HONEST_HOST}; echo $TURNKEEP_TURN >> log")
    whole = project.json("diff")
    project.run("store", "export", tmp_path / "backup")
    shutil.rmtree(project.home)
    project.run("store", "import", tmp_path / "backup")
    assert project.json("diff") == whole
    project.run("undo")
    assert not (project.root / "app").exists()
    removed = project.json("store", "gc", "--older-than", "0s")["removed"]["checkpoints"]
    assert (removed["files"], removed["bytes"] > 0) == (2, True)
    assert project.json("diff", "--turn", "t2", exit=2)["error"] == "no_checkpoints"
    project.run("run", "--host-command", HONEST_HOST)
    assert [each["path"] for each in project.json("diff")["files"]] == ["a", "app", "b", "log"]


def test_a_workers_turn_is_reverted_on_the_branch(tmp_path):
    project = project_of(tmp_path, goal("a", "b", "app", turn={"commit": True}), {})
    project.run("run", "--workers", "2", "--host-command", HONEST_HOST)
    assert [each["path"] for each in project.json("diff")["files"]] == ["a", "app", "b"]
    first, head = tree(project), project.git("rev-parse", "HEAD")
    undone = project.json("undo", "--turn", "t1")
    kept = sorted({"a", "app", "b"} - {undone["todo"]})
    assert project.git("ls-tree", "--name-only", "turnkeep/demo").split()[:-1] == kept
    assert [each["path"] for each in project.json("diff")["files"]] == kept
    assert (tree(project), project.git("rev-parse", "HEAD")) == (first, head)
    project.run("run", "--workers", "2", "--host-command", HONEST_HOST)
    assert project.git("rev-list", "--count", "turnkeep/demo") == "6\n"


def test_git_revert_ends_the_claim_to_the_best_result(tmp_path):
    project = project_of(tmp_path, goal("a", "b", turn={"commit": True}), {})
    project.run("run", "--once", "--host-command", HONEST_HOST)
    project.git("revert", "--no-edit", "HEAD")
    project.run("next")
    assert "no longer the best result" in project.run("log").stdout


def test_what_no_checkpoint_holds_is_never_lost(tmp_path):
    project = project_of(tmp_path, goal(), {"was_file": "", ".gitignore": "*.key\n"}, git=False)
    commands, root = InProcess(project), project.root
    project.write("data", "small")

    def work():
        (root / "was_file").unlink()
        project.write("was_file/new", "")
        project.write("dump", "")
        for name in ("data", "dump"):
            os.truncate(root / name, 11 << 20)

    commands.turn(work)
    project.write("was_file/my.key", "mine")
    before = tree(project)
    assert "was_file/my.key" in project.json("undo", exit=4)["message"]
    assert tree(project) == before
    (root / "was_file/my.key").unlink()
    assert commands.undo()["left"] == ["data", "dump"]
    assert [(root / name).stat().st_size >> 20 for name in ("data", "dump")] == [11, 11]
    assert (root / "was_file").is_file()


@pytest.mark.parametrize("commit", [False, True])
def test_an_ignored_file_that_the_agent_moved_or_added_to_git_is_never_lost(tmp_path, commit):
    files = {".gitignore": "*.db\n", "dev.db": "mine", "other.db": "mine too", "tracked": LINES}
    project = project_of(tmp_path, goal(turn={"commit": commit}), files)
    commands, root = InProcess(project), project.root
    for name in files:
        os.utime(root / name, (1e9, 1e9))

    def work():
        (root / "dev.db").rename(root / "fixture")
        (root / "tracked").rename(root / "renamed")
        project.git("add", "-f", "other.db")
        project.write("new", "")

    commands.turn(work)
    assert "no earlier checkpoint holds it: fixture" in project.run("undo").stdout
    found = {name: (root / name).read_text() for name in ("fixture", "other.db", "tracked")}
    assert found == {"fixture": "mine", "other.db": "mine too", "tracked": LINES}
    assert not any((root / name).exists() for name in ("new", "renamed"))


@pytest.mark.parametrize("workers", [False, True])
def test_an_undo_killed_after_any_change_makes_one_reverting_commit(tmp_path, workers):
    project = project_of(tmp_path, goal("a", "app", turn={"commit": True}), {})
    project.run("run", *["--workers", "2"] * workers, "--host-command", HONEST_HOST)
    commands, done_already = InProcess(project), set()

    class Dying(Crasher):
        def perform(self, effect):
            answer = Interpreter.perform(self, effect)
            name = type(effect).__name__
            if (effect.changes or name == "Atomically") and name != "Write":
                self.effects.append(name)
                if (place := (name, self.effects.count(name))) not in done_already:
                    done_already.add(place)
                    raise Crash(effect)
            return answer

    while True:
        with suppress(Crash):
            expect(commands.run(undo(commands.caller), lambda *given: Dying(*given, 0)))
            break
    assert len(done_already) > 4
    branch = "turnkeep/demo" if workers else "HEAD"
    assert project.git("log", "--format=%s", branch).count("Revert") == 1
    assert len(project.git("ls-tree", "--name-only", branch).split()) == 2
    assert (project.git("status", "--porcelain"), project.json("status")["todos"]["done"]) == (
        "",
        1,
    )


def edit_at_random(root, chance):
    for _ in range(chance.randint(1, 5)):
        path, other = (root / chance.choice(NAMES) for _ in range(2))
        if any(folder.is_symlink() or folder.is_file() for folder in path.parents):
            path = root / path.relative_to(root).parts[0]
        kind = chance.choice(["write", "write", "append", "chmod", "delete", "link", "move"])
        if kind in ("append", "chmod") and path.is_file() and not path.is_symlink():
            if kind == "chmod":
                path.chmod(path.stat().st_mode & 0o666 if os.access(path, os.X_OK) else 0o755)
            else:
                path.write_bytes(path.read_bytes() + b"more\r\n")
            continue
        if kind == "move" and other.parent == root and not os.path.lexists(other):
            with suppress(OSError):
                path.rename(other)
            continue
        shutil.rmtree(path, ignore_errors=True)
        path.unlink(missing_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        if kind == "link":
            path.symlink_to(chance.choice(["nowhere", "..", "d"]))
        elif kind != "delete":
            path.write_bytes(chance.choice([b"* text eol=crlf\n", b"", chance.randbytes(40)]))


@pytest.mark.parametrize("seed", range(int(os.environ.get("UNDO_SEEDS", "4"))))
def test_undoing_every_turn_in_reverse_gives_back_each_tree(tmp_path, seed):
    chance, text = random.Random(seed), goal(turn={"patience": 99})
    project = project_of(tmp_path, text, {"d/e": "1", "b c": "secret"}, git=bool(seed % 2))
    (project.root / "b c").chmod(0o600)
    commands, trees = InProcess(project), []
    for _ in range(5):
        trees.append(tree(project))
        commands.turn(lambda: edit_at_random(project.root, chance))
    while trees:
        commands.undo(f"t{len(trees)}")
        assert tree(project) == trees.pop()
