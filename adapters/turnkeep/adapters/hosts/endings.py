"""What a provider's error means, with any host."""

import re
import time

from turnkeep.adapters.hosts.resets import reset_in
from turnkeep.core.ports.host import Ending

_SEARCHED_CHARACTERS = 2000
_REFUSED_MODEL = re.compile(
    r"\bmodel\b.{0,100}\b(not (supported|found|available|exist)|is invalid)"
    r"|\b(invalid|unknown|unsupported) model\b|\bmodel_not_found\b",
    re.IGNORECASE,
)
CHECK_MODEL = "Check the model's name, or choose another."


def api_failure(status: int | None, message: str, sign_in: str) -> Ending:
    """By its HTTP status."""
    match status:
        case 401 | 403:
            return Ending("unavailable", message, fix=sign_in)
        case 402:
            return out_of_credit(message)
        case 404:
            return Ending("unavailable", message, fix=CHECK_MODEL)
        case 400 | 422 if _REFUSED_MODEL.search(message[:_SEARCHED_CHARACTERS]):
            return Ending("unavailable", message, fix=CHECK_MODEL)
        case 429 if resets_at := reset_in(message, time.time()):
            return Ending("usage_limit", message, resets_at=resets_at)
        case 429 | 503 | 529:
            return Ending("no_capacity", message)
        case int() if status == 408 or status >= 500:
            return Ending("down", message)
    return Ending("failed", message)


def at_usage_limit(message: str, resets_at: float | None) -> Ending:
    """Where the host gives no time as data, its message may name one."""
    return Ending("usage_limit", message, resets_at=resets_at or reset_in(message, time.time()))


def out_of_credit(message: str) -> Ending:
    return Ending("quota_exhausted", message, fix="Add credit to the account, or raise its limit.")
