"""Telling the person what happened while they were away."""
