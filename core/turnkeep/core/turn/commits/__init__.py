"""Where a claim is judged and committed: in the agent's own tree, or merged with the branch."""
