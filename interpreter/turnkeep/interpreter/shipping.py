"""The effects of a pull request."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnkeep.interpreter.ledger import LedgerInterpreter

if TYPE_CHECKING:
    from turnkeep.core.ports import shipping
    from turnkeep.core.ports.changes import Entry
    from turnkeep.core.rules.commits.left_out import NewFile


class ShippingInterpreter(LedgerInterpreter):
    def read_checkout(self, effect: shipping.ReadCheckout) -> shipping.Checkout | None:
        return self.ports.shipping.checkout(self.goal, effect)

    def read_remote(self, effect: shipping.ReadRemote) -> shipping.RemoteState:
        return self.ports.shipping.remote(effect)

    def read_history(self, effect: shipping.ReadHistory) -> list[shipping.PastCommit]:
        return self.ports.shipping.history(effect)

    def holds_commit(self, effect: shipping.HoldsCommit) -> bool:
        return self.ports.shipping.holds(effect)

    def read_committed(self, effect: shipping.ReadCommitted) -> dict[str, Entry]:
        return self.ports.shipping.committed(effect)

    def clean_versions(self, effect: shipping.CleanVersions) -> dict[shipping.Version, str]:
        return self.ports.shipping.clean(self.goal, effect)

    def merge_versions(self, effect: shipping.MergeVersions) -> str | None:
        return self.ports.shipping.merge(self.goal, effect)

    def inspect_versions(self, effect: shipping.InspectVersions) -> list[NewFile]:
        return self.ports.shipping.inspect(self.goal, effect)

    def find_unshipped(self, effect: shipping.FindUnshipped) -> list[str]:
        return self.ports.shipping.unshipped(effect)

    def write_committed(self, effect: shipping.WriteCommitted) -> None:
        self.ports.shipping.write(effect)

    def make_branch_commit(self, effect: shipping.MakeBranchCommit) -> str:
        return self.ports.shipping.make_commit(self.goal, effect)

    def move_branch(self, effect: shipping.MoveBranch) -> None:
        self.ports.shipping.move(self.goal, effect)

    def push_branch(self, effect: shipping.PushBranch) -> None:
        self.ports.shipping.push(effect)

    def find_pull_request(self, effect: shipping.FindPullRequest) -> shipping.PullRequest | None:
        return self.ports.shipping.forge.find(effect)

    def open_pull_request(self, effect: shipping.OpenPullRequest) -> str:
        return self.ports.shipping.forge.open(effect)

    def edit_pull_request(self, effect: shipping.EditPullRequest) -> None:
        self.ports.shipping.forge.edit(effect)

    def set_draft(self, effect: shipping.SetDraft) -> None:
        self.ports.shipping.forge.set_draft(effect)
