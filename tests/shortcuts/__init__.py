"""Scripted agents that cheat, and others that do not, on real projects and through the command."""
