"""The pieces of work, and the indexes that say which is ready."""
