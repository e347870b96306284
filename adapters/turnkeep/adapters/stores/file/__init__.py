"""A store of plain JSON files, with a folder for each goal.

    GOAL/ledger.json    the head: each table's latest changes, and the root of its older rows
    GOAL/pages/N.json   the older rows, in a tree for each table; a page never changes

Renaming a new head into place is the commit, and most commits write nothing else. The head has
its own checksum, and a page's is kept by whatever points to it. A writer locks the goal's folder.
Readers share a lock on `pages`, which holds back no commit, only the removal of unused pages.
"""

from turnkeep.adapters.stores.file.store import FileStore

__all__ = ["FileStore"]
