"""Workers side by side, each in its own worktree, whose turns join the goal's branch.

`enrolment` starts them, `surveying` keeps an idle one at the branch's tip, and `joining` is how a
turn's work gets there. `unmerged` is what all that means in a person's own tree.
"""
