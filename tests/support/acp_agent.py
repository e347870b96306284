"""An ACP agent that plays a script: a JSON file that gives each method its list of steps.

A step is `{"send": message}`, `{"ask": request}` (which waits for the response), `{"result": …}`,
`{"error": …}`, `{"print": text, "times": n}`, `{"submit": report}`, `{"await": method}`,
`{"shell": command}` or `{"exit": status}`. All that it hears is added to a file beside the script.
"""

import json
import subprocess
import sys
from pathlib import Path

USUAL = {
    "initialize": [{"result": {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}}],
    "session/new": [{"result": {"sessionId": "s1"}}],
    "session/load": [{"result": None}],
    "session/prompt": [{"result": {"stopReason": "end_turn"}}],
}


def heard(log):
    for line in sys.stdin:
        with log.open("a") as file:
            file.write(line)
        yield json.loads(line)


def send(message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def submit(server, report):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    messages = [
        {
            "id": 1,
            "method": "initialize",
            "params": hello | {"clientInfo": {"name": "", "version": ""}},
        },
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "submit", "arguments": report}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([server["command"], *server["args"]], **pipes) as process:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)
            if "id" in message:
                print(process.stdout.readline(), file=sys.stderr, flush=True)


def play(step, request, messages, servers):
    match step:
        case {"send": message}:
            send(message)
        case {"ask": message}:
            send({"id": request["id"], **message})  # Its ids are its own, and may equal ours.
            next(messages)
        case {"print": text}:
            for _ in range(step.get("times", 1)):
                print(text, end="", flush=True)
        case {"submit": report}:
            submit(servers[0], report)
        case {"await": method}:
            next(each for each in messages if each.get("method") == method)
        case {"shell": command}:
            subprocess.run(command, shell=True, stdin=subprocess.DEVNULL)
        case {"exit": status}:
            sys.exit(status)
        case _:
            send({"id": request["id"], **step})


def main(path):
    script, servers = USUAL | json.loads(path.read_text()), []
    messages = heard(path.with_suffix(".heard"))
    for request in messages:
        servers += request.get("params", {}).get("mcpServers", [])
        unknown = [{"error": {"code": -32601, "message": "Method not found"}}]
        for step in script.get(request["method"], unknown if "id" in request else []):
            play(step, request, messages, servers)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
