"""The long runs behind docs/guarantees.md. `make soak` runs them, and `make mutants`."""
