"""Beads' issues: one on each line from `bd export`, or the array from `bd list --json`."""

import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from attrs import evolve

from turnkeep.adapters.plans.record import Record, describe, read_status, set_aside
from turnkeep.core.base.documents import decode
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.plans import Item, Plan
from turnkeep.core.rules.todos import require_room

EXPORT = "A current Beads keeps its issues in a database: run `bd export -o FILE` first."

_DEFAULT_RANK = 2
_ORDERING = ("blocks", "conditional-blocks", "waits-for", "parent-child")
_NOT_WORK = ("message", "event", "agent", "role", "rig", "merge-request")
_FAILURE = re.compile(
    r"failed|rejected|wontfix|won't fix|cancell?ed|abandoned|blocked|error|timeout|aborted", re.I
)


class _Issue(NamedTuple):
    item: Item
    links: dict[str, list[str]]
    pinned: bool
    failed: bool


def recognises(issue: Any) -> bool:
    return isinstance(issue, dict) and ("_type" in issue or {"id", "title"} <= issue.keys())


def read_lines(text: str) -> Plan:
    return _read(_lines(text))


def read_array(entries: list[Any]) -> Plan:
    plan = _read((f"Issue {number}", entry) for number, entry in enumerate(entries, 1))
    partial = (
        "`bd list` leaves out closed issues, gates and all past its limit; `bd export` has more."
    )
    return evolve(plan, warnings=(partial, *plan.warnings))


def _lines(text: str) -> Iterator[tuple[str, bytes]]:
    number, start = 1, 0
    for line in re.finditer(r"\S.*", text):
        number, start = number + text.count("\n", start, line.start()), line.start()
        yield f"Line {number}", line[0].encode()


def _read(entries: Iterable[tuple[str, Any]]) -> Plan:
    issues: list[_Issue] = []
    warnings: list[str] = []
    passed_over: Counter[str] = Counter()
    for where, entry in entries:
        try:
            issue = Record(decode(entry) if isinstance(entry, bytes) else entry, "")
            if (status := issue.text("status").lower()) == "tombstone":
                passed_over["deleted issue(s)"] += 1
            elif issue.text("_type") not in ("", "issue"):
                passed_over["record(s) that are not issues"] += 1
            else:
                item = _item(issue, warnings)
                links = _links(issue, passed_over, warnings)
                failed = item.status == "done" and _FAILURE.search(issue.text("close_reason"))
                issues.append(_Issue(item, links, status == "pinned", bool(failed)))
        except BadInput as problem:
            cause = problem.message.replace("line 1 column", "column")
            raise BadInput(problem.code, f"{where}: {cause}", problem.fix) from None
        require_room(len(issues))
    left_out = tuple(f"{count} {what}." for what, count in passed_over.items())
    items = tuple(_linked(issues, warnings))
    return Plan("beads", items, warnings=tuple(warnings), left_out=left_out)


def _links(issue: Record, passed_over: Counter[str], warnings: list[str]) -> dict[str, list[str]]:
    links: dict[str, list[str]] = {kind: [] for kind in _ORDERING}
    for link in issue.records("dependencies"):
        # `bd show --json` gives the other issue itself, with the kind of link added.
        kind = (link.text("dependency_type") or link.text("type")).lower() or "blocks"
        other = link.text("id" if link.text("dependency_type") else "depends_on_id")
        if not other:
            raise link.wrong("depends_on_id", "given")
        if kind in links:
            links[kind].append(other)
        else:
            passed_over["link(s) that order no work, such as discovered-from"] += 1
        if kind == "waits-for" and "any-children" in str(link.values.get("metadata")):
            warnings.append(
                f"{issue.text('id')} waits for all children of {other}, not for any one."
            )
    if issue.values.get("dependency_count") and not issue.values.get("dependencies"):
        warnings.append(
            f"{issue.text('id')} has dependencies that the file does not name. {EXPORT}"
        )
    links["parent-child"] = links["parent-child"] or list(issue.texts("parent"))
    return links


def _linked(issues: list[_Issue], warnings: list[str]) -> Iterator[Item]:
    places = {issue.item.source: place for place, issue in reversed(list(enumerate(issues)))}
    pinned = {issue.item.source for issue in issues if issue.pinned}
    failed = {issue.item.source for issue in issues if issue.failed}
    for item, links, *_ in issues:
        after = [*links["blocks"], *links["conditional-blocks"]]
        warnings += [
            f"{item.source} does not wait for {other}: a pinned issue holds nothing back."
            for other in after
            if other in pinned
        ]
        for other in links["conditional-blocks"]:
            if other not in failed:
                item = set_aside(item, f"is to run only if {other} fails", warnings)
        parents = [it for it in dict.fromkeys(links["parent-child"]) if it not in pinned]
        warnings += [
            f"{item.source} has the parent {parent}, which is "
            f"{'not its first' if parent in places else 'missing from the plan'}; "
            "that link was left out."
            for number, parent in enumerate(parents)
            if number or parent not in places
        ]
        yield evolve(
            item,
            after=tuple(other for other in after if other not in pinned),
            after_children=tuple(links["waits-for"]),
            parent=places.get(parents[0]) if parents else None,
        )


def _item(issue: Record, warnings: list[str]) -> Item:
    title, rank, kind = issue.title(), issue.rank("priority"), issue.text("issue_type").lower()
    comments = (comment.text("text") for comment in issue.records("comments"))
    item = Item(
        title=title,
        source=issue.text("id") or None,
        status=read_status(issue.text("status"), issue.text("id") or title, warnings),
        description=describe(
            ("", issue.text("description")),
            ("Waits for", f"{issue.text('await_type')} {issue.text('await_id')}".strip()),
            ("Design", issue.text("design")),
            ("Notes", issue.text("notes")),
            *(("Comment", comment) for comment in comments),
            ("Closed", issue.text("close_reason")),
        ),
        acceptance=issue.texts("acceptance_criteria"),
        priority=0 if rank is None else _DEFAULT_RANK - rank,
        owner="person" if kind == "gate" else "agent",
    )
    if kind == "gate" and item.status == "open":
        warnings.append(f"{item.source} is a gate, and so yours: close its todo once it is met.")
    reasons = {
        "is pinned": issue.values.get("pinned") is True,
        "is a template": issue.values.get("is_template") is True,
        f"is of the type {kind}": kind in _NOT_WORK,
        f"is put off until {issue.text('defer_until')}": _is_to_come(issue, "defer_until"),
    }
    reason = next(filter(reasons.get, reasons), None)
    return set_aside(item, reason, warnings) if reason else item


def _is_to_come(issue: Record, key: str) -> bool:
    try:
        text = issue.text(key)
        return bool(text) and datetime.fromisoformat(text).timestamp() > time.time()
    except (ValueError, OverflowError):
        raise issue.wrong(key, "a time, such as 2030-01-31T09:00:00Z") from None
