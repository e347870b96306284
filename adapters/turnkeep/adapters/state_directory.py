"""Finding the state directory, with as few imports as a hook can afford."""

import os


def state_directory(chosen: str | None) -> str:
    """`chosen` is the value of TURNKEEP_HOME."""
    if chosen:
        return os.path.abspath(os.path.expanduser(chosen))
    import platformdirs

    return platformdirs.user_state_dir("turnkeep")
