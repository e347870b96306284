"""`next` and `done` as tools of a running `turnkeep mcp`, in turn with the two commands.

The client writes bare JSON-RPC lines, so that the time is the server's.
"""

import json
import subprocess
from itertools import count
from statistics import median

from bench.meter import median_ms, timed, together
from bench.project import assert_settled
from bench.rows import Row
from bench.workload import TODOS


def measure(bench):
    turns, served, typed = bench.size(TODOS, 3), bench.project(), bench.project()
    tools, commands = [], []
    with served.start("mcp", "--json", stdin=subprocess.PIPE, stderr=None) as server:
        client = _Client(server)
        for _ in range(turns):
            took, (opened, closed) = timed(lambda: (client.call("next"), client.call("done")))
            assert_settled(opened, closed)
            tools.append(took)
            commands.append(together(typed.turn()))
        server.stdin.close()
        server.wait()
    served.assert_spent(turns)
    typed.assert_spent(turns)

    ms = median(tools)
    yield Row("a turn over MCP", ms, "ms")
    yield Row("a turn as two commands", median_ms(commands), "ms")
    yield Row("speed of MCP against them", median_ms(commands) / ms, "times", at_least=5, aim=25)


class _Client:
    def __init__(self, server):
        self._server, self._ids = server, count(1)
        about = {"name": "bench", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=about)
        self._send(method="notifications/initialized")

    def call(self, tool):
        result = self._ask("tools/call", name=tool, arguments={})
        assert not result.get("isError"), result
        return json.loads(result["content"][0]["text"])

    def _ask(self, method, **params):
        self._send(id=next(self._ids), method=method, params=params)
        reply = json.loads(self._server.stdout.readline())
        assert "result" in reply, reply
        return reply["result"]

    def _send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._server.stdin, flush=True)
