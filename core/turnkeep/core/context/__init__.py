"""What an agent is given: the decision, its brief, and their delivery."""
