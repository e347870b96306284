"""Every command with `--json`, in one process. Run in an empty project, it prints what it saw."""

import io
import json
import os
import shlex
import subprocess
from contextlib import redirect_stdout
from pathlib import Path

from turnkeep.cli.app import run

GOAL = """
id = "tour"
objective = "Show every field."
stop = ["Do not publish."]
protect = ["exam.txt"]
budget = { turns = 20, tokens = 1000, usd = 9, hours = 9, window = { hours = 5, turns = 20 } }
todo = [
  { id = "a", title = "Fail, then pass", check = "test -f a.txt", outcome = "whole" },
  { id = "b", title = "Ask", after = ["a"] },
  { id = "c", title = "Wait", after = ["a"] },
]

[[outcome]]
id = "whole"
title = "It is whole"
requirements = ["Nothing is missing."]
check = "test -f last.txt && echo score=2"
metric = { name = "score", direction = "higher", target = 1 }
"""

seen = []


class _Screen(io.BytesIO):
    def __init__(self, interrupts):
        super().__init__()
        self._interrupts = interrupts

    def write(self, content):
        written = super().write(content)
        if self._interrupts:
            raise KeyboardInterrupt
        return written


def type_in(line, case=None):
    """`case` names an exit that is worth pinning. Any other must be 0."""
    words, screen = shlex.split(line), _Screen(interrupts=line.startswith("ui"))
    with redirect_stdout(io.TextIOWrapper(screen)):
        code = run([*words, "--json"])
        printed = [json.loads(each) for each in screen.getvalue().splitlines()]
    assert case or code == 0, (line, code, printed)
    seen.append({"words": words, "case": case, "exit": code, "printed": printed})
    return printed[-1]


def write(name, text=""):
    Path(name).write_text(text)


def start():
    type_in("status", "without a goal")
    write("exam.txt")
    type_in("init Begin --check 'cat exam.txt'")
    write("turnkeep.toml", GOAL)
    type_in("apply")
    write("turnkeep.toml", GOAL.replace("usd = 9", "usd = 10"))
    type_in("apply")
    write("plan.md", "- [x] Imported\n")
    type_in("import plan.md")
    type_in("setup claude --mcp")
    revision = type_in("settings --delta auto")["revision"]
    type_in(f"settings --delta auto --apply --revision {revision}")
    type_in("note Hello --dry-run")
    type_in("note Hello")
    type_in("todo add Extra --id extra --after a")
    for verb in ("drop", "retry", "close"):
        type_in(f"todo {verb} extra")
    type_in("pause")
    type_in("next", "while paused")
    type_in("resume")


def one_turn():
    type_in("done", "without a turn")
    type_in("quota should-run --capture-dir ../copies")
    write("../envelope.json", json.dumps(type_in("quota should-run --admit --envelope")))
    type_in("turn verify ../envelope.json")
    digest = type_in("next")["digest"]
    assert type_in(f"next --have {digest}")["delivery"] == "delta"
    assert "page" in type_in("next --context full --max-bytes 1200")
    type_in("next --context full")
    for option in ("", "--select /work/objective", "--list /work"):
        type_in(f"context read {option}")
    type_in("done", "when the check fails")
    for line in ("next", "status", "doctor"):
        type_in(line)
    write("a.txt")
    type_in("turn writeback --note Written")
    turn = type_in("quota spend-slot --tokens 5 --usd 0.5")["turn"]
    type_in(f"log --turn {turn}")


def holds():
    type_in("next")
    type_in("done --result blocked --question Which?")
    type_in("next")
    type_in("done --result wait --until 1h")
    type_in("next", "while everything is held")
    type_in("quota plan")
    type_in(f"answer {type_in('status')['gates'][0]['id']} This")
    type_in("next")
    type_in("done")
    type_in("todo drop c")


def finish():
    type_in("run --host-command no-such-host", "without its host")
    type_in("run --host-command 'env > ../host.env; touch last.txt'")
    type_in("next", "once proved")
    for line in ("status", "report", "log", "todo list", "ui --no-open"):
        type_in(line)
    type_in("store export ../goal.jsonl")
    type_in("store import ../goal.jsonl --store file")
    type_in("store gc --older-than 0s")


def endings():
    head = 'objective = "End."\noutcome = [{ check = "false" }]\n'
    write("turnkeep.toml", f'id = "spent"\n{head}notify = "true"\nbudget.turns = 0')
    type_in("apply")
    type_in("next", "with no budget left")
    for line in ("run --detach --stay --host-command true", "stop", "budget --turns 1"):
        type_in(line)
    url = "json://127.0.0.1/"  # Nothing is sent while it is a route.
    for words in ("test", f"add {url}", "list", f"remove {url}"):
        type_in(f"notify {words}")
    type_in("stop", "with nothing running")
    write("turnkeep.toml", f'id = "asking"\n{head}')
    for line in ("apply", "next", "done --result blocked --question Which?"):
        type_in(line)
    type_in("next", "when a person is needed")
    next(Path(os.environ["TURNKEEP_HOME"]).glob("captures/asking/*")).unlink()
    type_in("doctor", "without a capture")


def from_a_sentence():
    git = "git -c user.name=Tour -c user.email=tour@example.invalid"
    subprocess.run(f"rm turnkeep.toml; git add -A; {git} commit -qm Start", shell=True, check=True)
    check = "sh tests/made.sh"
    plan = {"outcome": [{"id": "made", "requirements": ["It is made."], "check": check}]}
    verdict = {"outcome": "made", "requirement": 1, "met": True, "evidence": "made.txt"}
    write("../plan.json", json.dumps({"plan": plan}))
    write("../review.json", json.dumps({"verdicts": [verdict]}))
    write("../work.json", "{}")
    work = "mkdir -p tests; echo test -f made.txt > tests/made.sh; [ $TURNKEEP_ROLE = plan ]"
    reports = shlex.quote(str(Path("..").resolve()))
    host = f'{work} || touch made.txt; cp {reports}/$TURNKEEP_ROLE.json "$TURNKEEP_RESULT"'
    type_in(f"plan Make --host-command {shlex.quote(host)}", "with nobody to approve")
    for line in (
        "apply",
        "run",
        "review",
        "status",
        "goals",
        "diff",
        "pr --no-push",
        "undo",
        "next",
    ):
        type_in(line)
    write("tests/made.sh", "true")
    type_in("done --result blocked --question Right?")
    type_in(f"approve {type_in('status')['gates'][0]['id']}")


if __name__ == "__main__":
    for part in (start, one_turn, holds, finish, endings, from_a_sentence):
        part()
    print(json.dumps(seen))
