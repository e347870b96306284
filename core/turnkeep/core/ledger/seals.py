"""Seals in the archive: what some files were when a person approved the goal."""

from hashlib import sha256

from turnkeep.core.base.commands import command, phrase
from turnkeep.core.base.problem import Damaged
from turnkeep.core.base.program import Steps
from turnkeep.core.ports.ledger import Publish, ReadPage
from turnkeep.core.ports.store import FileId
from turnkeep.core.ports.tree import Breach, FindBreaches


def seal_name(content: bytes) -> str:
    return sha256(content).hexdigest()


def keep_seal(content: bytes) -> Steps[str]:
    name = seal_name(content)
    yield from Publish(FileId("seals", name), content)
    return name


def breaches_of(seal: str | None, root: str) -> Steps[list[Breach]]:
    if seal is None:
        return []
    return (yield from FindBreaches(root, (yield from read_seal(seal))))


def read_seal(seal: str) -> Steps[bytes]:
    content = yield from ReadPage(FileId("seals", seal))
    if content is None or seal_name(content) != seal:
        raise Damaged(
            "seal_damaged",
            f"The record of the protected files (seal {seal}) is missing or altered.",
            phrase(
                "Look over the protected files, remove what is left of the seal, and run "
                "`{}` to approve them as they are.",
                command("apply"),
            ),
        )
    return content
