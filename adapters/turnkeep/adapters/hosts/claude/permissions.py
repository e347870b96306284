"""The arguments with which Claude Code lets the agent run the checks, and what `allow` adds."""

import re
from collections.abc import Iterable, Iterator
from os.path import realpath

import orjson

_SIMPLE_COMMAND = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[<>]&|[^;&|\n])+""", re.DOTALL)
_REDIRECTION = re.compile(r"\s\d?[<>]+&?\s*[\w./-]+\s*$")
_TEST_RUNNER = re.compile(
    r"(?:\S+ )*?(?:\S*/)?(?:pytest|unittest|jest|vitest|mocha|rspec|phpunit|node --test"
    r"|(?:go|cargo|npm|bun|deno|dotnet|mix) test)(?= )"
)
_TOOL_ENTRY = re.compile(r"(edit|read|fetch|tool): (.+)", re.DOTALL)
_READS_CONTEXT = "turnkeep context read *"


def allowing(checks: Iterable[str], allow: Iterable[str] = (), capture: str = "") -> list[str]:
    rules = [_rule("Bash", command) for check in checks for command in _of_check(check)]
    rules += [rule for entry in allow for rule in _of_entry(entry)]
    if capture:
        rules += [_rule("Read", f"/{path}") for path in (capture, realpath(capture))]
        rules.append(_rule("Bash", _READS_CONTEXT))
    # The flag would split a command with brackets into other rules. Settings keep it whole, but a
    # person's own `--settings` replaces them, so they carry only what the flag cannot.
    bracketed = [rule for rule in dict.fromkeys(rules) if re.search(r"\\[()]", rule)]
    plain = [rule for rule in dict.fromkeys(rules) if rule not in bracketed]
    settings = orjson.dumps({"permissions": {"allow": bracketed}}).decode()
    return [
        *(["--settings", settings] if bracketed else ()),
        *(["--allowedTools", *plain] if plain else ()),
    ]


def entry_for(tool: object, arguments: object) -> str:
    """A tool call, as the entry of `allow` that would let it run."""
    match tool, arguments:
        case "Bash", {"command": str(command)}:
            return command
        case "Read", {"file_path": path}:
            return f"read: {path}"
        case _, {"file_path": path} | {"notebook_path": path}:
            return f"edit: {path}"
        case "WebFetch", {"url": url}:
            return f"fetch: {url}"
    return f"tool: {tool}"


def _of_check(check: str) -> Iterator[str]:
    """Also with more arguments and, for a test runner, with others: one test file, say."""
    for part in _parts(check):
        yield from (part, f"{part} *")
        if runner := _TEST_RUNNER.match(part):
            yield f"{runner[0]} *"


def _of_entry(entry: str) -> list[str]:
    match found.groups() if (found := _TOOL_ENTRY.fullmatch(entry)) else None:
        case ("edit" | "read") as kind, str(path):
            place = f"/{path}" if path.startswith("/") else path
            return [_rule(kind.capitalize(), re.sub(r"/\*$", "/**", place))]
        case "fetch", str(url):
            domain = re.split(r"[/:?#]", url.split("://", 1)[-1])[0]
            return ["WebFetch" if domain == "*" else _rule("WebFetch", f"domain:{domain}")]
        case "tool", str(name):
            return [name] if re.fullmatch(r"\w[\w*-]*", name) else []
    return [_rule("Bash", part) for part in _parts(entry)]


def _parts(command: str) -> list[str]:
    """The host judges a list or a pipe part by part."""
    parts = map(_without_redirections, _SIMPLE_COMMAND.findall(command))
    return list(filter(None, map(str.strip, [command, *parts])))


def _without_redirections(command: str) -> str:
    while found := _REDIRECTION.search(command):
        command = command[: found.start()]
    return command


def _rule(tool: str, subject: str) -> str:
    escaped = re.sub(r"[\\()]", r"\\\g<0>", subject)
    return f"{tool}({escaped})"
