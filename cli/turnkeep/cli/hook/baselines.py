"""The events that establish or drop what a conversation is known to hold."""

from turnkeep.adapters.conversations import want_second_look
from turnkeep.adapters.hosts.shown import shown_by_claude, shown_by_codex
from turnkeep.cli.hook.event import HookEvent
from turnkeep.core.base.documents import JsonObject
from turnkeep.core.delivery import hooks


def after_tools(event: HookEvent) -> JsonObject | None:
    if event.host == "codex":
        awaited = event.perform(hooks.note_shown(event.reader, shown_by_codex(event.payload)))
        # This call's own output reaches the transcript only after the hook.
        again = awaited and "--agent=" in str(event.payload.get("tool_response"))
        want_second_look(str(event.wiring.home.path), event.conversation, again)
        return None
    outputs = shown_by_claude(event.payload)
    if event.subagent is None:
        event.perform(hooks.note_shown(event.reader, outputs))
        return None
    # One that began before the conversation's first turn was never announced.
    brief = event.perform(
        hooks.brief_for_subagent(
            event.caller, event.conversation, outputs, event.wiring.command_line()
        )
    )
    event.perform(hooks.note_subagent(event.conversation, event.subagent, working=True))
    return _context(event, brief)


def forget(event: HookEvent) -> None:
    event.perform(hooks.forget(event.reader))


def at_start(event: HookEvent) -> JsonObject | None:
    source = event.payload.get("source")
    # Under `run`, a conversation starts up with its prompt already on record.
    prompted = source == "startup" and "TURNKEEP_TURN" in event.wiring.environment
    if source != "resume" and not prompted:
        forget(event)
    if source != "compact":
        return None
    return _context(
        event,
        event.perform(hooks.brief_again(event.caller, event.reader, event.wiring.command_line())),
    )


def track_subagent(event: HookEvent) -> None:
    """A Codex subagent has a thread id of its own, and so baselines of its own."""
    if event.host == "claude" and event.subagent is not None:
        working = event.name == "SubagentStart"
        event.perform(hooks.note_subagent(event.conversation, event.subagent, working=working))


def _context(event: HookEvent, text: str | None) -> JsonObject | None:
    said = {"hookEventName": event.name, "additionalContext": text}
    return {"hookSpecificOutput": said} if text else None
