import os
from functools import partial
from itertools import count
from threading import Event, Thread

import pytest
from attrs import evolve

from core.admin.storage.moves import LASTING, export, files, restore
from support.programs import next_turn
from turnkeep.adapters.stores.memory import MemoryArchive, MemoryStore
from turnkeep.core.admin.storage.collecting import collect
from turnkeep.core.base.problem import Refused
from turnkeep.core.base.program import expect
from turnkeep.core.model.deliveries import Delivery
from turnkeep.core.model.head import Head
from turnkeep.core.model.record import table_of, to_row
from turnkeep.core.ports.store import FileId
from turnkeep.interpreter.dry import DryRun
from turnkeep.interpreter.live import Interpreter
from turnkeep.interpreter.recording import Crash, Crasher

STRAY = FileId("captures", "t3-000000.json")


def gc(rig, age=0, twin=None):
    removed = rig.perform(collect(rig.caller, age, twin))
    return {kind: amount.files for kind, amount in removed.items() if amount.files}


@pytest.mark.parametrize("kind", LASTING)
def test_only_old_settled_turns_and_strays_lose_their_files(rig, switch, kind):
    original = export(rig)
    switch(kind)
    restore(rig, original)
    old, recent = (receipt["turn"] for receipt in rig.receipts)
    rig.world.archive.publish("g", STRAY, b"{}")
    for owner in (old, recent, rig.open_turn, "verification"):
        rig.home.logs("g", owner).mkdir(parents=True)
        (rig.home.logs("g", owner) / "a.log").write_text("output")
        os.utime(rig.home.logs("g", owner) / "a.log", (0, 0))
    sent = [
        Delivery(turn, 1, 0, "json", True, "full", "", False, 2, "{}")
        for turn in (old, rig.open_turn)
    ]
    with rig.world.store.writing("g") as rows:
        rows.put(table_of(Delivery), {each.key: to_row(each) for each in sent})
    before, ledger = files(rig), rig.ledger()
    expected = {"captures": 1, "documents": 1, "logs": 2, "unowned": 1}

    rig.make_interpreter = DryRun
    assert gc(rig, 5400) == expected
    assert (files(rig), rig.ledger()) == (before, ledger)
    rig.make_interpreter = Interpreter
    assert gc(rig, 5400) == expected

    gone = {f"captures/{old}.json", "/".join(STRAY)}
    assert files(rig) == before - gone
    logs = {log.parent.name for log in rig.home.logs("g", "").rglob("*.log")}
    assert logs == {recent, rig.open_turn}
    assert rig.ledger() == ledger | {Head.table: rig.records(Head), Delivery.table: sent[1:]}
    rig.assert_healthy()
    assert rig.done(turn=old)["receipt"] == rig.receipts[0]["receipt"]


def test_an_open_turn_keeps_its_capture_when_a_later_one_is_collected(rig):
    rig.next(agent="other")
    rig.done(agent="other")
    assert gc(rig) == {"captures": 3}
    assert rig.done()["turn"] == rig.open_turn


def test_what_another_store_may_need_stays(rig):
    rig.world.archive.publish("g", STRAY, b"{}")
    (head,) = rig.records(Head)
    assert gc(rig, twin=evolve(head, turns=1)) == {"captures": 1}
    assert f"captures/{rig.receipts[0]['turn']}.json" in files(rig)


def test_an_agent_can_neither_collect_nor_import(rig):
    content = export(rig)
    rig._caller = rig.caller._replace(inside_turn=True)
    for action in (lambda: gc(rig), lambda: restore(rig, content)):
        with pytest.raises(Refused, match="Only a person"):
            action()


def test_doctor_is_clean_wherever_gc_crashes(rig):
    original = export(rig)
    for at in count():
        rig.world.store, rig.world.archive = MemoryStore(), MemoryArchive()
        restore(rig, original)
        rig.make_interpreter = partial(Crasher, at=at, after=True)
        try:
            gc(rig)
            break
        except Crash:
            rig.make_interpreter = Interpreter
        rig.assert_healthy()
    assert at > 10


@pytest.mark.parametrize("kind", LASTING)
def test_a_capture_that_is_published_but_not_yet_committed_is_no_stray(rig, switch, kind):
    original = export(rig)
    switch(kind)
    restore(rig, original)

    class Admitting(Interpreter):
        def write_capture(self, effect):
            self.publish(effect)
            published.set()
            listed.wait(30)

    class Collecting(Interpreter):
        def list_in_order(self, effect):
            if not published.is_set():
                admission.start()
                assert published.wait(30)
            return super().list_in_order(effect)

        def atomically(self, effect):
            if published.is_set():
                listed.set()
            return super().atomically(effect)

    published, listed = Event(), Event()
    other = next_turn(rig.caller._replace(agent="other"))
    admission = Thread(target=lambda: expect(Admitting(rig.world, "g").run(other)))
    rig.make_interpreter = Collecting
    assert gc(rig) == {"captures": 2}
    assert listed.is_set()
    admission.join()
    assert rig.status()["budget"]["turns"]["reserved"] == 2
    rig.assert_healthy()
