"""Benchmarks of the installed wheel: `make bench`, or `python -m bench [PART ...]` in `tests`.

A part is a module in `parts` whose docstring gives its method, and whose `measure(bench)` yields
rows. It asserts that the work which it timed was done. A missed target is shown, and is no error.
"""

# Counts and memory do not depend on a quiet machine, so these parts run first, two at a time.
UNTIMED = ("run_memory", "history", "settlement", "delivery", "transfer")
TIMED = (
    "turn",
    "hook",
    "tree",
    "checkpoints",
    "importing",
    "driven",
    "mcp",
    "scale",
    "page",
    "page_growth",
    "workers",
)
PEERS = "peers"
