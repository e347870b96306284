"""Ids: what those of goals, todos and agents may be, and how turns and receipts get theirs."""

import re
import unicodedata
from hashlib import sha256

from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.record import ordinal

# Lower case, because some file systems ignore case; Windows reserves the device names.
GOAL_ID = r"(?!(?:con|prn|aux|nul|com[0-9]|lpt[0-9])$)[a-z0-9][a-z0-9_-]{0,79}"
MAX_TODO_ID_LENGTH = 200
SLUG_LENGTH = 32
_MAX_AGENT_CHARACTERS = 100
_TURN = re.compile(r"t([1-9][0-9]{0,11})-[0-9a-f]{6}")


def is_goal_id(text: str) -> bool:
    return re.fullmatch(GOAL_ID, text) is not None


def is_todo_id(text: str) -> bool:
    """A colon would be taken for `outcome:ID`, and a leading dash for an option."""
    return (
        0 < len(text) <= MAX_TODO_ID_LENGTH
        and text.isprintable()
        and " " not in text
        and ":" not in text
        and not text.startswith("-")
    )


def require_goal_id(text: str) -> str:
    if not is_goal_id(text):
        raise BadInput(
            "invalid_id",
            f"{text[:100]!r} cannot be a goal's id, which must be safe as a file name.",
            f"Use up to 80 lower-case letters, digits, - and _, such as '{slug(text)}-1'.",
        )
    return text


def require_todo_id(text: str) -> str:
    """Outcomes' ids follow the same rule."""
    if not is_todo_id(text):
        raise BadInput(
            "invalid_id",
            f"{text[:100]!r} cannot be an id.",
            f"Use 1 to {MAX_TODO_ID_LENGTH} characters, with no space, colon or control character "
            f"and no - at the start, such as {slug(text)!r}.",
        )
    return text


def require_agent_name(name: str) -> str:
    if not name.strip() or not name.isprintable() or len(name) > _MAX_AGENT_CHARACTERS:
        raise BadInput(
            "bad_agent",
            f"{name[:80]!r} cannot name an agent.",
            f"Use from 1 to {_MAX_AGENT_CHARACTERS} printable characters.",
        )
    return name


def slug(text: str) -> str:
    """The first words in ASCII, or a hash when the text has none."""
    return _shortened(_ascii_words(text)) or _hash(text)


def derived_id(title: str) -> str:
    """An id that depends on the title alone, so that it survives any edit around it.

    A hash stands in for whatever the slug leaves out, which keeps like titles apart.
    """
    words = _ascii_words(title)
    if words and title.isascii() and len(words) <= SLUG_LENGTH:
        return words
    return f"{_shortened(words)}-{_hash(title)}".lstrip("-")


def _ascii_words(text: str) -> str:
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return "-".join(re.findall("[a-z0-9]+", letters))


def _shortened(words: str) -> str:
    if len(words) <= SLUG_LENGTH:
        return words
    return words[: SLUG_LENGTH + 1].rpartition("-")[0] or words[:SLUG_LENGTH]


def _hash(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:8]


def turn_id(number: int, decision: bytes) -> str:
    """The hash keeps a capture that a crash left unused from blocking the next one."""
    return f"t{number}-{sha256(decision).hexdigest()[:6]}"


def turn_key(turn: str) -> str:
    """The key of all of a turn's records. Text that is no turn's id gives a key that none has."""
    return ordinal(int(match[1]) if (match := _TURN.fullmatch(turn)) else 0)


def turn_at_start(name: str) -> str | None:
    """The turn that a file or a folder is named after."""
    return match[0] if (match := _TURN.match(name)) else None


def receipt_id(kind: str, turn: str) -> str:
    return f"{kind}-{turn}"


def worker_prefix(agent: str) -> str:
    """A number follows. The agent's name is cut, so that the whole is short enough for a name."""
    return f"{agent[:95]}-w"


def is_worker_of(agent: str, name: str) -> bool:
    return re.fullmatch(rf"{re.escape(worker_prefix(agent))}\d+", name) is not None


def branch_name(goal: str) -> str:
    return f"turnkeep/{goal}"
