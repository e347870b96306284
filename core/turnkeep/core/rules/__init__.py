"""Pure functions of values. None asks for an effect."""
