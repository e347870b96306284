"""A scripted model provider on loopback, which the real hosts take for their API.

    with Provider([shell("echo hi"), lambda request: say(request.output)]) as provider:
        ...  # Run a host against it: see `real_hosts`.
    provider.requests  # each call that it received, as a `Request`
    provider.sent      # the `Usage` that it reported in all; `.total` adds that up

Each model call takes the next step, and gets HTTP 400 when none is left; `add` gives more. A step
is made by a function below, or is a callable that makes one from the `Request`, so that a test can
play an agent that reads its tools' output. `forever(step)` answers every later call, and so does a
callable given in place of the list.

A host's retry takes a step. A compaction does not (it gets `SUMMARY`, at the usual usage), nor
does a side call that offers no tools (which is free). Every step accepts `usage=Usage(...)` and
`headers={...}`. `usage=FULL_CONTEXT` on a tool call makes the host compact before its next call.
"""

import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

from support.model_apis import Request, event_stream, host_at


class Usage(NamedTuple):
    input: int = 0  # Without the cached tokens.
    cached: int = 0
    output: int = 0

    @property
    def total(self):
        return sum(self)


USUAL = Usage(input=100, output=10)
FULL_CONTEXT = Usage(input=990_000, output=10)
SUMMARY = "<summary>Earlier work was compacted.</summary>"


@dataclass(frozen=True)
class Step:
    kind: str
    value: Any
    usage: Usage = USUAL
    headers: dict = field(default_factory=dict)


def say(text, **extras):
    """Answer with text, which ends the host's turn."""
    return Step("say", text, **extras)


def structured(value, **extras):
    """Give the final result to a host that was started with a schema."""
    return Step("structured", value, **extras)


def shell(command, **extras):
    return Step("shell", command, **extras)


def write(path, content, **extras):
    """Write a file with the host's own tool. Codex has none."""
    return Step("write", (str(path), content), **extras)


def mcp(server, name, arguments=None, **extras):
    return Step("mcp", (f"mcp__{server}__{name}", arguments or {}), **extras)


def tool(name, arguments, **extras):
    """Call a tool of the host's own; for Codex, `name` may be `NAMESPACE.NAME`."""
    return Step("tool", (name, arguments), **extras)


def subagent(*steps, **extras):
    """Start a subagent that takes `steps`, and wait for it (in Codex, with one more call)."""
    return Step("subagent", steps, **extras)


def hang(**extras):
    """Never answer."""
    return Step("hang", None, **extras)


def error(status, kind="api_error", message="Scripted error.", *, details=None, headers=None):
    body = {"type": "error", "error": {"type": kind, "message": message, **(details or {})}}
    return Step("error", (status, body), headers=headers or {})


def forever(step):
    return Step("forever", step)


def signed_out():
    return error(401, "authentication_error", "Invalid API key")


def overloaded():
    return error(529, "overloaded_error", "Overloaded")


def rate_limited():
    return error(429, "rate_limit_error", "Rate limit reached", headers={"retry-after": 1})


def quota_exhausted():
    """An API account with no credit left, as Codex's provider words it."""
    kind = "insufficient_quota"
    return error(429, kind, "You exceeded your current quota.", details={"code": kind})


def usage_limit(resets_at):
    """A subscription that is used up until that epoch second."""

    def refuse(request):
        kind = "usage_limit_reached" if request.host == "codex" else "rate_limit_error"
        details = {"plan_type": "plus", "resets_at": int(resets_at)}
        return error(429, kind, "Limit reached", details=details, headers=allowance(1, resets_at))

    return refuse


def allowance(used, resets_at, weekly=0.1):
    """Headers that tell either host what share (0 to 1) of a subscription's windows is used."""
    reset, weekly_reset = int(resets_at), int(resets_at) + 5 * 86_400
    status = "rejected" if used >= 1 else "allowed"
    codex = {
        "primary-used-percent": used * 100,
        "primary-window-minutes": 300,
        "primary-reset-at": reset,
        "secondary-used-percent": weekly * 100,
        "secondary-window-minutes": 10_080,
        "secondary-reset-at": weekly_reset,
    }
    claude = {
        "status": status,
        "reset": reset,
        "representative-claim": "five_hour",
        "5h-status": status,
        "5h-utilization": used,
        "5h-reset": reset,
        "7d-status": "allowed",
        "7d-utilization": weekly,
        "7d-reset": weekly_reset,
    }
    return {f"x-codex-{name}": value for name, value in codex.items()} | {
        f"anthropic-ratelimit-unified-{name}": value for name, value in claude.items()
    }


class Provider(ThreadingHTTPServer):
    def __init__(self, steps=()):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps = deque([forever(steps)] if callable(steps) else steps)
        self.requests = []
        self.sent = Usage()
        self.closed = threading.Event()
        self._subagent_steps = deque()
        self._failures = []
        self._lock = threading.RLock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self.shutdown()
        self.server_close()
        if self._failures:
            raise self._failures[0]

    def add(self, *steps):
        self.steps.extend(steps)

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            try:
                step = self._choose(request)
            except Exception as failure:  # A callable step's assertion must fail its test.
                self._failures.append(failure)
                step = error(400, "invalid_request_error", "A step of the script failed.")
            if step.kind not in ("error", "hang"):
                self.sent = Usage(*map(sum, zip(self.sent, step.usage, strict=True)))
            return step

    def _choose(self, request):
        if request.is_compaction:
            return say(SUMMARY)
        if not request.tools:
            return say("Scripted reply.", usage=Usage())
        steps = self._subagent_steps if request.is_subagent else self.steps
        if not steps:
            return error(400, "invalid_request_error", "The script has no steps left.")
        step = steps.popleft()
        while callable(step) or step.kind == "forever":
            if callable(step):
                step = step(request)
            else:
                steps.appendleft(step)
                step = step.value
        if step.kind == "subagent":
            self._subagent_steps.extend(step.value)
            if request.host == "codex":
                steps.appendleft(tool("collaboration.wait_agent", {}))
        return step


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        host = host_at(self.path)
        if host is None:
            self.send_error(404)
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(host, headers, json.loads(body))
        step = self.server.answer(request)
        if step.kind == "hang":
            self.server.closed.wait()
        elif step.kind == "error":
            status, problem = step.value
            if host == "gemini":
                problem = {"error": {"code": status, "message": problem["error"]["message"]}}
            self.reply(status, "application/json", json.dumps(problem), step.headers)
        else:
            self.reply(200, "text/event-stream", event_stream(step, request), step.headers)

    def reply(self, status, content_type, text, extra_headers):
        payload = text.encode()
        headers = {"content-type": content_type, "content-length": len(payload), **extra_headers}
        with suppress(ConnectionError):  # The test may have killed the host.
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(payload)

    def log_message(self, *_):
        """Requests are kept in `Provider.requests`, not printed."""
