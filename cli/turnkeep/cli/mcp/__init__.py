"""`turnkeep mcp`: `tools` types the agents' commands, and `runner` runs them in this process."""
