"""Write-once files: what every archive does alike, and how those on disk are protected."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from signal import SIGKILL

import pytest

from adapters.stores import jobs
from adapters.stores.jobs import exit_of
from adapters.stores.ledgers import GOAL, files_in, opened
from turnkeep.adapters.home import Home
from turnkeep.adapters.stores.archive import DiskArchive
from turnkeep.adapters.stores.memory import MemoryArchive
from turnkeep.adapters.stores.postgres import PostgresArchive
from turnkeep.core.base.problem import BadInput, Damaged, Exit
from turnkeep.core.ports.store import FileId

every = pytest.mark.parametrize("kind", ["memory", "file", "postgres"])
lasting = pytest.mark.parametrize("kind", ["file", "postgres"])
disk = pytest.mark.parametrize("kind", ["file"])
postgres = pytest.mark.parametrize("kind", ["postgres"])
CAPTURE = FileId("captures", "turn-1.json")
CONTENT = bytes(range(256))


@pytest.fixture
def home(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def archive(kind, store, home):
    if kind == "postgres":
        return PostgresArchive(store, Home(home))
    return DiskArchive(Home(home)) if kind == "file" else MemoryArchive()


@every
def test_a_missing_file_is_none_and_asking_creates_nothing(archive, home):
    assert archive.read(GOAL, CAPTURE) is None
    assert archive.size(GOAL, CAPTURE) is None
    assert list(archive.names(GOAL, "captures")) == []
    archive.locate(GOAL, CAPTURE)
    archive.remove(GOAL, CAPTURE)
    assert not home.exists()


@every
@pytest.mark.parametrize("content", [b"", CONTENT], ids=["empty", "every byte"])
def test_a_file_is_read_whole_or_in_any_part(archive, content):
    archive.publish(GOAL, CAPTURE, content)
    assert archive.read(GOAL, CAPTURE) == content
    assert archive.size(GOAL, CAPTURE) == len(content)
    assert archive.read(GOAL, CAPTURE, 200) == content[200:]
    for start, size in [(0, 0), (0, 1), (7, 20), (250, 20), (256, 1), (10**20, 1), (1, 10**20)]:
        assert archive.read(GOAL, CAPTURE, start, size) == content[start : start + size]


@every
def test_only_the_same_bytes_may_be_published_again(archive):
    archive.publish(GOAL, CAPTURE, CONTENT)
    archive.publish(GOAL, CAPTURE, CONTENT)
    with pytest.raises(Damaged, match="other content"):
        archive.publish(GOAL, CAPTURE, b"other")
    assert archive.read(GOAL, CAPTURE) == CONTENT


@every
def test_one_of_several_publishers_wins(archive):
    contents = [bytes([n]) * 1000 for n in range(6)]
    with ThreadPoolExecutor(6) as threads:
        tries = {c: threads.submit(archive.publish, GOAL, CAPTURE, c) for c in contents}
    winners = [content for content, done in tries.items() if not done.exception()]
    assert winners == [archive.read(GOAL, CAPTURE)]


@every
def test_goals_and_shelves_are_kept_apart(archive):
    archive.publish(GOAL, CAPTURE, b"1")
    archive.publish(GOAL, CAPTURE._replace(name="b"), b"2")
    archive.publish(GOAL, CAPTURE._replace(shelf="seals"), b"3")
    archive.publish("other", CAPTURE, b"4")
    assert sorted(archive.names(GOAL, "captures")) == ["b", CAPTURE.name]
    for name in archive.names(GOAL, "captures"):
        archive.remove(GOAL, FileId("captures", name))
    assert list(archive.names(GOAL, "captures")) == []
    assert list(archive.names(GOAL, "seals")) == [CAPTURE.name]
    assert archive.read("other", CAPTURE) == b"4"


@every
def test_a_file_can_be_published_and_read_under_the_goals_lock(archive, store):
    with store.writing(GOAL):
        archive.publish(GOAL, CAPTURE, CONTENT)
        assert archive.read(GOAL, CAPTURE) == CONTENT
    assert archive.read(GOAL, CAPTURE) == CONTENT


@lasting
def test_a_host_gets_a_private_file_whatever_the_umask(archive, home):
    umask = os.umask(0)
    try:
        archive.publish(GOAL, CAPTURE, CONTENT)
        path = Path(archive.locate(GOAL, CAPTURE))
    finally:
        os.umask(umask)
    assert files_in(home) == {path: CONTENT}
    assert path.stat().st_mode & 0o777 == 0o600
    assert {p.stat().st_mode & 0o777 for p in path.parents if p.is_relative_to(home)} == {0o700}
    archive.remove(GOAL, CAPTURE)
    assert files_in(home) == {}


@lasting
@pytest.mark.parametrize(("goal", "name"), [("..", "a"), (GOAL, "../a"), (GOAL, "")])
def test_a_name_cannot_lead_out_of_its_folder(archive, goal, name):
    with pytest.raises(BadInput):
        archive.publish(goal, FileId("captures", name), CONTENT)


@postgres
def test_another_machine_gets_a_copy_that_is_restored_when_altered(archive, place, tmp_path):
    archive.publish(GOAL, CAPTURE, CONTENT)
    with opened("postgres", place) as store:
        elsewhere = PostgresArchive(store, Home(tmp_path / "elsewhere"))
        Path(elsewhere.locate(GOAL, CAPTURE)).write_bytes(b"altered")
        assert Path(elsewhere.locate(GOAL, CAPTURE)).read_bytes() == CONTENT


@disk
def test_a_folder_that_others_can_read_is_made_private(archive, home):
    folder = Home(home).shelf(GOAL, "captures")
    folder.mkdir(parents=True)
    folder.chmod(0o755)
    archive.publish(GOAL, CAPTURE, CONTENT)
    assert folder.stat().st_mode & 0o777 == 0o700


@disk
@pytest.mark.parametrize("link", ["captures", f"captures/{GOAL}", f"captures/{GOAL}/turn-1.json"])
def test_no_symbolic_link_is_followed(archive, home, tmp_path, link):
    archive.publish(GOAL, CAPTURE, CONTENT)
    (home / link).symlink_to((home / link).rename(tmp_path / "elsewhere"))
    before = files_in(tmp_path)
    with pytest.raises(Damaged, match="symbolic link"):
        archive.publish(GOAL, CAPTURE, b"other")
    with pytest.raises(Damaged, match="symbolic link"):
        archive.read(GOAL, CAPTURE)
    assert files_in(tmp_path) == before


@disk
def test_a_killed_publisher_leaves_no_half_file(archive, home):
    archive.publish(GOAL, FileId("captures", "earlier"), b"")
    seen = set()
    for step in count():
        if exit_of(jobs.killed_at, step, home, jobs.publish, home, CAPTURE, CONTENT) != -SIGKILL:
            break
        seen.add(archive.read(GOAL, CAPTURE))
        archive.remove(GOAL, CAPTURE)
    assert seen == {None, CONTENT}


@disk
def test_a_full_disk_leaves_no_file(archive, home):
    assert exit_of(jobs.with_room_for, 100, jobs.publish, home, CAPTURE, CONTENT) == Exit.DAMAGED
    assert files_in(home) == {}
