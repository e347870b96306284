"""The `Shipping` port on git and `gh`."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from turnkeep.adapters.home import Home
from turnkeep.adapters.shipping.gh import Gh, repository_at
from turnkeep.adapters.shipping.versions import Repository, Versions
from turnkeep.adapters.tree.git import Answer, Git, records, terminated
from turnkeep.adapters.tree.locks import writing
from turnkeep.adapters.tree.places import common_dir, is_top
from turnkeep.adapters.tree.refs import RECENT, descends, set_ref
from turnkeep.adapters.tree.scope import TOOL_CACHES, outsiders
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.goal import GOAL_FILE
from turnkeep.core.model.ids import branch_name
from turnkeep.core.ports import shipping
from turnkeep.core.ports.changes import Entry
from turnkeep.core.ports.tree import TURN_TRAILER
from turnkeep.core.rules.commits.left_out import NewFile
from turnkeep.core.rules.secrets import masked

_GOAL_TRAILER = "Turnkeep-Goal"
_MERGE_TRAILER = "Turnkeep-Merge"
_TRAILERS = (TURN_TRAILER, "Turnkeep-Undo", _GOAL_TRAILER, _MERGE_TRAILER)
_HEADS = "refs/heads/"
_OWN_INDEX = ("-c", "core.splitIndex=false", "-c", "core.fsmonitor=false")


class GitShipping:
    def __init__(self, home: Home, environment: Mapping[str, str]) -> None:
        self._home = Home(home.path.resolve())
        self._environment = environment
        self._versions: dict[str, Versions] = {}
        self.forge = Gh(environment)

    def checkout(self, goal: str, effect: shipping.ReadCheckout) -> shipping.Checkout | None:
        git = self._at(effect.root).git
        if not is_top(git.folder):
            return None
        on = git.ask("symbolic-ref", "-q", "HEAD")
        return shipping.Checkout(
            git.commit_at("HEAD"),
            on and on.removeprefix(_HEADS),
            git.commit_at(_HEADS + branch_name(goal)),
            git.run("remote").splitlines(),
        )

    def remote(self, effect: shipping.ReadRemote) -> shipping.RemoteState:
        git, name = self._at(effect.root).git, effect.remote
        answer = git.attempt("ls-remote", "--symref", "--", name, "HEAD", f"{_HEADS}*")
        if answer.status != 0:
            raise self._refusal("remote_failed", f"The remote {name} cannot be read", answer)
        tips = re.findall(rf"(?m)^(\w+)\t{_HEADS}(.+)$", answer.output)
        default = re.search(rf"(?m)^ref: {_HEADS}(.+)\tHEAD$", answer.output)
        addresses = (
            git.line("remote", "get-url", "--", name),
            git.ask("config", f"remote.{name}.url"),
        )
        return shipping.RemoteState(
            {branch: commit for commit, branch in tips},
            default[1] if default else None,
            next(filter(None, (repository_at(each or "") for each in addresses)), None),
            self.forge.is_installed(),
        )

    def history(self, effect: shipping.ReadHistory) -> list[shipping.PastCommit]:
        repository = self._at(effect.root)
        git = repository.git
        keys = ",".join(f"key={name}" for name in _TRAILERS)
        layout = f"--format=%H %ct %P%n%s%n%(trailers:{keys},valueonly)"
        known = [f"^{commit}" for commit in map(git.commit_at, effect.without) if commit]
        options = ("-z", "--first-parent", "-m", "--root", "--raw", "--no-abbrev", "--no-renames")
        plain = ("--no-show-signature", "--no-color", "--no-relative", "--ignore-submodules=none")
        log = git.run("log", *options, *plain, RECENT, layout, effect.commit, *known, "--")
        commits: list[shipping.PastCommit] = []
        fields = iter(records(log))
        for field in fields:
            if field.lstrip("\n").startswith(":"):
                old_mode, new_mode, old, new, _ = field.lstrip("\n:").split()
                change = (_entry(old_mode, old), _entry(new_mode, new))
                commits[-1].changes[repository.from_root(next(fields))] = change
            else:
                about, subject, trailers = field.lstrip("\n").split("\n", 2)
                commit, at, *parents = about.split()
                names = [name.partition("+")[0] for name in trailers.split()]
                subject = subject.encode(errors="replace").decode()
                parent = parents[0] if parents else None
                merged = parents[1:] and git.run("rev-list", "-1", *parents[1:], *known, "--")
                commits.append(
                    shipping.PastCommit(commit, subject, int(at), names, {}, parent, bool(merged))
                )
        return commits

    def holds(self, effect: shipping.HoldsCommit) -> bool:
        git = self._at(effect.root).git
        known = git.commit_at(effect.ancestor) and git.commit_at(effect.commit)
        return bool(known) and descends(git, effect.commit, effect.ancestor)

    def committed(self, effect: shipping.ReadCommitted) -> dict[str, Entry]:
        return self._at(effect.root).entries(effect.commit, effect.paths)

    def clean(self, goal: str, effect: shipping.CleanVersions) -> dict[shipping.Version, str]:
        repository = self._at(effect.root)
        return self._of(goal).clean(repository, effect.commit, effect.versions, write=False)

    def merge(self, goal: str, effect: shipping.MergeVersions) -> str | None:
        return self._of(goal).merge(self._at(effect.root), effect)

    def inspect(self, goal: str, effect: shipping.InspectVersions) -> list[NewFile]:
        return self._of(goal).inspect(self._at(effect.root), effect.versions, raw=effect.raw)

    def unshipped(self, effect: shipping.FindUnshipped) -> list[str]:
        repository = self._at(effect.root)
        git = repository.git
        caches = (f"--exclude={name}" for name in TOOL_CACHES)
        with _index_with(repository, effect.commit, effect.entries) as index:
            git.attempt(*_OWN_INDEX, "update-index", "-q", "--refresh", index=index)
            compare = ("diff-files", "-z", "--name-only", "--ignore-submodules=none")
            changed = set(records(git.run(*_OWN_INDEX, *compare, index=index)))
            others = ("ls-files", "-z", "--others", "--exclude-standard", *caches)
            new = set(records(git.run(*_OWN_INDEX, *others, index=index)))
        tracked = records(git.run("ls-files", "-z", "-t"))
        sparse = {each[2:] for each in tracked if each[0] == "S"}
        changed -= {path for path in changed & sparse if not (git.folder / path).exists()}
        new -= outsiders(new, git.folder, self._home.path)
        return sorted({repository.from_root(path) for path in changed | new} - {GOAL_FILE})

    def write(self, effect: shipping.WriteCommitted) -> None:
        repository = self._at(effect.root)
        top = f"{effect.copy}/".removesuffix(repository.prefix)
        paths = terminated(map(repository.from_top, effect.paths))
        with _index_with(repository, effect.commit, {}) as index:
            checkout = ("checkout-index", "-f", "-z", "--stdin", f"--prefix={top}")
            repository.git.run(*_OWN_INDEX, *checkout, stdin=paths, index=index)

    def make_commit(self, goal: str, effect: shipping.MakeBranchCommit) -> str:
        repository, start, tip = self._at(effect.root), effect.start, effect.tip
        versions = [(path, entry) for path, entry in effect.files.items() if entry]
        with _locked(repository.git) as repository.git:
            git = repository.git
            cleaned = self._of(goal).clean(repository, start, versions, write=True)
            entries = {path: raw and cleaned[path, raw] for path, raw in effect.files.items()}
            with _index_with(repository, start, entries) as index:
                tree = git.run(*_OWN_INDEX, "write-tree", index=index).strip()
            parents = [start]
            if tip and (last := _last_made(git, goal, tip, start)):
                parents = [last] if descends(git, last, start) else [last, start]
            commit = parents[0]
            if parents[1:] or tree != git.line("rev-parse", f"{commit}^{{tree}}"):
                commit = _commit(git, tree, parents, f"{effect.message}\n\n{_GOAL_TRAILER}: {goal}")
            return _joined(git, goal, tip, commit) if tip else commit

    def move(self, goal: str, effect: shipping.MoveBranch) -> None:
        name = branch_name(goal)
        with _locked(self._at(effect.root).git) as git:
            # Moving a branch under a working tree would show there as changes that undo the work.
            if place := git.line("for-each-ref", "--format=%(worktreepath)", _HEADS + name):
                raise BadInput(
                    "branch_checked_out",
                    f"{name} cannot move while it is checked out in {place!r}.",
                    "Run `git switch --detach` there, then run the same command again.",
                )
            set_ref(git, _HEADS + name, effect.commit, effect.tip or "")

    def push(self, effect: shipping.PushBranch) -> None:
        options = ("--quiet", "--no-follow-tags", "--recurse-submodules=no")
        refspec = f"{effect.commit}:{_HEADS}{effect.branch}"
        with _locked(self._at(effect.root).git) as git:
            answer = git.attempt("push", *options, "--", effect.remote, refspec)
        if answer.status != 0:
            said = answer._replace(complaint=f"{answer.output[-2000:]}{answer.complaint}")
            what = f"{effect.branch} was not pushed to {effect.remote}"
            raise self._refusal("push_rejected", what, said)

    def _at(self, root: str) -> Repository:
        return Repository(root, self._environment)

    def _of(self, goal: str) -> Versions:
        if goal not in self._versions:
            self._versions[goal] = Versions(self._home.checkpoints(goal), self._environment)
        return self._versions[goal]

    def _refusal(self, code: str, what: str, answer: Answer) -> BadInput:
        return BadInput(
            code,
            f"{what}: {masked(answer.reason, self._environment)}",
            "No work is lost. Put right what git reports, then run the same command again.",
        )


@contextmanager
def _locked(git: Git) -> Iterator[Git]:
    with writing(git, common_dir(git.folder) or git.folder) as locked:
        yield locked


@contextmanager
def _index_with(repository: Repository, commit: str, files: Mapping[str, Entry]) -> Iterator[Path]:
    """An index of our own. Deletions go first, since a file may give way to a folder."""
    git, absent = repository.git, f"000000 {'0' * len(commit)}"
    lines = sorted(f"{files[path] or absent}\t{repository.from_top(path)}" for path in files)
    with TemporaryDirectory(prefix="turnkeep-") as folder:
        index = Path(folder) / "index"
        git.run(*_OWN_INDEX, "read-tree", "--no-sparse-checkout", commit, index=index)
        update = ("update-index", "-z", "--replace", "--index-info")
        git.run(*_OWN_INDEX, *update, stdin=terminated(lines), index=index)
        yield index


def _entry(mode: str, blob: str) -> Entry:
    return f"{mode} {blob}" if int(mode) else None


def _last_made(git: Git, goal: str, tip: str, start: str) -> str | None:
    """The branch's latest commit from `make_commit`, unless `start` holds it."""
    named = f"--grep=^{_GOAL_TRAILER}: {goal}$"
    options = ("-1", "--topo-order", "--basic-regexp", named)
    return git.line("rev-list", *options, tip, f"^{start}", "--") or None


def _commit(git: Git, tree: str, parents: list[str], message: str) -> str:
    signing = ["-S"] if git.ask("config", "--bool", "commit.gpgSign") == "true" else []
    options = [word for parent in parents for word in ("-p", parent)]
    return git.line("commit-tree", *signing, *options, tree, stdin=f"{message}\n")


def _joined(git: Git, goal: str, tip: str, commit: str) -> str:
    """Keep what a reviewer, say, has added to the branch."""
    if descends(git, commit, tip):
        return commit
    if descends(git, tip, commit):
        return tip
    name = branch_name(goal)
    answer = git.attempt("merge-tree", "--write-tree", tip, commit)
    if answer.status != 0:
        raise BadInput(
            "branch_diverged",
            f"{name} has commits of others that git could not merge with the agents' work.",
            f"Merge {commit[:12]} into {name} yourself, then run the same command again.",
        )
    message = f"Merge the agents' further work\n\n{_MERGE_TRAILER}: {goal}"
    return _commit(git, answer.output.split()[0], [tip, commit], message)
