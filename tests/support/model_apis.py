"""The wire formats of `provider`: Responses for Codex, Gemini's own, and Messages for the rest."""

import json
import uuid
from dataclasses import dataclass, field

SUBAGENT_TASK = "Do the scripted subtask."
REPORT_TOOLS = {
    "opencode": "turnkeep-report_submit",
    "gemini": "mcp_turnkeep-report_submit",
    "qwen": "mcp__turnkeep-report__submit",
}


def host_at(path):
    """Hosts that share an API with another have their name at the start of their address."""
    path = path.partition("?")[0]
    if path.endswith(":streamGenerateContent"):
        return "gemini"
    if path.endswith("/messages"):
        return first if (first := path.split("/")[1]) in REPORT_TOOLS else "claude"
    return "codex" if path.endswith("/responses") else None


@dataclass(frozen=True)
class Request:
    """One model call. A host sends the whole conversation each time."""

    host: str
    headers: dict = field(repr=False)
    body: dict = field(repr=False)

    @property
    def items(self):
        return self.body[{"codex": "input", "gemini": "contents"}.get(self.host, "messages")]

    @property
    def text(self):
        """All that the model was shown: instructions, prompts, hooks' context, tools' output."""
        return "\n".join(_texts([self.body.get("system"), self.items]))

    @property
    def outputs(self):
        """The text of each tool result in the conversation, oldest first."""
        if self.host == "codex":
            results = [item for item in self.items if item["type"].endswith("_call_output")]
        elif self.host == "gemini":
            parts = [part for item in self.items for part in item["parts"]]
            results = [part for part in parts if "functionResponse" in part]
        else:
            parts = [m["content"] for m in self.items if isinstance(m["content"], list)]
            results = [block for part in parts for block in part if block["type"] == "tool_result"]
        return [_without_preamble("".join(_texts(result))) for result in results]

    @property
    def output(self):
        """The latest tool result, or nothing before the first."""
        return "".join(self.outputs[-1:])

    @property
    def tools(self):
        """The names of the tools on offer, which Codex nests and lists among its input."""
        pending, names = [self.body, *self.items], set()
        while pending:
            holder = pending.pop()
            tools = holder.get("tools") or holder.get("functionDeclarations") or []
            names.update(tool.get("name") for tool in tools)
            pending += tools
        return names

    @property
    def is_subagent(self):
        if self.host == "codex":
            return self.headers.get("thread-id") != self.headers.get("session-id")
        return SUBAGENT_TASK in "".join(_texts(self.items[: 2 if self.host == "gemini" else 1]))

    @property
    def is_compaction(self):
        if self.host == "codex":
            metadata = json.loads(self.headers.get("x-codex-turn-metadata", "{}"))
            return metadata.get("request_kind") == "compaction"
        return "create a detailed summary of" in "".join(_texts(self.items[-2:]))


def event_stream(step, request):
    """The body of the reply that plays `step`."""
    if request.host == "gemini":
        return f"data: {json.dumps(_gemini_chunk(step, request))}\n\n"
    events = _responses_events if request.host == "codex" else _messages_events
    return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events(step, request))


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for part in value:
            yield from _texts(part)
    elif isinstance(value, dict):
        keys = "text", "content", "output", "parts", "functionResponse", "response"
        yield from _texts([value.get(key) for key in keys])


def _without_preamble(output):
    """Codex puts a status and a time above what a tool printed."""
    preamble, found, rest = output.partition("\nOutput:\n")
    return rest if found and "Wall time" in preamble else output


def _new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:16]}"


def _responses_events(step, request):
    usage = {
        "input_tokens": step.usage.input + step.usage.cached,
        "input_tokens_details": {"cached_tokens": step.usage.cached},
        "output_tokens": step.usage.output,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": step.usage.total,
    }
    response = {"id": _new_id("resp")}
    item = _responses_item(step, request)
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


def _responses_item(step, request):
    if step.kind in ("say", "structured"):
        text = step.value if step.kind == "say" else json.dumps(step.value)
        content = [{"type": "output_text", "text": text}]
        return {"type": "message", "id": _new_id("msg"), "role": "assistant", "content": content}
    path, arguments = _codex_call(step, code_mode="exec_command" not in request.tools)
    namespace, _, name = path.rpartition(".")
    call = {"call_id": _new_id("call"), "name": name}
    if namespace:
        call["namespace"] = namespace
    if isinstance(arguments, str):
        return {"type": "custom_tool_call", "input": arguments, **call}
    return {"type": "function_call", "arguments": json.dumps(arguments), **call}


def _codex_call(step, code_mode):
    """In code mode, which most models use, the model writes JavaScript that calls the tools."""
    if step.kind == "shell":
        arguments = {"cmd": step.value, "yield_time_ms": 30_000}
        script = f"text((await tools.exec_command({json.dumps(arguments)})).output);"
        return ("exec", script) if code_mode else ("exec_command", arguments)
    if step.kind == "mcp":
        name, arguments = step.value
        result = f"await tools.{name}({json.dumps(arguments)})"
        script = f"for (const part of ({result}).content) text(part.text);"
        return ("exec", script) if code_mode else (".".join(name.rsplit("__", 1)), arguments)
    if step.kind == "subagent":
        task = {"task_name": _new_id("task"), "message": SUBAGENT_TASK, "fork_turns": "none"}
        return "collaboration.spawn_agent", task
    return step.value


def _messages_events(step, request):
    if step.kind == "say":
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": step.value}
    else:
        name, arguments = _call(step, request.host)
        block = {"type": "tool_use", "id": _new_id("toolu"), "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        stop = "tool_use"
    message = {
        "id": _new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
        "content": [],
        "stop_reason": None,
        "usage": {
            "input_tokens": step.usage.input,
            "cache_read_input_tokens": step.usage.cached,
            "cache_creation_input_tokens": 0,
            # As in the real API, the full count comes in message_delta.
            "output_tokens": min(1, step.usage.output),
        },
    }
    yield {"type": "message_start", "message": message}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": stop, "stop_sequence": None},
        "usage": {"output_tokens": step.usage.output},
    }
    yield {"type": "message_stop"}


def _gemini_chunk(step, request):
    part = {"text": step.value}
    if step.kind != "say":
        name, arguments = _call(step, request.host)
        part = {"functionCall": {"name": name, "args": arguments}}
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": step.usage.input + step.usage.cached,
            "cachedContentTokenCount": step.usage.cached,
            "candidatesTokenCount": step.usage.output,
            "totalTokenCount": step.usage.total,
        },
    }


def _call(step, host):
    if step.kind == "write":
        name = {"claude": "Write", "opencode": "write"}.get(host, "write_file")
        path, content = step.value
        return name, {"filePath" if host == "opencode" else "file_path": path, "content": content}
    return _claude_call(step) if host == "claude" else _acp_call(step, host)


def _acp_call(step, host):
    if step.kind == "shell":
        return "bash" if host == "opencode" else "run_shell_command", {"command": step.value}
    if step.kind == "structured":
        return REPORT_TOOLS[host], step.value
    if step.kind == "subagent":
        task = {"description": "Subtask", "prompt": SUBAGENT_TASK}
        return {
            "opencode": ("task", {**task, "subagent_type": "general"}),
            "gemini": ("invoke_agent", {"agent_name": "generalist", "prompt": SUBAGENT_TASK}),
            "qwen": ("agent", {**task, "run_in_background": False}),
        }[host]
    return step.value


def _claude_call(step):
    if step.kind == "shell":
        return "Bash", {"command": step.value}
    if step.kind == "structured":
        return "StructuredOutput", step.value
    if step.kind == "subagent":
        task = {"description": "Subtask", "prompt": SUBAGENT_TASK, "run_in_background": False}
        return "Agent", {"subagent_type": "general-purpose", **task}
    return step.value
