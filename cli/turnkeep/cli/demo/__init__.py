"""`turnkeep demo`: the real ledger, checks and processes, with a script as the agent."""
