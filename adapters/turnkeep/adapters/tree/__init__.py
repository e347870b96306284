"""The working tree: its fingerprint, its protected files and its commits."""
