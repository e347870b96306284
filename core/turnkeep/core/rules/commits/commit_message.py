"""A commit's message, from the goal's `commit_message`.

The template is a person's text, so it is never given to `str.format`: only a word in braces is
replaced, and once.
"""

import re

from turnkeep.core.base.text import one_line
from turnkeep.core.model.todos import Todo, outcome_of

PLACEHOLDERS = ("summary", "title", "todo", "turn")
_PLACEHOLDER = r"\{(\w[^{}\s]*|)\}"
_SUBJECT_CHARACTERS = 72


def is_template(text: str) -> bool:
    return set(re.findall(_PLACEHOLDER, text)) <= set(PLACEHOLDERS)


def title_of(todo: Todo | None, work: str) -> str:
    return todo.plan.title if todo else f"Work towards outcome {outcome_of(work)}"


def commit_message(
    template: str, *, summary: str, title: str, todo: str, turn: str, note: str
) -> str:
    """With no summary, the work's title stands in for it. The agent's note is the body."""
    words = {"summary": summary.strip() or title, "title": title, "todo": todo, "turn": turn}
    lines = {name: one_line(text, _SUBJECT_CHARACTERS) for name, text in words.items()}
    filled = re.sub(_PLACEHOLDER, lambda found: lines.get(found[1], found[0]), template)
    subject, _, rest = filled.strip().partition("\n")
    return "\n\n".join(filter(None, (subject, note.strip(), rest.strip())))
