"""Damaged input for each parser. Anything but a result or a `Problem` is a fault."""
