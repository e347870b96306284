"""Alerts: a route's name, when a failed one is sent again, and how anyone's text stays text."""

import re
import unicodedata
from hashlib import sha256

from turnkeep.core.base.text import one_line
from turnkeep.core.model.head import Notice

COMMAND_ROUTE = "command"
"""The goal's own `notify`."""

QUICK_RETRIES = 2
"""A run waits for these before it ends."""
_RETRY_SECONDS = (1, 3, 60, 300, 900, 3600, 3600, 4 * 3600)

_LOOK_ALIKES = str.maketrans(
    "@<>[]*`~|\\_#&/.",
    "\uff20\u2039\u203a\uff3b\uff3d\u2217'\u223c\u2223\u2216\uff3f\uff03\uff06\u2215\u2024",
)
_TRIGGER = re.compile(
    r"""
      [@<>\[\]*`~|\\]
    | (?<![^\W_])_ | _(?![^\W_])  # emphasis, but not within a name
    | \#(?=\w) | &(?=\#?\w+;)     # a channel or tag, and an entity
    | (?<![\w.])/(?=\S)           # a link's slashes, and a bot's command
    | (?<=\w)\.(?=[^\W\d]{2}|\d+\.\d)  # a bare domain or address
    """,
    re.VERBOSE,
)


def route_name(url: str) -> str:
    """Its service, and too little of a hash to tell anything of the rest."""
    scheme = re.match(r"([a-z][a-z0-9]{0,19})://", url, re.IGNORECASE)
    mark = sha256(url.encode(errors="replace")).hexdigest()[:6]
    return f"{scheme[1].lower() if scheme else 'url'}-{mark}"


def after_failure(notice: Notice, fault: str, now: float) -> Notice:
    tries = notice["tries"]
    due_at = now + _RETRY_SECONDS[tries] if tries < len(_RETRY_SECONDS) else None
    return notice | {"tries": tries + 1, "fault": fault, "due_at": due_at}


def inert(text: str, characters: int) -> str:
    """One line that reads the same, in which no service finds a mention, a link or markup.

    Services have no escape in common, and some link plain text, so characters are swapped.
    """
    line = one_line(text, characters)
    visible = "".join(each for each in line if unicodedata.category(each) not in ("Cc", "Cf"))
    return _TRIGGER.sub(lambda found: found[0].translate(_LOOK_ALIKES), visible)
