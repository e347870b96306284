"""The roles other than work. The module named after a role defines `ROLE`, a `RoleTurn`."""
