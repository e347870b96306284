"""Several agents on one goal, each in a worktree. `commits.merging` joins their work."""
