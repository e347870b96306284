"""An event as one line."""

from datetime import datetime, tzinfo

from turnkeep.core.context.document import Document
from turnkeep.core.text import one_line
from turnkeep.core.work.times import show_time


def event_line(entry: Document, zone: tzinfo) -> str:
    about = " ".join(filter(None, (entry.get("turn"), entry.get("todo"))))
    text = one_line(entry["text"], 600)
    if entry["event"] in ("note", "warning"):
        text = f"{entry['event']}: {text}"
    if entry.get("until"):
        text += f" Sleeping until {show_time(entry['until'], zone)}."
    elif entry["event"] == "sleeping":
        text += " Sleeping until that changes."
    when = datetime.fromtimestamp(entry["at"], zone).strftime("%b %d %H:%M:%S")
    return "  ".join(filter(None, (when, about, text)))
