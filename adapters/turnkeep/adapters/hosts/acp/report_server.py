"""The MCP server with the tool that takes a report. The agent starts it, with the file to write."""

import asyncio
import sys
from pathlib import Path
from typing import cast

import orjson
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from returns.result import Failure

from turnkeep.adapters.hosts.acp.report import SERVER, TOOL
from turnkeep.adapters.hosts.report_schema import report_schema
from turnkeep.core.model.roles import Role
from turnkeep.core.rules.hosts.reports import read_report, read_role_report


async def serve(path: Path, role: Role) -> None:
    async def list_tools(*_: object) -> types.ListToolsResult:
        schema = orjson.loads(report_schema(role, strict=False))
        description = "Give the structured answer that ends your turn."
        tool = types.Tool(name=TOOL, description=description, input_schema=schema)
        return types.ListToolsResult(tools=[tool])

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        report = orjson.dumps(call.arguments or {})
        # A malformed one is kept too: were it the last, no report at all would claim `done`.
        path.with_suffix(".new").write_bytes(report)
        path.with_suffix(".new").replace(path)
        text = "Recorded. End your turn now."
        read = read_report(report) if role == "work" else read_role_report(report)
        if isinstance(read, Failure):
            text = f"{read.failure().message} Call this tool again."
        content = types.TextContent(type="text", text=text)
        return types.CallToolResult(content=[content], is_error=isinstance(read, Failure))

    server = Server(SERVER, on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


if __name__ == "__main__":
    asyncio.run(serve(Path(sys.argv[1]), cast(Role, sys.argv[2])))
