"""What each format of the ledger adds to the one before it."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from turnkeep.core.model.record import Column

NewColumns: TypeAlias = Mapping[str, Mapping[str, Column]]
"""By table. They are empty in older rows, so their fields must allow None."""

NEW_COLUMNS: Sequence[NewColumns] = (
    {
        "goals": {
            "notices": "json",
            "stop": "json",
            "left_out": "json",
            "check_outputs": "json",
            "unseen": "json",
            "counted_at_revision": "integer",
            "pull_request": "json",
            "hosts": "json",
            "denied": "json",
            "last_review": "text",
            "review_rounds": "integer",
            "passed_before_work": "boolean",
            "set_aside": "json",
        },
        "revisions": {"weakened": "json"},
        "gates": {"amendment": "json"},
        "efforts": {"stalled_before": "boolean", "checked_in": "text"},
        "attempts": {"note": "text", "calls": "integer", "event": "integer"},
        "usage": {"hosts": "json"},
        "agents": {
            "persons_files": "json",
            "host": "text",
            "prices": "json",
            "outages": "json",
            "has_fallback": "boolean",
        },
        "workers": {"parallel_checks": "integer"},
        "turns": {"repository": "json"},
        "leases": {"merging": "json", "by_run": "boolean", "checkpoint": "text", "place": "json"},
        "writebacks": {"summary": "text", "event": "integer"},
    },
)
"""The first are those of format 2, and so on. A new table needs no entry."""
