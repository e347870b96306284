"""Checkpoints, as git objects in a repository of turnkeep's own."""
