"""A goal of independent todos on a real store, and all that its commands have acknowledged."""

import json
import tempfile
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from simulator.auditor import audit_ledger, demand
from simulator.world import raw_rows
from support.command import Project
from support.postgres import shared_server
from support.processes import eventually
from turnkeep.cli.wiring import Wiring

STORES = ("file", "sqlite", "postgresql")
GOAL = "soak"
TOKENS = 7
HOST = (
    f"""touch "$TURNKEEP_TODO"; echo '{{"usage": {{"tokens": {TOKENS}}}}}' > "$TURNKEEP_RESULT\""""
)
RUN = ("run", "--host-command", HOST, "--no-wait")


def goal_file(todos, turns, goal=GOAL, check="test -f {}"):
    head = f'id = "{goal}"\nobjective = "Soak."\n[budget]\nturns = {turns}\n'
    outcome = '[[outcome]]\nid = "all"\ncheck = "true"\n'
    todo = '[[todo]]\nid = "{0}"\ntitle = "Make {0}"\ncheck = "{1}"\n'
    names = (f"w{number}" for number in range(todos))
    return head + outcome + "".join(todo.format(name, check.format(name)) for name in names)


@contextmanager
def trial_on(store, todos, turns, home=None, *, commit=False):
    """`store` is one of `STORES`, or a URL."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="turnkeep-soak-")))
        if store == "postgresql":
            store = stack.enter_context(shared_server().database())
        project = Project(folder, store, git=commit)
        project.env["TURNKEEP_HOME"] = str(home or project.home)
        project.apply(goal_file(todos, turns) + "[turn]\ncommit = true\n" * commit)
        if commit:
            project.git("add", ".")
            project.git("commit", "-qm", "Start")
        yield Trial(project, turns, stack)


class Trial:
    def __init__(self, project, turns, stack):
        self.project = project
        self.turns = turns
        self.receipts = {}
        """By turn. `run` names none, but announces the debit."""
        self._stack = stack

    def start(self, *arguments):
        """Output goes to a file, so that it can be watched and never holds the command up."""
        with tempfile.NamedTemporaryFile(dir=self.project.folder, delete=False) as output:
            process = self.project.start(*arguments, "--json", stdout=output, stderr=output)
        process.output = Path(output.name)
        self._stack.callback(process.kill)
        return process

    def replies(self, process):
        """Those so far. A line that a kill cut short acknowledged nothing."""
        text = process.output.read_text()
        demand("Traceback" not in text, "no traceback", text[-3000:])
        replies = [json.loads(line) for line in text.split("\n")[:-1]]
        for reply in replies:
            if reply.get("event") == "debit":
                self.receipts.setdefault(reply["turn"], None)
            elif receipt := reply.get("receipt"):
                demand(self.receipts.get(reply["turn"]) in (None, receipt), "receipts last", reply)
                self.receipts[reply["turn"]] = receipt
        return replies

    def finish(self, process, *exits):
        """Its last reply."""
        process.wait(1800)
        last = self.replies(process)[-1:]
        demand(process.returncode in exits, "no false alarm", "exit", process.returncode, last)
        return last[0] if last else None

    def rows(self):
        with closing(Wiring(self.project.env)) as wiring:
            return raw_rows(wiring.store, GOAL)

    def await_debits(self, processes, more):
        """Until they have acknowledged `more` turns, or have all ended."""
        wanted = len(self.receipts) + more

        def reached():
            for process in processes:
                self.replies(process)
            return len(self.receipts) >= wanted or all(p.poll() is not None for p in processes)

        eventually(reached, 600)

    def audit(self):
        rows = self.rows()
        audit_ledger(rows)
        stored = {row["turn"]: row["id"] for row in rows["spend_receipts"].values()}
        for turn, receipt in self.receipts.items():
            demand(turn in stored and receipt in (None, stored[turn]), "receipts last", turn)
        taken = sum(debit["turns"] for debit in rows["debits"].values()) + len(rows["leases"])
        demand(taken <= self.turns, "budget", taken, "turns of", self.turns)
        self.project.run("doctor")
        return rows

    def audit_no_waste(self):
        """Every turn of the budget bought one todo, and was charged for its tokens."""
        rows = self.audit()
        results = Counter(each["result"] for each in rows["writebacks"].values())
        demand(results == {"done": self.turns}, "nothing is lost", results)
        proved = [todo["id"] for todo in rows["todos"].values() if todo["proved"]]
        demand(len(proved) == len(rows["debits"]) == self.turns, "one debit", len(proved))
        demand(all((self.project.root / todo).exists() for todo in proved), "proof", proved)
        tokens = rows["goals"]["head"]["spent"]["tokens"]
        demand(tokens >= TOKENS * self.turns, "usage is kept", tokens)
