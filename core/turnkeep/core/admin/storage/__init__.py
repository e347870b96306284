"""`store export`, `store import` and `store gc`."""
