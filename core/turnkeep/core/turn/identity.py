"""The names of turns and receipts. They follow from the records, so a retry makes the same ones."""

import re
from hashlib import sha256

from turnkeep.core.ledger.record import ordinal

_TURN = re.compile(r"t([1-9][0-9]{0,11})-[0-9a-f]{6}")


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
