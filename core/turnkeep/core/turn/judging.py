"""Where a claim is judged: in the agent's own tree, merged with the branch, or by a role."""

from collections.abc import Mapping

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.captures import load_capture
from turnkeep.core.ledger.lookups import require
from turnkeep.core.model.agents import Worker
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.roles import role_of
from turnkeep.core.model.turns import PASSING_RESULTS, Claim, Turn
from turnkeep.core.ports.ledger import Read
from turnkeep.core.turn.commits.own_tree import OwnTree, root_of
from turnkeep.core.turn.proof.check_runner import CheckRunner


def tree_to_judge(
    caller: Caller, name: str, claim: Claim, usage: Mapping[str, int], runner: CheckRunner | None
) -> Steps[OwnTree]:
    turn = yield from require(Turn, turn_key(name))
    runner = runner or CheckRunner(caller.parallel_checks)
    if claim.result != "abandoned":
        yield from load_capture(caller, turn)
    if role_of(turn.todo) != "work":
        from turnkeep.core.turn.roles.base import RoleTree, role_turn

        return RoleTree(role_turn(turn, (yield from root_of(caller, turn))), claim, usage, runner)
    passing = claim.result in PASSING_RESULTS and claim.fault is None
    if passing and (worker := (yield from Read(Worker, turn.agent))):
        from turnkeep.core.turn.commits.merging import MergedTree

        return MergedTree(worker, caller.machine, turn, claim, usage, runner)
    return OwnTree(turn, (yield from root_of(caller, turn)), claim, usage, runner)
