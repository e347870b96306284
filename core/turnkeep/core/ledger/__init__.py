"""Transactions, lookups, and the writes that keep totals and indexes right."""
