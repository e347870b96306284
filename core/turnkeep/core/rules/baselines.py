"""Baselines: when a conversation is known to hold a document, and so may be sent a delta.

In any doubt, it is not.
"""

from attrs import evolve

from turnkeep.core.model.deliveries import Baseline, Form, Recipient

REMEMBERED = 8
"""How many documents, and how many conversations, are kept for each agent."""

# Hosts clear old tool output without telling a hook. They keep prompts until they compact.
_LIFETIMES: dict[Form, int] = {"json": 3600, "text": 3600, "prompt": 24 * 3600}


def reader_of(conversation: str, subagent: str | None = None) -> str:
    return conversation if subagent in (None, "", conversation) else f"{conversation}/{subagent}"


def baseline_of(recipient: Recipient, reader: str | None) -> Baseline | None:
    return next((each for each in recipient.baselines if each["reader"] == reader), None)


def is_held(baseline: Baseline, form: Form, now: float) -> bool:
    fresh = now - baseline["whole_at"] < _LIFETIMES[form]
    return baseline["held"] and baseline["form"] == form and fresh and not baseline["subagents"]


def dropped(baseline: Baseline) -> Baseline:
    return baseline | {"held": False, "awaited": None, "seen": []}


def keeping(recipient: Recipient, baseline: Baseline, instead_of: str | None = None) -> Recipient:
    replaced = (baseline["reader"], instead_of)
    others = [each for each in recipient.baselines if each["reader"] not in replaced]
    return evolve(recipient, baselines=(*others, baseline)[-REMEMBERED:])


def in_mode(recipient: Recipient, mode: str) -> Recipient:
    """Nothing that was sent in one mode is a baseline in another."""
    if recipient.mode == mode:
        return recipient
    baselines = tuple(map(dropped, recipient.baselines))
    return evolve(recipient, mode=mode, documents=(), baselines=baselines)
