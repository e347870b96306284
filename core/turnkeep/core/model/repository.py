"""The project's git repository, as the ledger remembers it."""

from typing import TypedDict


class RepositoryStart(TypedDict):
    """As a turn with `commit = true` found it."""


class PersonsFiles(TypedDict):
    """What an agent's working tree has held that is the person's, and no commit may take."""
