"""Whole, settled turns of LoopX on SQLite.

Its best case: a warm runtime, the todo's id known in advance, its shortest output that a turn can
use, and no more than the six turns after which it demands a review.
"""

import json
import sys

from bench import workload
from bench.meter import together
from bench.peers import loopx_runtime
from bench.peers.install import LOOPX
from bench.peers.sandbox import Sandbox
from bench.workload import GOAL, OUTCOMES

_AGENT = "worker"
_WHO = ("--goal-id", GOAL, "--agent-id", _AGENT)
_JSON = ("--format", "json")
_GUARD = ("quota", "should-run", *_WHO, "--runtime-profile", "generic_cli")
_CHECK = ("--validation-command-json", json.dumps([workload.CHECK]))
_HOST_RESULT = {
    "schema_version": "loopx_turn_result_v0",
    "result_kind": "validated_completion",
    "completed_phases": ["host_execute", "typed_result"],
    "classification": "validated_progress",
    "recommended_action": "Take the next todo.",
    "next_action": "Take the next todo.",
    "delivery_batch_scale": "implementation",
    "delivery_outcome": "outcome_progress",
    "vision_unchanged_reason": "The plan holds.",
}
_HOST = (
    "import json, sys; key = json.load(sys.stdin)['turn_key']; "
    f"print(json.dumps(dict({_HOST_RESULT!r}, turn_key=key)))"
)


class LoopX:
    """`driven` turns are one `turn run-once`, and others are an agent's five commands."""

    def __init__(self, bench, *, driven):
        self._sandbox = Sandbox(bench, "loopx/bin/loopx", {"LOOPX_USAGE_PING": "0"})
        self._driven = driven
        self._done = []

    def close(self):
        loopx_runtime.stop(self._sandbox.temporary)

    def resident_mib(self):
        return loopx_runtime.peak_mib(self._sandbox.temporary)

    def set_up(self):
        assert LOOPX in self._sandbox.measure("--version").stdout.decode()
        if self._driven:  # The default leases reject the writeback of `turn run-once`.
            self._choose_soft_claims()
        goal = ("--goal-id", GOAL, "--objective", workload.OBJECTIVE)
        storage = self._ask("bootstrap", "--project", ".", *goal)["storage_selection"]
        assert storage["provider"] == "sqlite", storage
        self._ask("register-agent", *_WHO, "--execute")
        add = ["todo", "add", "--goal-id", GOAL, "--role", "agent", "--action-kind", "implement"]
        add += ["--task-class", "advancement_task", *(() if self._driven else _CHECK)]
        added = [self._ask(*add, "--text", workload.todo_title(n)) for n in range(workload.TODOS)]
        self._state_outcomes([reply["todo_id"] for reply in added], added[-1])

    def turn(self):
        decision = self._ask(*_GUARD)  # Not timed. It also wakes the runtime.
        assert decision["decision"] != "autonomous_replan_required", "It wants a review."
        todo, turn = decision["selected_todo"]["todo_id"], f"turn-{len(self._done) + 1}"
        self._done.append(todo)
        bound = (*_WHO, "--todo-id", todo, "--turn-instance-id", turn)
        return self._run_once(bound) if self._driven else self._five_commands(bound, todo, turn)

    def assert_settled(self):
        """Just the todos of its turns are done, with one debit each."""
        index = self._sandbox.home / ".loopx" / "goals" / GOAL / "runs" / "index.jsonl"
        runs = map(json.loads, index.read_bytes().splitlines())
        debits = [run for run in runs if run["classification"] == "quota_slot_spent"]
        debited = [run["quota_spend_commit"]["effect_id"].split(":")[2] for run in debits]
        assert debited == self._done, debited
        done = self._ask("todo", "list", "--goal-id", GOAL, "--status", "done")["todos"]
        assert {todo["todo_id"] for todo in done} == set(self._done), done

    def _run_once(self, bound):
        host = ("--host-command-json", json.dumps([sys.executable, "-S", "-c", _HOST]))
        options = ("--host", "generic-cli", "--project", ".", *host, *_CHECK, "--execute")
        return self._sandbox.measure("turn", "run-once", *bound, *options)

    def _five_commands(self, bound, todo, turn):
        lease = ("--task-lease-idempotency-key", turn)
        evidence = ("--evidence", "The check passed", "--task-lease-expected-version", "1")
        progress = ["--classification", "validated_progress"]
        progress += ["--delivery-batch-scale", "implementation"]
        progress += ["--delivery-outcome", "outcome_progress"]
        commands = [
            (*_JSON, *_GUARD, *bound[len(_WHO) :], "--turn-envelope"),
            ("todo", "claim", *_WHO, "--todo-id", todo, "--claimed-by", _AGENT, *lease),
            ("todo", "complete", *bound, *evidence, *lease),
            ("refresh-state", *bound, *progress, "--agent-vision-json", self._file(_vision(turn))),
            ("quota", "spend-slot", *bound, "--slots", "1", "--source", "heartbeat", "--execute"),
        ]
        samples = [self._sandbox.measure(*command) for command in commands]
        assert samples[0].json["should_run"], f"{turn} was not admitted."
        return together(samples)

    def _choose_soft_claims(self):
        storage = {
            "schema_version": "loopx_goal_storage_defaults_v1",
            "canonical_creation": True,
            "new_goal_provider": "sqlite",
            "new_goal_handoff_mode": "soft_claim",
        }
        change = ("--namespace", "goal_storage", "--config-json", self._file(storage))
        plan = self._ask("machine-config", "preview", *change)["plan_revision"]
        self._ask("machine-config", "apply", *change, "--expected-plan-revision", plan, "--execute")

    def _state_outcomes(self, todos, reply):
        for n in range(OUTCOMES):
            outcome = {
                "outcome_id": f"outcome-{n}",
                "owner_agent_id": _AGENT,
                "objective": f"Deliver outcome {n}",
                "source": {"ref": f"message:request-{n}", "summary": "The owner asked for it"},
                "requirements": [
                    {"id": f"req-{n}-{number}", "description": text}
                    for number, text in enumerate(workload.requirements(n))
                ],
                "todo_ids": todos[n::OUTCOMES],
            }
            reply = self._ask(
                *("goal-acceptance", "refine", *_WHO, "--document", self._file(outcome)),
                *("--expected-provider-revision", reply["provider_revision"]),
                *("--operation-id", f"refine-{n}", "--execute"),
            )
        kept = reply["goal_acceptance_contract"]["outcome_requirements"]["outcomes"]
        assert [len(each["requirements"]) for each in kept] == [workload.REQUIREMENTS] * OUTCOMES

    def _ask(self, *arguments):
        reply = self._sandbox.measure(*_JSON, *arguments).json
        assert reply.get("ok", True), reply
        return reply

    def _file(self, value):
        path = self._sandbox.temporary / "document.json"
        path.write_text(json.dumps(value))
        return path


def _vision(turn):
    """The checkpoint that LoopX demands whenever a writeback closes a todo."""
    return {
        "schema_version": "goal_vision_replan_contract_v0",
        "state": "vision_patch_proposed",
        "vision_patch": {"acceptance_summary": f"The work of {turn} passed; more remains."},
        "path_delta": {
            "outcome": "continue",
            "prior_assumption": "The plan holds.",
            "observed_reality": f"The check of {turn} passed.",
            "retained": ["The plan"],
            "evidence_refs": [f"evidence:{turn}"],
        },
    }
