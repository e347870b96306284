"""A project on the fakes that has no goal yet, and scripted planners for it."""

from support.rig import Rig
from turnkeep.core.admin.planning import drafting as planning
from turnkeep.core.admin.planning.drafting import Offer, PlanOptions, Questions
from turnkeep.core.turn.host.work import RunOptions

OBJECTIVE = "Reports can be exported"
TEST = "tests/test_export.py"
FILES = {"app.py": "app", "tests/test_app.py": "assert app"}
EXPORT = {"id": "export", "requirements": ["It exports."], "check": f"pytest {TEST}"}
SUITE = {"id": "suite", "check": "pytest", "keep": True}
MET = {"verdicts": [{"outcome": "export", "requirement": 1, "met": True, "evidence": "export.py"}]}
_NO_MODULE = (2, f"ERROR collecting {TEST}\nE   ModuleNotFoundError: No module named 'export'")


def _suite(files):
    return _NO_MODULE if TEST in files and "export.py" not in files else (0, "")


def planner(*outcomes, writes=None, **keys):
    """By default, a sound one."""

    def agent(call):
        call.files.update({TEST: "import export"} | (writes or {}))
        return {"plan": {"outcome": list(outcomes or (SUITE, EXPORT)), **keys}}

    return agent


def in_turn(*agents):
    """Each takes one call, and the last takes the rest."""
    left = list(agents)
    return lambda call: (left.pop(0) if left[1:] else left[0])(call)


def worker(call):
    call.files["export.py"] = "made"


class Unplanned(Rig):
    def __init__(self, plans=None, checks=None, files=FILES, **options):
        suite = {"pytest": _suite, EXPORT["check"]: _suite}
        super().__init__(None, suite | (checks or {}), files, **options)
        self.world.tree.committed.update(files)
        self.world.host.roles = {"plan": plans or planner(), "review": lambda _: MET}

    def apply(self, goal):
        if goal is not None:
            super().apply(goal)

    def plan(
        self, objective=OBJECTIVE, *, yes=True, file="turnkeep.toml", to_run=True, **plan_options
    ):
        """What is left waiting. With `yes`, it takes the defaults and approves."""
        plan_options, path = PlanOptions(**plan_options), f"{self.caller.root}/{file}"
        caller = self.caller._replace(goal="")
        goal = self.perform(
            planning.open_goal(caller, path, objective, plan_options, to_run=to_run)
        )
        self._caller = caller._replace(goal=goal)
        self.perform(planning.follow_options(self.caller, plan_options))
        while True:
            waiting = self.perform(planning.advance(self.caller, RunOptions(poll=600), yes=yes))
            if yes and isinstance(waiting, Questions):
                self.answer(waiting.gate, waiting.answer())
            elif yes and isinstance(waiting, Offer):
                self.perform(planning.approve_plan(self.caller, waiting))
            else:
                return waiting

    def write_plan(self, offer):
        self.perform(planning.write_plan(self.caller, offer))

    def prompts(self, role="plan"):
        return [call.prompt for call in self.calls if call.role == role]

    def _interpreter(self):
        """One that records or crashes lasts for a whole command, in which the goal is found."""
        interpreter = super()._interpreter()
        interpreter.goal = self.caller.goal
        return interpreter
