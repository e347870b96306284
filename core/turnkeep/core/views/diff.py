"""What a turn's commit changed."""

from turnkeep.core.program import Steps, program
from turnkeep.core.work.machine import IsFolder
from turnkeep.core.work.tree import ReadDiff

MAX_DIFF_BYTES = 256 * 1024


@program
def commit_diff(commit: str, *roots: str) -> Steps[str | None]:
    """From the first root that has the commit: a worker's own tree may be gone by now."""
    for root in dict.fromkeys(roots):
        if (yield from IsFolder(root)):
            diff = yield from ReadDiff(root, commit, MAX_DIFF_BYTES)
            if diff is not None:
                return diff
    return None
