"""The oldest git that turnkeep works with."""

from turnkeep.core.base.problem import BadInput

OLDEST_GIT = (2, 30)


def old_git(version: tuple[int, ...]) -> BadInput | None:
    if not version or version >= OLDEST_GIT:
        return None
    have, need = (".".join(map(str, each)) for each in (version, OLDEST_GIT))
    return BadInput("git_too_old", f"git is version {have}.", f"Install git {need} or later.")
