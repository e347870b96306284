"""What turns cost, and the limits on it."""
