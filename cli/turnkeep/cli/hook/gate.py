"""Whether a hook's payload is ours, decided before anything is imported.

A hook fires on every tool call of every conversation in the project, and nearly all are not ours.
"""

import os
import sys

from turnkeep.adapters import conversations, hosts

MAX_PAYLOAD_BYTES = 16 * 1024 * 1024

# Each answer of `next`, `done` and `context read` has one of these, as it stands inside JSON.
_OUR_OUTPUT = (b"--agent=", b'\\"eof\\":', b"--- Bytes ")


def receive_if_installed(arguments: "list[str]") -> bool:
    """False unless the arguments have a form that needs no parser, as those of `setup` do."""
    match arguments:
        case ["hook", "--host", host, "--home", home, "--store", store] if host in hosts.NAMES:
            receive(host, home, store)
        case ["hook"]:
            receive(None, None, None)
        case _:
            return False
    return True


def receive(host: str | None, home: str | None, store: str | None) -> None:
    """Never fails: whatever goes wrong here must not stop the host."""
    try:
        payload, home = _read_payload(), home or _usual_home()
        _note_switch(payload, home)
        if _is_ours(payload, home):
            from turnkeep.cli.hook.dispatch import dispatch

            dispatch(host, home, store, payload)
    except Exception as error:
        print(f"turnkeep's hook did nothing: {str(error)[:500]!r}", file=sys.stderr)


def _usual_home() -> str:
    from turnkeep.adapters.state_directory import state_directory

    return state_directory(os.environ.get("TURNKEEP_HOME"))


def _read_payload() -> bytes:
    payload = sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
    if len(payload) <= MAX_PAYLOAD_BYTES:
        return payload
    while sys.stdin.buffer.read(1024 * 1024):  # The host must not meet a closed pipe.
        pass
    return b""


def _note_switch(payload: bytes, home: str) -> None:
    starts = _member(payload, b'"hook_event_name"') == "SessionStart"
    if starts and _member(payload, b'"source"') not in ("startup", "compact"):
        for host in hosts.every_host():
            if process := os.environ.get(host.process_variable or ""):
                conversations.note_switch(home, process, _member(payload, b'"session_id"'))


def _is_ours(payload: bytes, home: str) -> bool:
    conversation = _member(payload, b'"session_id"')
    if not conversations.is_enrolled(home, conversation):
        return False
    if "Tool" not in _member(payload, b'"hook_event_name"'):
        return True
    ours = any(mark in payload for mark in _OUR_OUTPUT)
    return ours or conversations.wants_second_look(home, conversation)


def _member(payload: bytes, name: bytes) -> str:
    """The plain string that first follows this name."""
    if (at := payload.find(name)) < 0:
        return ""
    following = payload[at + len(name) : at + 300]
    return following.partition(b'"')[2].partition(b'"')[0].decode(errors="replace")
