"""The goal's work as a branch and a pull request."""
