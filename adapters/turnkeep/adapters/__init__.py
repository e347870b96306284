"""The real things behind the core's ports, and a fake of each. An adapter decides nothing."""
