"""`turnkeep hook`: a gate that imports nothing, and behind it a handler for each event."""
