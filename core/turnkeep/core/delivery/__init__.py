"""What an agent is given: the decision, its brief, pages and deltas."""
