"""Where a goal comes from: an objective, a specification or another tool's plan."""
