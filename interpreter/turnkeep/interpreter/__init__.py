"""Performs effects."""
