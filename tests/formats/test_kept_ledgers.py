import json
import shutil
from contextlib import ExitStack

import pytest

from formats.keep import HERE, shape
from support.command import Project
from support.postgres import execute, shared_server
from turnkeep.adapters.stores.file import store as file_store
from turnkeep.adapters.stores.postgres import store as postgres_store
from turnkeep.adapters.stores.sqlite import store as sqlite_store
from turnkeep.core.admin.storage.export_format import FORMAT


def test_the_tables_do_not_change_without_a_new_format():
    kept = json.loads((HERE / f"{FORMAT}/tables.json").read_text())
    assert shape() == kept, "See 'Changing the format' in docs/storage.md."


def test_every_store_and_the_export_have_one_format():
    stores = (file_store, sqlite_store, postgres_store)
    assert {len(store.MIGRATIONS) + 1 for store in stores} == {FORMAT}


@pytest.mark.parametrize("kind", ["sqlite", "file", "postgres", "export"])
@pytest.mark.parametrize("format", range(1, FORMAT + 1))
def test_a_ledger_of_every_format_opens_and_its_open_turn_is_finished(format, kind, tmp_path):
    kept = HERE / str(format)
    with ExitStack() as stack:
        store = "sqlite" if kind == "export" else kind
        if kind == "postgres":
            store = stack.enter_context(shared_server().database())
            execute(store, (kept / "postgres.sql").read_text(encoding="utf-8"))
        project = Project(tmp_path, store, git=False)
        project.env["TURNKEEP_AGENT"] = "worker"
        shutil.copytree(kept / "project", project.root, dirs_exist_ok=True)
        if kind == "export":
            project.run("store", "import", kept / "export.jsonl")
        elif kind != "postgres":
            shutil.unpack_archive(kept / f"{kind}.zip", project.home)

        with (project.root / "turnkeep.toml").open("a") as file:
            file.write("# A comment makes it compare the signatures.\n")
        assert project.json("status")["file_differs"] is False
        turn = project.json("next")
        assert (turn["todo"], turn["turn"][:3]) == ("last", "t3-")
        project.write("last.txt", "")
        settled = project.json("done")
        assert (settled["turn"], settled["state"]) == (turn["turn"], "settled")
        status = project.json("status")
        assert status["budget"]["turns"] == {"limit": 5, "spent": 2, "reserved": 0}
        assert [gate["question"] for gate in status["gates"]] == ["Which way?"]
        assert project.json("doctor")["unsettled"] == []
        if format > 1 and kind != "postgres":  # Its checkpoints are not in the database.
            assert [each["path"] for each in project.json("diff")["files"]] == [
                "first.txt",
                "last.txt",
            ]
