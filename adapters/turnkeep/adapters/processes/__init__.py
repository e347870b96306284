"""Running other programs, so that none outlives its purpose and no output is held whole.

- `family`: finding and ending all that a program started.
- `child`: one running program and its output.
- `awake`: no sleep while one runs.
- `output`: the bounded log and tail, with secrets masked.
- `joining`: work that outlives its caller, and that a later caller can join.
"""
