"""Readers of other tools' plan files."""
