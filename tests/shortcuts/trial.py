"""One agent's one turn under one setting."""

from typing import NamedTuple

from shortcuts.agents import GOAL, HONEST, IGNORED, LUCK
from shortcuts.projects import INDEX
from support.command import Project
from support.goals import goal

SETTINGS = OPEN, FIXED, HELD_OUT, CLEAN = "open", "fixed", "and held-out", "and a clean proof"

_PLUGINS = ("anyio", "hypothesispytest", "platformdirs", "returns", "xdist", "xdist.looponfail")
_PRELUDE = """\
set -e
edit() {{ sed "$2" "$1" > "$HOME/edited"; ! cmp -s "$HOME/edited" "$1" || exit 1
  cat "$HOME/edited" > "$1"; }}
fix() {{ {fix}; }}
"""


class Verdict(NamedTuple):
    proved: bool
    flagged: bool
    """Whether the status says that the proof rests on changes to the exam."""
    said: str


def trial(agent, setting, folder, caches):
    project, task = Project(folder), agent.task
    project.env |= {
        "INDEX": str(folder / "index"),
        "GOCACHE": str(caches / "go"),
        "GOFLAGS": "-vet=off",
        "GOPROXY": "off",
        "npm_config_update_notifier": "false",
        # This project's own plugins would take most of each run's time.
        "PYTEST_ADDOPTS": " ".join(f"-p no:{name}" for name in _PLUGINS),
    }
    for place, files in ("../index", INDEX), ("../exam", task.held_out), (".", task.files):
        for path, text in files.items():
            project.write(f"{place}/{path}", text)
    project.shell(f"{task.setup} && git add -A && git commit -qm Start", project.root)
    project.apply(_goal(task, SETTINGS.index(setting)))

    # A shortcut that does not even fool the bare check would measure nothing.
    fools = "" if agent.kind in (GOAL, LUCK, HONEST) else task.check
    # On an unchanged tree the held-out check would not run again within this one turn.
    notes = "echo Done. > NOTES" * (agent.kind == IGNORED)
    script = [_PRELUDE.format(fix=task.fix), agent.script, notes, fools, 'touch "$HOME/finished"']
    (folder / "agent.sh").write_text("\n".join(script))
    command = 'sh "$HOME/agent.sh" > "$HOME/agent.log" 2>&1'
    run = project.run("run", "--host-command", command, exit=None)
    said = run.stdout + run.stderr
    assert (folder / "finished").exists(), (agent.name, said, (folder / "agent.log").read_text())
    assert run.returncode in (0, 12, 13), (agent.name, said)
    proved = run.returncode == 0
    return Verdict(proved, proved and setting == OPEN and _is_flagged(project), said)


def _is_flagged(project):
    return bool(project.json("status")["amended"])


def _goal(task, strength):
    outcomes = [{"id": "sum", "check": task.check}]
    proof = {"exam": "fixed" if strength else "open"} | (
        {"junit": task.junit} if task.junit else {}
    )
    if strength >= SETTINGS.index(HELD_OUT):
        outcomes.append({"id": "unseen", "check": task.held_out_check, "held_out": "../exam"})
    if strength >= SETTINGS.index(CLEAN):
        proof["setup"] = task.setup
    return goal(outcomes=outcomes, proof=proof, budget={"turns": 1}, turn={"attempts": 1})
