"""The agents' commands as typed tools. None of the person's approvals is among them."""

import asyncio
from concurrent.futures import Executor
from importlib.metadata import version
from typing import Any, Literal

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from turnkeep.adapters.hosts import every_host
from turnkeep.adapters.hosts.setup.commands import SERVER
from turnkeep.cli.mcp.runner import Runner

_INSTRUCTIONS = """\
To work on this project's goal: call `next`, do that one piece of work, call `done`, and repeat \
until `next` has no turn to give. Where an answer names a turnkeep command, call the tool of that \
name with the same options. Leave out --goal, --agent, --store and --json."""

_READS = ToolAnnotations(read_only_hint=True)


class Tools:
    """Each method's parameters are its command's options."""

    def __init__(self, runner: Runner, threads: Executor) -> None:
        self._runner = runner
        self._threads = threads

    def server(self) -> MCPServer:
        server = MCPServer(
            SERVER, instructions=_INSTRUCTIONS, version=version("turnkeep"), log_level="WARNING"
        )
        for writer in (self.next, self.done, self.todo_add, self.todo_drop, self.note):
            server.add_tool(writer)
        for reader in (self.context_read, self.todo_list, self.status):
            server.add_tool(reader, annotations=_READS)
        return server

    async def next(
        self,
        call: Context,
        progressive: Literal["on", "off"] | None = None,
        delta: Literal["auto", "off"] | None = None,
        have: str | None = None,
        max_bytes: int | None = None,
    ) -> CallToolResult:
        """Open a turn, or resume yours, and get what to do. It needs no arguments."""
        switches = {"progressive": progressive, "delta": delta}
        return await self._run(call, "next", **switches, have=have, max_bytes=max_bytes)

    async def done(
        self,
        call: Context,
        result: Literal["done", "progress", "blocked", "wait", "abandoned"] = "done",
        note: str | None = None,
        question: str | None = None,
        until: str | None = None,
        probe: str | None = None,
        turn: str | None = None,
        todo: str | None = None,
        tokens: int | None = None,
        usd: float | None = None,
        summary: str | None = None,
    ) -> CallToolResult:
        """Finish your turn: turnkeep runs the checks, and only they decide. Safe to repeat.

        `summary` is one line on what changed, and `note` is for later turns.
        `blocked` needs a `question` for the person. `wait` needs
        `until` (a time or a duration) or `probe` (a command that succeeds when the wait is over).
        """
        said = {
            "summary": summary,
            "note": note,
            "question": question,
            "until": until,
            "probe": probe,
        }
        named = {"turn": turn, "todo": todo}
        return await self._run(call, "done", result=result, **said, **named, tokens=tokens, usd=usd)

    async def context_read(
        self,
        call: Context,
        turn: str | None = None,
        cursor: int | None = None,
        digest: str | None = None,
        select: str | None = None,
        list: str | None = None,
        max_bytes: int | None = None,
    ) -> CallToolResult:
        """Read your turn's complete decision, a page at a time from the byte `cursor`.

        `select` reads the part at a JSON Pointer, and `list` says what lies under one.
        """
        which = {"turn": turn, "digest": digest, "select": select, "list": list}
        return await self._run(call, "context read", **which, cursor=cursor, max_bytes=max_bytes)

    async def todo_add(
        self,
        call: Context,
        title: str,
        id: str | None = None,
        check: str | None = None,
        outcome: str | None = None,
        after: tuple[str, ...] = (),
        priority: int = 0,
    ) -> CallToolResult:
        """Add a todo. `check` is a command that proves it; `after` names todos that come first."""
        links = {"outcome": outcome, "after": after}
        return await self._run(
            call, "todo add", title, id=id, check=check, **links, priority=priority
        )

    async def todo_list(self, call: Context, all: bool = False) -> CallToolResult:
        """List the first todos, or `all` of them."""
        return await self._run(call, "todo list", all=all)

    async def todo_drop(self, call: Context, id: str) -> CallToolResult:
        """Drop a todo that an agent added."""
        return await self._run(call, "todo drop", id)

    async def note(self, call: Context, text: str) -> CallToolResult:
        """Leave a note for later turns."""
        return await self._run(call, "note", text)

    async def status(self, call: Context) -> CallToolResult:
        """What is proved, what it cost and what is stuck."""
        return await self._run(call, "status")

    async def _run(
        self, call: Context, command: str, argument: str | None = None, /, **options: Any
    ) -> CallToolResult:
        rest = [
            f"--{name.replace('_', '-')}" + ("" if each is True else f"={each}")
            for name, value in options.items()
            for each in (value if isinstance(value, tuple) else [value])
            if each is not None and each is not False
        ]
        rest += [] if argument is None else ["--", argument]
        printed = await asyncio.wrap_future(
            self._threads.submit(self._runner.run, command.split(), rest, _reader(call))
        )
        return CallToolResult(content=[TextContent(text=printed.text)], is_error=printed.is_error)


def _reader(call: Context) -> dict[str, str]:
    """Some hosts name their conversation in each call, and others in our environment."""
    meta: dict[str, Any] = dict(call.request_context.meta or {})
    named = (host.variables_of_call(meta) for host in every_host() if host.variables_of_call)
    return next(filter(None, named), {})
