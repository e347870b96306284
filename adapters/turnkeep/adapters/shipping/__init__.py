"""The goal's branch, its remote and its pull request."""
