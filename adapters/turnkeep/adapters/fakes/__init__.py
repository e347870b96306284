"""Adapters that touch nothing outside the process, for tests and simulations."""
