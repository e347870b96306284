"""How another tool's plan becomes a goal."""
