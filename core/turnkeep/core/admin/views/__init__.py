"""Readings of the ledger for people. None writes to it, or costs more as history grows."""
