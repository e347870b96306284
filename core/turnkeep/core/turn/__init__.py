"""The turn's programs, and the loops that drive them. Start at `lifecycle`."""
