"""The goal's work as a branch and a pull request."""

from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps, program
from turnkeep.core.model.caller import Caller
from turnkeep.core.ports.shipping import ListRemotes


@program
def require_a_way_out(caller: Caller, remote: str) -> Steps[None]:
    if remote not in ((yield from ListRemotes(caller.root)) or ()):
        raise BadInput(
            "no_remote",
            f"The project has no git remote {remote!r}.",
            "Add it with `git remote add`.",
        )
