"""What an agent's error means. These are its own errors, never what a model or a tool wrote."""

import re
from typing import NamedTuple

from turnkeep.adapters.hosts.endings import api_failure, out_of_credit
from turnkeep.core.ports.host import Ending

SIGN_IN_REQUIRED = -32000

_STATUS = re.compile(r'^(?:Internal error: )?([45]\d\d)\b|"code": ?([45]\d\d)\b')
_OVERFLOW = re.compile(
    r"prompt is too long|context[ _](length|window)|input token count.{0,40} exceeds"
    r"|too large to compact",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(r"insufficient[ _](quota|balance|credit)|credit balance", re.IGNORECASE)
_BAD_KEY = re.compile(r"API[ _]key[ _](not valid|invalid|expired)", re.IGNORECASE)
_UNREACHABLE = re.compile(
    r"\b(ECONN[A-Z]+|ENOTFOUND|ETIMEDOUT|EAI_AGAIN|E(NET|HOST)UNREACH)\b|fetch failed"
    r"|(cannot|unable to) connect|connection (error|reset)|socket.{0,20} (closed|hang up)"
    r"|^terminated\b",
    re.IGNORECASE,
)


class Fault(NamedTuple):
    message: str
    status: int | None = None
    """The provider's HTTP status."""


def fault_of(error: object) -> Fault:
    """Of a JSON-RPC error, whose code some agents use for the provider's status."""
    if not isinstance(error, dict):
        error = {"message": error}
    message = str(error.get("message") or "The agent gave an error with no message.")
    match error.get("data"):
        case {"details": str(details)} | str(details) if details:
            message = details if message == "Internal error" else f"{message}: {details}"
    code = error.get("code")
    if code == SIGN_IN_REQUIRED:
        return Fault(message, 401)
    return Fault(message, code if isinstance(code, int) and 400 <= code < 600 else None)


def ending_of(fault: Fault, sign_in: str) -> Ending:
    message, status = fault
    if status is None and (found := _STATUS.search(message)):
        status = int(found[1] or found[2])
    if _NO_CREDIT.search(message):
        return out_of_credit(message)
    if status in (None, 400, 413) and _OVERFLOW.search(message):
        return Ending("context_overflow", message)
    if status in (None, 500) and _UNREACHABLE.search(message):
        return Ending("down", message)
    return api_failure(401 if _BAD_KEY.search(message) else status, message, sign_in)
