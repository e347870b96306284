"""The goal's work as a branch and a pull request, which is ready only if the branch is proved."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypedDict

from turnkeep.core.admin.diff import require_no_open_turn, work_of_goal
from turnkeep.core.admin.report import goal_report
from turnkeep.core.admin.shipping.branch_proof import why_unproved
from turnkeep.core.admin.shipping.goal_branch import Source, contents_of, is_turnkeeps
from turnkeep.core.base.commands import Text, phrase
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps, program, unwrapped
from turnkeep.core.base.text import counted, one_line
from turnkeep.core.ledger.authority import require_person
from turnkeep.core.ledger.lookups import current_revision, read_head
from turnkeep.core.ledger.summary import is_unmerged
from turnkeep.core.ledger.transaction import Transaction, amend
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.head import Head, Revision
from turnkeep.core.model.ids import branch_name
from turnkeep.core.model.status import GoalReport
from turnkeep.core.model.turns import Turn
from turnkeep.core.ports import shipping
from turnkeep.core.ports.ledger import Scan
from turnkeep.core.ports.restoring import ReadEntries
from turnkeep.core.rules.commits.commit_message import commit_message
from turnkeep.core.rules.commits.left_out import LOG
from turnkeep.core.rules.commits.ownership import BY_CHECK

DEFAULT_REMOTE = "origin"


class ShipOptions(NamedTuple):
    remote: str | None = None
    base: str | None = None
    push: bool = True


class Shipped(TypedDict):
    branch: str
    commit: str | None
    """None in a dry run that would have to make it."""
    remote: str | None
    """None if it was not pushed."""
    base: str | None
    url: str | None
    action: str | None
    """What became of the pull request: `opened`, `updated`, or `left` if it is someone else's."""
    draft: bool
    why_draft: list[str]
    left_out: dict[str, str]
    differing: list[str]
    """The working tree's other files that are not as the branch has them."""
    own_commits: list[str]
    """Those on the branch that are not the agents', and that the base branch lacks."""
    to_do: Text | None


Render = Callable[[GoalReport, Shipped], str]


class Target(NamedTuple):
    remote: str
    branch: str
    """On the remote."""
    base: str | None
    state: shipping.RemoteState | None
    """None when nothing is to be pushed."""

    @property
    def tip(self) -> str | None:
        return self.state.tips.get(self.branch) if self.state else None

    @property
    def base_names(self) -> list[str]:
        """The remote's own tip may be a commit that was never fetched."""
        known = self.state.tips.get(self.base or "") if self.state else None
        return [*filter(None, [known]), f"refs/remotes/{self.remote}/{self.base or 'HEAD'}"]


class BranchState(NamedTuple):
    commit: str | None
    start: str
    left_out: dict[str, str]
    differing: list[str]
    agents: set[str]
    unsafe: set[str]
    is_empty: bool
    is_the_workers: bool = False

    @property
    def tip(self) -> str:
        """Where no commit was made, it is the one that the branch would build on."""
        return self.commit or self.start


class Description(NamedTuple):
    title: str
    body: str


@program
def require_shippable(caller: Caller, asked: ShipOptions) -> Steps[Text | None]:
    """Refuse now what could not work after a run. The answer is what would be left to do."""
    _, target = yield from _prepare(caller, asked)
    return _left_to_do(caller, target)


@program
def ship(caller: Caller, asked: ShipOptions, render: Render) -> Steps[Shipped]:
    checkout, target = yield from _prepare(caller, asked)
    yield from require_no_open_turn(caller, caller.root, None)
    head, turns = (yield from read_head()), (yield from Scan(Turn))
    if head.branch and (yield from is_unmerged(caller, head.branch)):
        made = yield from _workers_branch(caller, head, checkout, target)
    else:
        made = yield from _assemble(caller, head, checkout, target, turns)
    if made.is_empty and not (target.tip if asked.push else checkout.tip):
        raise _nothing_to_ship(caller, made.left_out)
    yield from _require_publishable(caller, target, made)
    if made.commit != checkout.tip:
        yield from shipping.MoveBranch(caller.root, checkout.tip, made.tip)
    # What is published must not show a held-out check.
    report = yield from unwrapped(goal_report(caller._replace(is_agent=True)))
    why_draft = yield from _why_draft(caller, report, made)
    shipped = Shipped(
        branch=target.branch if asked.push else branch_name(caller.goal),
        commit=made.commit,
        remote=target.remote if asked.push else None,
        base=target.base,
        url=None,
        action=None,
        draft=bool(why_draft),
        why_draft=why_draft,
        left_out=made.left_out,
        differing=made.differing,
        own_commits=(yield from _own_commits(caller, target, made, turns)) if asked.push else [],
        to_do=_left_to_do(caller, target, draft=bool(why_draft)),
    )
    if target.state is None:
        return shipped
    if shipped["to_do"] is not None:
        yield from _push(caller, target, made)
        return shipped
    description = Description(
        title=one_line(report["objective"].partition("\n\n")[0], 200),
        body=f"{render(report, shipped)}\n\n{_mark(caller)}\n",
    )
    return (yield from _publish(caller, target, made, shipped, description))


def _prepare(caller: Caller, asked: ShipOptions) -> Steps[tuple[shipping.Checkout, Target]]:
    yield from require_person(caller, "open a pull request")
    head = yield from read_head()
    checkout = yield from shipping.ReadCheckout(caller.root)
    if checkout is None or checkout.head is None:
        raise BadInput(
            "no_commit",
            "A branch starts from a commit, and this project has none.",
            "Make it a git repository, and commit the project as it was before the agents' work.",
        )
    shared, last = head.branch and head.branch["remote"], head.pull_request or {}
    remote = asked.remote or last.get("remote") or (shared[0] if shared else DEFAULT_REMOTE)
    branch = shared[1] if shared and shared[0] == remote else branch_name(caller.goal)
    current = checkout.branch if checkout.branch != branch_name(caller.goal) else None
    if not asked.push:
        return checkout, Target(remote, branch, asked.base or last.get("base") or current, None)
    if remote not in checkout.remotes:
        raise BadInput(
            "no_remote",
            f"The project has no git remote {remote[:80]!r}.",
            phrase(
                "Add it with `git remote add`, name another with {remote}, "
                "or stop at the branch with: {}",
                caller.command("pr", no_push=True),
            ),
        )
    state = yield from shipping.ReadRemote(caller.root, remote)
    if asked.base is not None and (asked.base not in state.tips or asked.base == branch):
        raise BadInput(
            "bad_base",
            f"{remote} has no branch {asked.base[:80]!r} that the work could be merged into.",
            phrase("Push that branch, or give {base} another."),
        )
    bases = (asked.base, last.get("base"), current, state.default)
    base = next((name for name in bases if name in state.tips and name != branch), None)
    return checkout, Target(remote, branch, base, state)


def _workers_branch(
    caller: Caller, head: Head, checkout: shipping.Checkout, target: Target
) -> Steps[BranchState]:
    """It is shipped as it is, since the proof is of the branch itself."""
    assert head.branch is not None
    tip = checkout.tip or head.branch["tip"]
    history = yield from shipping.ReadHistory(caller.root, tip, target.base_names)
    is_empty = not any(each.made_for for each in history)
    return BranchState(
        tip, tip, head.left_out or {}, [], set(), set(), is_empty, is_the_workers=True
    )


def _assemble(
    caller: Caller, head: Head, checkout: shipping.Checkout, target: Target, turns: Sequence[Turn]
) -> Steps[BranchState]:
    assert checkout.head is not None
    root, revision = caller.root, (yield from current_revision(head))
    work = yield from work_of_goal()
    history = yield from shipping.ReadHistory(root, checkout.head, target.base_names)
    source = Source(root, checkout.head, history, turns, revision.terms.turn.commit_allow)
    contents = yield from contents_of(source, work)
    is_committed = contents.agents - contents.unsafe and (work.files or work.missing)
    is_empty = not contents.files and not is_committed
    commit = None
    if checkout.tip or not is_empty:
        message = _message(caller, revision)
        commit = yield from shipping.MakeBranchCommit(
            root, checkout.tip, contents.start, contents.files, message
        )
    differing = yield from shipping.FindUnshipped(
        root, commit or contents.start, {} if commit else contents.cleaned
    )
    lacking = set(differing) - contents.files.keys()
    earlier = {path: why for path, why in (head.left_out or {}).items() if path in lacking}
    left_out = earlier | contents.left_out
    if doubtful := sorted(left_out.keys() - set(differing)):  # It is ignored now, or deleted.
        found = yield from ReadEntries(root, doubtful)
        left_out = {path: why for path, why in left_out.items() if found.get(path, "") is not None}
    others = [path for path in differing if path not in left_out and path != revision.file]
    return BranchState(
        commit, contents.start, left_out, others, contents.agents, contents.unsafe, is_empty
    )


def _message(caller: Caller, revision: Revision) -> str:
    terms = revision.terms
    return commit_message(
        terms.turn.commit_message,
        summary="",
        title=terms.objective,
        todo=caller.goal,
        turn=caller.goal,
        note="",
    )


def _require_publishable(caller: Caller, target: Target, made: BranchState) -> Steps[None]:
    root, commit, local = caller.root, made.tip, branch_name(caller.goal)
    for unsafe in sorted(made.unsafe) if target.state else []:
        is_out = target.tip and (yield from shipping.HoldsCommit(root, target.tip, unsafe))
        if not is_out and (yield from shipping.HoldsCommit(root, commit, unsafe)):
            raise BadInput(
                "unsafe_commit",
                f"Commit {unsafe[:12]} on {local} mixes the agents' work with other changes, or "
                "adds a file that is never committed. Nothing was pushed.",
                f"Push it yourself if that is right. Otherwise rename the branch with "
                f"`git branch -m {local} NAME`, then run the same command again.",
            )
    if (
        made.commit
        and target.tip
        and not (yield from shipping.HoldsCommit(root, commit, target.tip))
    ):
        raise BadInput(
            "push_rejected",
            f"{target.branch} on {target.remote} has commits that {local} lacks, "
            "and turnkeep never pushes by force.",
            f"Bring them in with `git fetch {target.remote} {target.branch}:{local}`, or merge "
            f"them into {local}; then run the same command again.",
        )


def _why_draft(caller: Caller, report: GoalReport, made: BranchState) -> Steps[list[str]]:
    if report["stale"]:
        return ["The proof is stale: the tree has changed since."]
    if report["state"] != "proved":
        return ["The goal is not proved."]
    if made.is_the_workers:
        branch = (yield from read_head()).branch
        is_proved = branch is not None and made.commit == branch["tip"]
        return [] if is_proved else ["The branch has moved since the workers checked it."]
    lacking = sum(why not in (LOG, BY_CHECK) for why in made.left_out.values())
    if lacking and report["review"] and report["review"]["required"]:
        return [f"The branch lacks {counted(lacking, 'file')} of the work that was reviewed."]
    differing = [*made.left_out, *made.differing]
    if differing and (why := (yield from why_unproved(caller.root, made.tip, differing))):
        files = counted(len(differing), "file")  # Even their names are the person's.
        return [f"The checks passed in a tree that differs from this branch in {files}.", why]
    return []


def _own_commits(
    caller: Caller, target: Target, made: BranchState, turns: Sequence[Turn]
) -> Steps[list[str]]:
    ours = {caller.goal, *(turn.turn for turn in turns)}
    return [
        f"{each.id[:12]} {each.subject}"
        for each in (yield from shipping.ReadHistory(caller.root, made.tip, target.base_names))
        if each.id not in made.agents and not is_turnkeeps(each, ours)
    ]


def _left_to_do(caller: Caller, target: Target, *, draft: bool = False) -> Text | None:
    again = caller.command("pr", remote=None if target.remote == DEFAULT_REMOTE else target.remote)
    if target.state is None:
        return phrase("To push it and open the pull request: {}", again)
    if target.base is None:
        return phrase(
            "{} has no branch to merge the work into. Push one, or name it with {base}; then: {}",
            target.remote,
            again,
        )
    kind = "a draft pull request" if draft else "a pull request"
    by_hand = f"{kind} from {target.branch} into {target.base} yourself"
    if target.state.repository is None:
        return f"{target.remote} is not on GitHub, so open {by_hand}."
    if not target.state.has_gh:
        return phrase("`gh` is not installed. Open {}, or install it and run: {}", by_hand, again)
    return None


def _push(caller: Caller, target: Target, made: BranchState) -> Steps[None]:
    yield from shipping.PushBranch(caller.root, target.remote, target.branch, made.tip)


def _publish(
    caller: Caller, target: Target, made: BranchState, shipped: Shipped, description: Description
) -> Steps[Shipped]:
    """A draft comes before the push and "ready" after it, so no crash leaves a false claim."""
    repository, draft = target.state and target.state.repository, shipped["draft"]
    assert isinstance(repository, str)
    assert target.base is not None
    found = (yield from shipping.FindPullRequest(repository, target.branch)) if target.tip else None
    last = (yield from read_head()).pull_request or {}
    if found and _mark(caller) not in found.body and found.url != last.get("url"):
        yield from _push(caller, target, made)
        return shipped | {"url": found.url, "action": "left"}
    if found is None and made.is_empty:
        raise _nothing_to_ship(caller, made.left_out)
    if found and draft and not found.is_draft:
        yield from shipping.SetDraft(found.url, draft=True)
    yield from _push(caller, target, made)
    if found is None:
        url = yield from shipping.OpenPullRequest(
            repository, target.branch, target.base, description.title, description.body, draft
        )
    else:
        url = found.url
        if found.body.strip() != description.body.strip():
            yield from shipping.EditPullRequest(url, description.body)
        if found.is_draft and not draft:
            yield from shipping.SetDraft(url, draft=False)
    record = {"url": url or "", "remote": target.remote, "base": target.base}

    def remember(txn: Transaction) -> None:
        if (txn.head.pull_request or {}).get("url") != url:
            txn.log("pull_request", f"The pull request is {url}")
        txn.update(pull_request=record)

    yield from amend(remember)
    return shipped | {"url": url, "action": "updated" if found else "opened"}


def _mark(caller: Caller) -> str:
    """It tells turnkeep's pull request from a person's, even if a crash kept it off the ledger."""
    return f"<!-- turnkeep writes this text for the goal {caller.goal} -->"


def _nothing_to_ship(caller: Caller, left_out: dict[str, str]) -> BadInput:
    named = one_line("; ".join(f"{path} ({why})" for path, why in left_out.items()), 2000)
    return BadInput(
        "nothing_to_ship",
        "There is no work of the agents' that the base branch lacks."
        + (f" Left out: {named}." if named else ""),
        phrase("See what they changed with: {}", caller.command("diff", stat=True)),
    )
