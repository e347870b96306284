"""The ports and effects for the world outside the ledger: hosts, checks, the tree, the clock."""
