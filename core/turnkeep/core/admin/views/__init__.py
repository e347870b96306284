"""Readings of the ledger for people. None writes, or costs more as history grows."""
