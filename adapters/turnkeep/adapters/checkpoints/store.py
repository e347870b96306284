"""The `Checkpoints` port on git. What a turn does not need is imported on use."""

from collections.abc import Mapping

from turnkeep.adapters.checkpoints.objects import ObjectStore, lacks_git
from turnkeep.adapters.checkpoints.taking import Taking
from turnkeep.adapters.home import Home
from turnkeep.adapters.tree.git import records
from turnkeep.adapters.tree.local import git_in
from turnkeep.adapters.tree.names import shown
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.changes import FileChange


class GitCheckpoints:
    def __init__(self, home: Home, environment: Mapping[str, str]) -> None:
        self._home = Home(home.path.resolve())
        self._environment = environment

    def objects(self, goal: str) -> ObjectStore:
        return ObjectStore(self._home.checkpoints(goal), self._environment)

    def take(self, goal: str, root: str, owner: str, since: str | None) -> str | None:
        store, project = self.objects(goal), git_in(root, self._environment)
        try:
            with store.writing():
                checkpoint = Taking(store, project, self._home.path).take(since)
                for kept in {checkpoint, since or checkpoint}:
                    store.keep(kept, owner)
        except BadInput as problem:
            if lacks_git(problem):
                return None
            raise
        return checkpoint

    def compare(self, goal: str, before: str, after: str) -> list[FileChange]:
        listed = self.objects(goal).run(
            "diff-tree", "-r", "-z", "-M", "--name-status", before, after
        )
        fields, changes = iter(records(listed)), []
        for status in fields:
            path = shown(next(fields))
            if status[0] == "R":
                changes.append(
                    FileChange(path=shown(next(fields)), change="renamed", old_path=path)
                )
            elif status in "AD":
                changes.append(
                    FileChange(path=path, change="added" if status == "A" else "deleted")
                )
            else:
                changes.append(FileChange(path=path, change="changed"))
        return changes
