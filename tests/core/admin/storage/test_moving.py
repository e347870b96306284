import json
from functools import partial
from itertools import count

import pytest
from attrs import evolve

from core.admin.storage.moves import LASTING, export, files, restore
from support.command import Project
from turnkeep.adapters.stores.memory import MemoryArchive, MemoryStore
from turnkeep.core.admin.storage.collecting import collect
from turnkeep.core.admin.storage.export_format import CheckpointsPiece, Decoder, Encoder, StoredFile
from turnkeep.core.base.problem import BadInput, Damaged, Refused
from turnkeep.core.ledger.captures import capture_file
from turnkeep.core.model.head import Head
from turnkeep.core.ports.store import FileId
from turnkeep.interpreter.live import Interpreter
from turnkeep.interpreter.recording import Crash, Crasher


def empty(rig):
    rig.world.store, rig.world.archive = MemoryStore(), MemoryArchive()


def test_a_goal_goes_through_every_store_unchanged_and_its_open_turn_is_finished(rig, switch):
    rig.world.archive.publish("g", FileId("seals", "binary"), b"\xff\0")
    original, kept = export(rig), files(rig)
    for kind in [*LASTING, "file"]:
        switch(kind)
        assert [turn["turn"] for turn in restore(rig, original).unsettled] == [rig.open_turn]
        assert (export(rig), files(rig)) == (original, kept)
    first = rig.receipts[0]
    replay = rig.done(turn=first["turn"])
    assert (replay["receipt"], replay["replayed"]) == (first["receipt"], True)
    assert rig.done()["turn"] == rig.open_turn
    assert rig.status()["budget"]["turns"]["spent"] == 3
    rig.assert_healthy()


def meanwhile(rig, action):
    """An interpreter during whose first reading of the shelves someone else does `action`."""

    class Interrupted(Interpreter):
        def list_in_order(self, effect):
            if rig.make_interpreter is Interrupted:
                rig.make_interpreter = Interpreter
                action()
            return super().list_in_order(effect)

    rig.make_interpreter = Interrupted


def records_and_files(content):
    """The checkpoints come after them, and may include later ones."""
    return content.partition(b'{"checkpoints"')[0]


@pytest.mark.parametrize("kind", LASTING)
def test_an_export_is_a_snapshot_while_turns_go_on(rig, switch, kind):
    original = export(rig)
    switch(kind)
    restore(rig, original)
    meanwhile(rig, lambda: (rig.done(), rig.next()))
    assert records_and_files(export(rig)) == records_and_files(original)
    assert records_and_files(export(rig)) != records_and_files(original)


def test_an_export_that_gc_overtakes_is_refused_and_never_finished(rig, switch):
    original = export(rig)
    switch("sqlite")
    restore(rig, original)
    rig.world.streams.files.clear()
    meanwhile(rig, lambda: rig.perform(collect(rig.caller, 0)))
    with pytest.raises(Refused, match="gc"):
        export(rig)
    assert rig.world.streams.files == {}


def test_a_damaged_goal_shows_when_the_backup_is_made_and_gc_writes_the_loss_off(rig):
    rig.world.archive.remove("g", capture_file(rig.receipts[1]["turn"]))
    with pytest.raises(Damaged, match="is missing"):
        export(rig)
    rig.perform(collect(rig.caller, 0))
    content = export(rig)
    empty(rig)
    assert restore(rig, content).turns == 3


def test_an_import_never_overwrites_a_goal_or_lowers_its_spend(rig):
    old = export(rig)
    rig.done()
    ledger, (head,) = rig.ledger(), rig.records(Head)
    with pytest.raises(Refused, match="already"):
        restore(rig, old)
    assert rig.ledger() == ledger
    empty(rig)
    with pytest.raises(Refused, match="spent more in the file store"):
        restore(rig, old, {"file": head})
    assert rig.world.store.goals() == []


def test_restoring_over_a_lost_ledger_names_the_turns_since_the_backup(rig):
    old = export(rig)
    rig.done()
    rig.next()
    rig.world.store = MemoryStore()
    assert "1 later turn" in restore(rig, old).warnings[0]


def without_line(number):
    def spoil(content):
        lines = content.splitlines(keepends=True)
        del lines[number]
        return b"".join(lines)

    return spoil


def with_less_spend(content):
    """Its checksum is right, so only the audit can tell."""
    decoder, encoder = Decoder("in"), Encoder("g")
    for entry in filter(None, map(decoder.read, content.splitlines())):
        if isinstance(entry, StoredFile):
            encoder.add_file(*entry)
        elif isinstance(entry, CheckpointsPiece):
            encoder.add_checkpoints(*entry)
        else:
            encoder.add_record(evolve(entry, spent={}) if isinstance(entry, Head) else entry)
    encoder.end()
    return encoder.take()


SPOILT = {
    "it is empty": lambda _: b"\n",
    "is cut short, or": lambda content: content[:-20],
    "cut short after": without_line(-1),
    "not an export's header": without_line(0),
    "do not match its checksum": without_line(3),
    "its checksum": lambda content: content.replace(b'"turns":25', b'"turns":99'),
    "after its end": lambda content: content * 2,
    "line 2 is no valid": lambda content: content.replace(b'"goals"', b'"gaols"'),
    "no valid record or file": lambda content: content.replace(b'"name":"t1', b'"name":"../t1'),
    "not JSON in UTF-8": lambda content: content.decode().encode("utf-16"),
    "Upgrade turnkeep": lambda content: content.replace(b'_export":', b'_export":9'),
    "running total": with_less_spend,
}


@pytest.mark.parametrize("cause", SPOILT)
def test_a_spoilt_export_imports_nothing(rig, cause):
    content = SPOILT[cause](export(rig))
    empty(rig)
    with pytest.raises(BadInput, match=cause):
        restore(rig, content)
    assert (rig.world.store.goals(), files(rig)) == ([], set())


def test_an_export_survives_another_layout(rig):
    original = export(rig)
    lines = [json.dumps(json.loads(line), sort_keys=True) for line in original.splitlines()]
    empty(rig)
    assert restore(rig, "\r\n\r\n".join(lines).encode("utf-8-sig")).turns == 3
    rig.assert_healthy()


@pytest.mark.parametrize("after", [False, True])
def test_a_crashed_import_leaves_all_or_nothing_and_the_same_command_finishes(rig, after):
    original = export(rig)
    for at in count():
        empty(rig)
        rig.make_interpreter = partial(Crasher, at=at, after=after)
        try:
            restore(rig, original)
            break
        except Crash:
            rig.make_interpreter = Interpreter
        if not rig.world.store.goals():
            restore(rig, original)
        assert export(rig) == original
    assert at > 20


def test_the_commands_move_a_goal_between_stores_and_collect_its_files(tmp_path):
    project = Project(tmp_path, "file")
    project.run("init", "x", "--check", "false")
    project.run("next")
    backup, other = tmp_path / "a b.jsonl", ("--store", "sqlite")
    assert project.json("status", *other, exit=2)["error"] == "goal_in_other_store"

    project.run("store", "export", backup)
    assert backup.stat().st_mode & 0o777 == 0o600
    assert "--force" in project.run("store", "export", backup, exit=2).stderr
    content, before = backup.read_text(encoding="utf-8"), project.snapshot()
    assert project.json("store", "import", backup, *other, "--dry-run")["effects"]
    assert project.snapshot() == before

    moved = project.json("store", "import", *other, input=content)
    assert project.run("store", "export", *other).stdout == content
    assert moved["files"] == len([*project.home.glob("*/x-*/t1-*.json*")])
    assert "file store" in project.json("store", "gc", *other)["warnings"][0]
    project.shell(moved["unsettled"][0]["finish"] + " --result progress")
    assert project.json("status", *other)["budget"]["turns"]["spent"] == 1
    (project.home / "ledger").rename(project.home / "retired")
    removed = project.json("store", "gc", "--older-than", "0s", *other)["removed"]
    assert (removed["captures"]["files"], removed["documents"]["files"]) == (1, 1)
    assert project.json("next", *other)["delivery"] == "full"
    project.run("doctor", *other)
    assert list(tmp_path.glob(".*.partial")) == []
