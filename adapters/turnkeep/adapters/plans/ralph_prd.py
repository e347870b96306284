"""Ralph's `prd.json`: user stories that pass or do not."""

from typing import Any

from turnkeep.adapters.plans.record import Record, describe
from turnkeep.core.model.plans import Item, Plan
from turnkeep.core.rules.todos import require_room


def recognises(value: dict[str, Any]) -> bool:
    return "userStories" in value


def read(value: Any) -> Plan:
    prd = Record(value, "")
    stories = []
    for story in prd.records("userStories", required=True):
        stories.append(story)
        require_room(len(stories))
    ranks = [story.rank("priority") for story in stories]
    last = max((rank + 1 for rank in ranks if rank is not None), default=0)
    items = tuple(
        Item(
            title=story.title(),
            source=story.text("id") or None,
            status="done" if _passes(story) else "open",
            description=describe(
                ("", story.text("description")),
                ("Notes", story.text("notes")),
                ("Completion notes", story.text("completionNotes")),
            ),
            acceptance=story.texts("acceptanceCriteria"),
            priority=-(last if rank is None else rank),
            after=story.texts("dependsOn"),
        )
        for story, rank in zip(stories, ranks, strict=True)
    )
    title = prd.text("description") or prd.text("project") or prd.text("name")
    return Plan("ralph-prd", items, title)


def _passes(story: Record) -> bool:
    passes = str(story.values.get("passes")).strip().lower()
    if passes not in ("true", "false", "none"):
        raise story.wrong("passes", "true or false")
    return passes == "true"
