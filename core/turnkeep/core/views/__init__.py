"""Readings of the ledger for people. They write nothing, and cost the same whatever the history."""
