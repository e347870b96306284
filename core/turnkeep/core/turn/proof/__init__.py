"""Running checks, and all that one must stand before it proves an outcome."""
