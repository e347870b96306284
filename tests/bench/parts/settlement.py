"""The programs behind `quota spend-slot` and `done` on SQLite, under the recording interpreter.

Every effect counts, a transaction and each read within it too. No turn is named, as that costs
one more read. The precheck's size is that of its answer as compact JSON.
"""

import orjson

from bench.rows import Row
from bench.workload import GOAL
from turnkeep.core.base.documents import encode
from turnkeep.core.base.program import expect
from turnkeep.core.ledger.captures import capture_file
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.turns import Claim
from turnkeep.core.rules.settlement import settlement_state
from turnkeep.core.turn.done import NamedTurn, done, spend_slot
from turnkeep.core.turn.settlement import precheck as read_precheck
from turnkeep.interpreter.live import Interpreter
from turnkeep.interpreter.recording import Recorder


def measure(bench):
    project = bench.project()
    caller, named = Caller(GOAL, "worker", str(project.root)), NamedTurn()
    turn = project.json("next", "--agent", caller.agent)["turn"]
    project.json("turn", "writeback", "--agent", caller.agent)
    with project.wiring() as wiring:

        def effects(program, *, replayed):
            recorder = Recorder(wiring, GOAL)
            settled = expect(recorder.run(program))
            assert (settled.turn, settled.state, settled.replayed) == (turn, "settled", replayed)
            return len(recorder.effects)

        first = effects(spend_slot(caller, named, {}), replayed=False)
        again = effects(spend_slot(caller, named, {}), replayed=True)
        done_again = effects(done(caller, named, Claim(), {}), replayed=True)
        precheck = Interpreter(wiring, GOAL).run(read_precheck(turn))
        capture = wiring.archive.read(GOAL, capture_file(turn))
    project.assert_spent(1)
    assert settlement_state(precheck) == "settled"
    indented = orjson.dumps(orjson.loads(capture), option=orjson.OPT_INDENT_2)

    yield Row("precheck of a settled turn, its largest", len(encode(precheck)), "B", 500)
    yield Row("effects of a first spend", first, at_most=12)
    yield Row("effects of a replayed spend", again, at_most=3)
    yield Row("effects of a replayed done", done_again, at_most=3)
    yield Row("capture as stored, compact", len(capture), "B")
    yield Row("the same values, indented by two spaces", len(indented), "B")
