"""Commits as snapshots of fake trees, with a remote and its pull requests in memory."""

from turnkeep.adapters.fakes.branches import FakeBranches
from turnkeep.adapters.fakes.checkpoints import FakeCheckpoints
from turnkeep.adapters.fakes.tree import FakeTree, Files
from turnkeep.core.ports import shipping
from turnkeep.core.ports.changes import Entry
from turnkeep.core.rules.commits.left_out import NewFile

HEAD = "head"


class FakeForge:
    def __init__(self) -> None:
        self.pull_requests: dict[str, shipping.PullRequest] = {}

    def find(self, effect: shipping.FindPullRequest) -> shipping.PullRequest | None:
        return next(iter(self.pull_requests.values()), None)

    def open(self, effect: shipping.OpenPullRequest) -> str:
        url = f"https://{effect.repository}/pull/{len(self.pull_requests) + 1}"
        self.pull_requests[url] = shipping.PullRequest(url, effect.draft, effect.body)
        return url

    def edit(self, effect: shipping.EditPullRequest) -> None:
        self.pull_requests[effect.url] = self.pull_requests[effect.url]._replace(body=effect.body)

    def set_draft(self, effect: shipping.SetDraft) -> None:
        found = self.pull_requests[effect.url]
        self.pull_requests[effect.url] = found._replace(is_draft=effect.draft)


class FakeShipping:
    """Git has no filters here, and the remote refuses nothing."""

    def __init__(
        self, tree: FakeTree, checkpoints: FakeCheckpoints, branches: FakeBranches
    ) -> None:
        self._tree, self._checkpoints, self._branches = tree, checkpoints, branches
        self.forge = FakeForge()
        self.remotes = ["origin"]
        self.pushed = {"main": HEAD}
        self.line: list[str] = []
        """The commits of the goal's branch, oldest first."""
        self.unpushed: list[shipping.PastCommit] = []
        """What HEAD has and the remote lacks, newest first."""
        self.snapshots: dict[str, Files] = {}

    def checkout(self, goal: str, effect: shipping.ReadCheckout) -> shipping.Checkout:
        line = self.line or self._branches.history
        return shipping.Checkout(HEAD, "main", line[-1] if line else None, self.remotes)

    def remote(self, effect: shipping.ReadRemote) -> shipping.RemoteState:
        return shipping.RemoteState(dict(self.pushed), "main", "forge.invalid/a/b", has_gh=True)

    def history(self, effect: shipping.ReadHistory) -> list[shipping.PastCommit]:
        if effect.commit == HEAD:
            return self.unpushed
        joined = self._branches.history if effect.commit in self._branches.history else []
        return [
            shipping.PastCommit(name, name, 0, [name.removeprefix("commit-")], {}, None)
            for name in reversed(joined[1:])
        ]

    def holds(self, effect: shipping.HoldsCommit) -> bool:
        return effect.ancestor in (*self._branches.history, *self.line)

    def committed(self, effect: shipping.ReadCommitted) -> dict[str, Entry]:
        return {path: self._files(effect.commit).get(path) for path in effect.paths}

    def clean(self, goal: str, effect: shipping.CleanVersions) -> dict[shipping.Version, str]:
        return {version: version[1] for version in effect.versions}

    def merge(self, goal: str, effect: shipping.MergeVersions) -> str | None:
        return self._checkpoints.merge(goal, effect.base, effect.ours, effect.theirs)

    def inspect(self, goal: str, effect: shipping.InspectVersions) -> list[NewFile]:
        return [NewFile(path, len(text), text.encode()) for path, text in effect.versions]

    def unshipped(self, effect: shipping.FindUnshipped) -> list[str]:
        files = {**self._files(effect.commit), **effect.entries}
        paths = sorted({*files, *self._tree.files(effect.root)})
        return [
            path for path in paths if files.get(path) != self._tree.roots[effect.root].get(path)
        ]

    def write(self, effect: shipping.WriteCommitted) -> None:
        files = self._files(effect.commit)
        self._tree.roots[effect.copy].update({path: files[path] for path in effect.paths})

    def make_commit(self, goal: str, effect: shipping.MakeBranchCommit) -> str:
        wanted = {**self._files(effect.start), **effect.files}
        files = {path: text for path, text in wanted.items() if text is not None}
        if effect.tip and self._files(effect.tip) == files:
            return effect.tip
        name = f"shipped-{len(self.snapshots)}"
        self.snapshots[name] = files
        return name

    def move(self, goal: str, effect: shipping.MoveBranch) -> None:
        self.line.append(effect.commit)

    def push(self, effect: shipping.PushBranch) -> None:
        self.pushed[effect.branch] = effect.commit

    def _files(self, commit: str) -> Files:
        return (self._branches.snapshots | self.snapshots).get(commit, self._tree.committed)
