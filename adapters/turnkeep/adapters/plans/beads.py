"""Beads' `issues.jsonl`: one issue on each line."""

import re
from collections import Counter
from typing import Any

from attrs import evolve

from turnkeep.adapters.plans.record import Record, describe, read_status
from turnkeep.core.base.documents import decode
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.plans import Item, Plan
from turnkeep.core.rules.goal_file.reading import require_room_for

_DEFAULT_RANK = 2


def recognises(first_line: dict[str, Any]) -> bool:
    return "_type" in first_line or ("id" in first_line and "title" in first_line)


def read(text: str) -> Plan:
    items: list[Item] = []
    parents: dict[int, str] = {}
    warnings: list[str] = []
    passed_over: Counter[str] = Counter()
    number, start = 1, 0
    for line in re.finditer(r"\S.*", text):
        number, start = number + text.count("\n", start, line.start()), line.start()
        try:
            issue = Record(decode(line[0].encode()), "")
            if issue.text("status").lower() == "tombstone":
                passed_over["deleted issue(s)"] += 1
            elif issue.text("_type") not in ("", "issue"):
                passed_over["record(s) that are not issues"] += 1
            else:
                links = _links(issue, passed_over)
                parents |= {len(items): parent for parent in links["parent-child"][:1]}
                items.append(_item(issue, links["blocks"], warnings))
        except BadInput as problem:
            cause = problem.message.replace("line 1 column", "column")
            raise BadInput(problem.code, f"Line {number}: {cause}", problem.fix) from None
        require_room_for(len(items))

    places = {item.source: place for place, item in reversed(list(enumerate(items)))}
    for place, parent in parents.items():
        items[place] = evolve(items[place], parent=places.get(parent))
        if parent not in places:
            warnings.append(
                f"{items[place].source} has the parent {parent}, which is missing from the plan; "
                "that link was left out."
            )
    left_out = tuple(f"{count} {what}." for what, count in passed_over.items())
    return Plan("beads", tuple(items), warnings=tuple(warnings), left_out=left_out)


def _links(issue: Record, passed_over: Counter[str]) -> dict[str, list[str]]:
    links: dict[str, list[str]] = {"blocks": [], "parent-child": []}
    for dependency in issue.records("dependencies"):
        kind, other = dependency.text("type").lower() or "blocks", dependency.text("depends_on_id")
        if not other:
            raise dependency.wrong("depends_on_id", "given")
        if kind in links:
            links[kind].append(other)
        else:
            passed_over["link(s) that order no work, such as discovered-from"] += 1
    return links


def _item(issue: Record, after: list[str], warnings: list[str]) -> Item:
    title, rank = issue.title(), issue.rank("priority")
    comments = (comment.text("text") for comment in issue.records("comments"))
    return Item(
        title=title,
        source=issue.text("id") or None,
        status=read_status(issue.text("status"), issue.text("id") or title, warnings),
        description=describe(
            ("", issue.text("description")),
            ("Design", issue.text("design")),
            ("Notes", issue.text("notes")),
            *(("Comment", comment) for comment in comments),
            ("Closed", issue.text("close_reason")),
        ),
        acceptance=issue.texts("acceptance_criteria"),
        priority=0 if rank is None else _DEFAULT_RANK - rank,
        after=tuple(after),
    )
