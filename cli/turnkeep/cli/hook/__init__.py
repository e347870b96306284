"""`turnkeep hook`: a gate that imports nothing, and behind it the way to the core."""
